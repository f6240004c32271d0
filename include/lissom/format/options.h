// Reads the options of builtin ops. Needs the FlatBuffers headers.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "lissom/format/model.h"
#include "lissom/format/model_generated.h"

namespace lissom {

// The op's options table, or one with every field at its default when the file has none of that
// type. Enum fields may hold any value.
template <typename Options>
const Options& OptionsOf(const OperatorDef& op) {
  const void* table = nullptr;
  if constexpr (schema::BuiltinOptionsTraits<Options>::enum_value != schema::BuiltinOptions::NONE) {
    table = op.raw().options_as<Options>();
  } else {
    table = op.raw().options_2_as<Options>();
  }
  // A vtable with no fields, then a table that points back at it.
  alignas(4) static constexpr uint8_t kEmptyTable[] = {4, 0, 4, 0, 4, 0, 0, 0};
  return *static_cast<const Options*>(table != nullptr ? table : kEmptyTable + 4);
}

// An absent vector or string reads as an empty one.
template <typename T>
std::span<const T> AsSpan(const flatbuffers::Vector<T>* vector) {
  if (vector == nullptr) return {};
  return {vector->data(), vector->size()};
}
inline std::string_view AsText(const flatbuffers::String* text) {
  if (text == nullptr) return "";
  return {text->c_str(), text->size()};
}
template <typename T>
int SizeOf(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? 0 : static_cast<int>(vector->size());
}

}  // namespace lissom
