// Tensors that the command holds, and their elements as numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lissom/base/result.h"
#include "lissom/base/tensor.h"

namespace lissom::cli {

// Owns its data, which is laid out as a Tensor's.
struct OwnedTensor {
  DataType type = DataType::kFloat32;
  Shape shape;
  std::vector<char> data;

  // All zeros, or all empty strings.
  static Result<OwnedTensor> Zeros(DataType type, const Shape& shape);
  static Result<OwnedTensor> FromStrings(const Shape& shape,
                                         const std::vector<std::string>& strings);
  Tensor view() { return {type, shape, data.data(), data.size()}; }
};

// Converts from float64 or int64, the types that NumPy gives numbers by default, if `type` has room
// for the values. Floats become only other floats.
Result<OwnedTensor> ConvertDefaultType(const Tensor& from, DataType type);

// The first `limit` values, separated by commas.
std::string FormatValues(const Tensor& tensor, int limit);

}  // namespace lissom::cli
