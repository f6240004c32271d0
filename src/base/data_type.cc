#include "lissom/base/data_type.h"

namespace lissom {

const char* DataTypeName(DataType type) {
  static constexpr const char* kNames[kDataTypeCount] = {
      "float32", "float16",   "int32",  "uint8",   "int64",      "string", "bool",
      "int16",   "complex64", "int8",   "float64", "complex128", "uint64", "resource",
      "variant", "uint32",    "uint16", "int4",    "bfloat16",   "int2",   "uint4"};
  return kNames[static_cast<int>(type)];
}

int BitsPerElement(DataType type) {
  static constexpr uint8_t kBits[kDataTypeCount] = {32,  16, 32, 8, 64, 0,  8, 16, 64, 8, 64,
                                                    128, 64, 32, 0, 32, 16, 4, 16, 2,  4};
  return kBits[static_cast<int>(type)];
}

}  // namespace lissom
