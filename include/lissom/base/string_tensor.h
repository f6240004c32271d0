// The layout of string tensors: an int32 count, count + 1 int32 offsets from the start of the
// data, then the characters. Strings may hold any bytes, and are not terminated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "lissom/base/tensor.h"

namespace lissom {

// Fails unless the data holds exactly the strings that the shape calls for.
Status CheckStrings(const Tensor& tensor);

// String `index` of a tensor that passed CheckStrings. Borrows the tensor's data.
std::string_view StringAt(const Tensor& tensor, int32_t index);

// The data size for `count` strings with `characters` bytes in all. Checks kMaxTensorBytes.
Result<size_t> StringTensorBytes(int64_t count, uint64_t characters);

// Writes exactly `count` strings, in order, to memory of the size that StringTensorBytes gave.
class StringWriter {
 public:
  StringWriter(void* data, int32_t count);

  void Add(std::string_view text);
  // Lengthens the string that was added last.
  void Extend(std::string_view text);

 private:
  void SetWord(size_t index, size_t value);

  char* data_;
  size_t end_;
  size_t added_ = 0;
};

}  // namespace lissom
