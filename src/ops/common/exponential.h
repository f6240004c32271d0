// exp, the logistic function and tanh of floats, within a few units in the last place. Unlike the C
// library's they have no branches, so loops over them vectorise, and give the same bits everywhere.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "ops/common/choose.h"

namespace lissom::ops {
namespace exponential_internal {

// exp(x) = 2^power * (1 + rest).
struct Parts {
  int32_t power;
  float rest;
};

// For |x| below 170.
inline Parts Split(float x) {
  // Floats of this size are whole numbers, so adding it rounds and leaves the result in the low
  // bits.
  constexpr float kRounder = 0x1.8p23F;
  // ln 2 in two parts, the first short enough for exact products.
  constexpr float kLn2High = 0.693359375F;
  constexpr float kLn2Low = -2.12194440e-4F;
  const float shifted = x * 1.44269504F + kRounder;
  const float whole = shifted - kRounder;
  const float r = (x - whole * kLn2High) - whole * kLn2Low;
  const float square = r * r;
  const float series =
      (1 / 2.0F + r * (1 / 6.0F)) +
      square * ((1 / 24.0F + r * (1 / 120.0F)) + square * (1 / 720.0F + r * (1 / 5040.0F)));
  return {
      static_cast<int32_t>(std::bit_cast<uint32_t>(shifted) - std::bit_cast<uint32_t>(kRounder)),
      r + square * series};
}

inline float PowerOfTwo(int32_t power) {
  return std::bit_cast<float>((static_cast<uint32_t>(power) + 127) << 23);
}

}  // namespace exponential_internal

inline float FastExp(float x) {
  using namespace exponential_internal;
  // Computing a result that underflows is slow on some processors, so those are set to zero.
  const bool vanishes = x < -104;
  const auto [power, rest] = Split(Choose(vanishes, 0, Choose(x > 89, 89, x)));
  return Choose(vanishes, 0, 1 + rest) * PowerOfTwo(power >> 1) * PowerOfTwo(power - (power >> 1));
}

inline float FastLogistic(float x) { return 1 / (1 + FastExp(-x)); }

inline float FastTanh(float x) {
  using namespace exponential_internal;
  const float magnitude = std::abs(x);
  const auto [power, rest] = Split(-2 * Choose(magnitude > 10, 10, magnitude));
  const float exp_minus_one = PowerOfTwo(power) * rest + (PowerOfTwo(power) - 1);
  return std::copysign(exp_minus_one / (exp_minus_one + 2), x);
}

}  // namespace lissom::ops
