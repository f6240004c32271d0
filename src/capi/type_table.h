// TFLite's element types beside Lissom's. Header-only, because firmware shares it.
#pragma once

#include <algorithm>
#include <iterator>
#include <optional>

#include "lissom/base/data_type.h"
#include "tensorflow/lite/core/c/c_api_types.h"

namespace lissom::capi {

// Indexed by DataType.
inline constexpr TfLiteType kTfLiteTypes[] = {
    kTfLiteFloat32, kTfLiteFloat16,    kTfLiteInt32,  kTfLiteUInt8,     kTfLiteInt64,
    kTfLiteString,  kTfLiteBool,       kTfLiteInt16,  kTfLiteComplex64, kTfLiteInt8,
    kTfLiteFloat64, kTfLiteComplex128, kTfLiteUInt64, kTfLiteResource,  kTfLiteVariant,
    kTfLiteUInt32,  kTfLiteUInt16,     kTfLiteInt4,   kTfLiteBFloat16,  kTfLiteInt2,
    kTfLiteUInt4};
static_assert(std::size(kTfLiteTypes) == kDataTypeCount);

inline std::optional<DataType> ToDataType(TfLiteType type) {
  const auto* found = std::ranges::find(kTfLiteTypes, type);
  if (found == std::end(kTfLiteTypes)) return std::nullopt;
  return static_cast<DataType>(found - kTfLiteTypes);
}

inline const char* TypeName(TfLiteType type) {
  static constexpr char kNames[][14] = {
      "NOTYPE",     "FLOAT32",  "INT32",     "UINT8",   "INT64",         "STRING",
      "BOOL",       "INT16",    "COMPLEX64", "INT8",    "FLOAT16",       "FLOAT64",
      "COMPLEX128", "UINT64",   "RESOURCE",  "VARIANT", "UINT32",        "UINT16",
      "INT4",       "BFLOAT16", "INT2",      "UINT4",   "FLOAT8_E4M3FN", "FLOAT8_E5M2"};
  return static_cast<size_t>(type) < std::size(kNames) ? kNames[type] : "Unknown type";
}

}  // namespace lissom::capi
