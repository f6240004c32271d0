// Reads and writes runs of quantised integers, whatever their width and packing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "lissom/ops/context.h"
#include "lissom/ops/fields.h"
#include "ops/common/quantization.h"

namespace lissom::ops {

// The longest run that the functions below need as int32 at one time.
inline constexpr int32_t kRunLength = 64;

// Elements [first, first + count) of a tensor of int2, 4-bit, 8-bit, int16 or int32 values.
void LoadIntegers(const Tensor& tensor, int32_t first, int32_t count, int32_t* values);
// The values must fit the type. A packed tensor must be written in order.
void StoreIntegers(const int32_t* values, int32_t first, int32_t count, Tensor& tensor);

// All of an int4 or int2 tensor.
void UnpackToInt8(const Tensor& packed, int8_t* values);

// Calls `visit(first, count, affine)` for runs of at most kRunLength elements that share a scale.
// The tensor has passed CheckChannelQuantization.
template <typename Visit>
void ForEachRun(const Tensor& tensor, Visit visit) {
  const Quantization& quantization = tensor.quantization;
  const int32_t elements = tensor.elements();
  const int32_t step = quantization.per_channel()
                           ? tensor.shape.Product(quantization.axis + 1, tensor.rank())
                           : elements;
  for (int32_t first = 0, count = 0; first < elements; first += count) {
    count = std::min(kRunLength, step - first % step);
    const int32_t channel = first / step % quantization.scale_count;
    visit(first, count, Affine{quantization.scale(channel), quantization.zero_point(channel)});
  }
}

// One scale for every `size` consecutive elements of a matrix's rows, with no zero points.
struct BlockScales {
  int32_t size;  // 0 when the tensor is not quantised this way.
  std::span<const float> scales;
  LISSOM_FIELDS(size, scales)
};

Result<BlockScales> BlockScalesOf(PrepareContext& context, int input);

}  // namespace lissom::ops
