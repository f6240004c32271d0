#pragma once

#include <cstdint>
#include <span>

#include "lissom/ops/fields.h"

namespace lissom::ops {

// The logistic function and tanh in integers, from int16 inputs to outputs of scale 2^-15.
struct Sigmoid16 {
  // stored * factor / 2^shift is the real input in units of 1 / (3 * 4096).
  int32_t factor;
  int32_t shift;
  LISSOM_FIELDS(factor, shift)

  // For inputs of this positive scale.
  static Sigmoid16 ForScale(float scale);

  // 65536 * sigmoid(n / 24), between whose entries both functions interpolate.
  static std::span<const uint16_t> Table();

  int32_t Position(int32_t stored) const;
  int32_t Logistic(int32_t stored) const;
  int32_t Tanh(int32_t stored) const;
};

}  // namespace lissom::ops
