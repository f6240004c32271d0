#include "ops/network/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace lissom::ops {
namespace {

constexpr int32_t kLanes = 4;

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
// Without a vector unit, GCC would keep a vector in memory.
using Lanes = float[kLanes];

LISSOM_INLINE void AddProducts(const float* a, const float* b, Lanes& lanes) {
#pragma GCC unroll 4
  for (int32_t i = 0; i < kLanes; ++i) lanes[i] += a[i] * b[i];
}
#else
using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;

Lanes Load(const float* values) {
  Lanes lanes;
  std::memcpy(&lanes, values, sizeof(lanes));
  return lanes;
}

LISSOM_INLINE void AddProducts(const float* a, const float* b, Lanes& lanes) {
  lanes += Load(a) * Load(b);
}
#endif

// Several rows at once share each load of the inputs, and their sums do not wait for one another.
template <int32_t kRows>
void AddRows(const float* inputs, const float* weights, ptrdiff_t step, int32_t depth,
             float* sums) {
  Lanes lanes[kRows] = {};
  const int32_t whole = depth - depth % kLanes;
  for (ptrdiff_t i = 0; i < whole; i += kLanes) {
#pragma GCC unroll 4
    for (int32_t row = 0; row < kRows; ++row)
      AddProducts(inputs + i, weights + row * step + i, lanes[row]);
  }
#pragma GCC unroll 4
  for (int32_t row = 0; row < kRows; ++row) {
    float sum = (lanes[row][0] + lanes[row][2]) + (lanes[row][1] + lanes[row][3]);
    for (int32_t i = 0; i < (depth & (kLanes - 1)); ++i)
      sum += inputs[whole + i] * weights[row * step + whole + i];
    sums[row] += sum;
  }
}

}  // namespace

float DotProduct(const float* a, const float* b, int32_t count) {
  float sum = 0;
  AddRows<1>(a, b, 0, count, &sum);
  return sum;
}

void FloatArithmetic::AddDots(const float* inputs, const float* weights, int32_t step,
                              int32_t depth, int32_t rows, float* sums) {
  int32_t row = 0;
  for (; row <= rows - 4; row += 4)
    AddRows<4>(inputs, weights + row * step, step, depth, sums + row);
  for (; row < rows; ++row) AddRows<1>(inputs, weights + row * step, step, depth, sums + row);
}

RangeFit FitRange(float lowest, float highest, bool asymmetric) {
  Affine affine;
  float inverse = 1;
  if (lowest != highest && asymmetric) {
    const double scale = (double{highest} - lowest) / 255;
    affine = {static_cast<float>(scale),
              SaturateReal<int8_t>(std::round(INT8_MIN - lowest / scale))};
    inverse = 1 / affine.scale;
  } else if (lowest != highest) {
    const float reach = std::max(-lowest, highest);
    affine.scale = reach / INT8_MAX;
    inverse = INT8_MAX / reach;
  }
  return {affine, inverse};
}

Affine QuantizeToFit(const float* values, int32_t count, bool asymmetric, int8_t* stored) {
  float lowest = 0;
  float highest = 0;
  for (int32_t i = 0; i < count; ++i) {
    lowest = std::min(lowest, values[i]);
    highest = std::max(highest, values[i]);
  }
  const auto [affine, inverse] = FitRange(lowest, highest, asymmetric);
  const auto offset = static_cast<float>(affine.zero_point);
  for (int32_t i = 0; i < count; ++i) {
    stored[i] = SaturateReal<int8_t>(std::round(offset + values[i] * inverse));
  }
  return affine;
}

}  // namespace lissom::ops
