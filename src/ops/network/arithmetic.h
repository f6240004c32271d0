// How each type of convolution or matrix product multiplies, and turns a sum into an output.
// Kernels are templates over one of these, so a program links only the types that it uses.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ops/common/activation.h"
#include "ops/common/quantization.h"

namespace lissom::ops {

// The order of the additions is fixed, so every processor gives the same bits.
inline float DotProduct(const float* a, const float* b, int32_t count) {
  constexpr int32_t kLanes = 8;
  float sum = 0;
  int32_t i = 0;
  if (count >= kLanes) {
    float lanes[kLanes] = {};
    for (; i <= count - kLanes; i += kLanes, a += kLanes, b += kLanes) {
#pragma GCC unroll 8
      for (int32_t lane = 0; lane < kLanes; ++lane) lanes[lane] += a[lane] * b[lane];
    }
    sum = ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
          ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
  }
  for (; i < count; ++i) sum += *a++ * *b++;
  return sum;
}

struct FloatArithmetic {
  using Input = float;
  using Weight = float;
  using Sum = float;
  using Output = float;

  const float* bias;  // May be null.
  Clamp<float> clamp;

  static Sum Multiply(Input input, Weight weight) { return input * weight; }
  static Sum Dot(const Input* inputs, const Weight* weights, int32_t count) {
    return DotProduct(inputs, weights, count);
  }
  Output Finish(Sum sum, int32_t channel) const {
    return clamp(bias != nullptr ? sum + bias[channel] : sum);
  }
};

}  // namespace lissom::ops
