// Access to the planned memory of a compiled model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace lissom::compiled {

template <typename T>
T* As(void* data) {
  return static_cast<T*>(data);
}
template <typename T>
const T* As(const void* data) {
  return static_cast<const T*>(data);
}

// Some ops keep writable spans in their parameters, though only Prepare writes them.
template <typename T, size_t kSize>
constexpr std::span<T> Span(const T (&values)[kSize]) {
  return {const_cast<T*>(values), kSize};
}

// Stands for a value of whichever enum it initialises.
struct Enum {
  int64_t value;

  template <typename T>
    requires std::is_enum_v<T>
  constexpr operator T() const {
    return static_cast<T>(value);
  }
};

// `to` may overlap `from` if it is lower. Small C libraries move one byte at a time.
void Copy(void* to, const void* from, size_t bytes);

// Equally spaced runs of bytes.
struct Runs {
  int32_t count;
  int32_t bytes;
  int32_t to_offset;
  int32_t to_step;
  int32_t from_offset;
  int32_t from_step;
};

void Copy(void* to, const void* from, const Runs& runs);

// For one-byte elements, `output` may overlap `input` if it is not higher.
template <typename T>
void LookUp(const T* table, const uint8_t* input, T* output, int32_t count) {
  for (int32_t i = 0; i < count; ++i) output[i] = table[input[i]];
}

}  // namespace lissom::compiled
