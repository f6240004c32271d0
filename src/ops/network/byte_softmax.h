// SOFTMAX of 8-bit values, in fixed point.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>

#include "ops/network/fixed_point.h"

namespace lissom::ops {

// exp(beta * real distance) for the distance of an 8-bit input below the largest in its run.
struct ByteExponential {
  Multiplier to_q5;
  int32_t radius;                  // Inputs further below count as impossible.
  std::span<const int32_t> table;  // Empty for a tensor too small to repay it.
  LISSOM_FIELDS(to_q5, radius, table)

  // In Q0.
  int32_t operator()(int32_t distance) const {
    if (!table.empty()) return table[distance];
    return distance > radius ? 0 : ExpOfNegative(to_q5.Apply(-distance));
  }

  // With 19 bits of fraction, and at least 1.
  template <typename T>
  uint64_t Sum(std::span<const T> values, int32_t largest) const {
    uint64_t sum = 0;
    for (const T value : values) sum += RoundingShiftRight((*this)(largest - value), 12);
    return sum;
  }
};

template <typename Input, typename Output>
void ByteSoftmaxRun(const ByteExponential& exp, std::span<const Input> values, Output* results) {
  const int32_t largest = std::ranges::max(values);
  const uint64_t sum = exp.Sum(values, largest);
  const int zeros = std::countl_zero(sum);
  const int32_t reciprocal = Reciprocal(static_cast<uint32_t>(sum << zeros >> 32));
  const int shift = (44 - zeros) + 31 - 8 * static_cast<int>(sizeof(Output));
  for (const Input value : values) {
    const int32_t share = DoublingHighMultiply(reciprocal, exp(largest - value));
    const int32_t steps = shift > 31 ? 0 : RoundingShiftRight(share, shift);
    *results++ = Saturate<Output>(steps + std::numeric_limits<Output>::min());
  }
}

}  // namespace lissom::ops
