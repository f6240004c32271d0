// The one integer rounding rule: TFLite Micro's fixed-point requantisation.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>

#include "lissom/ops/fields.h"

namespace lissom::ops {

// The nearest value that a T can hold.
template <typename T, std::signed_integral Wide>
constexpr T Saturate(Wide value) {
  return static_cast<T>(
      std::clamp<Wide>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

// Truncates to the nearest value that a T can hold. NaN gives the lowest.
template <std::integral T, std::floating_point Real>
constexpr T SaturateReal(Real value) {
  constexpr T kLowest = std::numeric_limits<T>::min();
  constexpr T kHighest = std::numeric_limits<T>::max();
  if (!(value > static_cast<Real>(kLowest))) return kLowest;
  return value >= static_cast<Real>(kHighest) ? kHighest : static_cast<T>(value);
}

constexpr int32_t WrappingAdd(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
}

// a * b / 2^31 with ties rounded up: Arm's SQRDMULH.
constexpr int32_t DoublingHighMultiply(int32_t a, int32_t b) {
  return Saturate<int32_t>((int64_t{a} * b + (int64_t{1} << 30)) >> 31);
}

// value / 2^shift with ties rounded away from zero, for a shift of 0 to 31.
constexpr int32_t RoundingShiftRight(int32_t value, int shift) {
  const auto mask = static_cast<int32_t>((uint32_t{1} << shift) - 1);
  const int32_t half = (mask >> 1) + (value < 0 ? 1 : 0);
  return (value >> shift) + ((value & mask) > half ? 1 : 0);
}

// The real number significand * 2^(shift - 31), with a shift of -31 to 31.
struct Multiplier {
  int32_t significand = 0;
  int32_t shift = 0;
  LISSOM_FIELDS(significand, shift)

  // value * multiplier, rounded twice. A left shift that overflows wraps.
  constexpr int32_t Apply(int32_t value) const {
    const auto raised =
        static_cast<int32_t>(static_cast<uint32_t>(value) << std::max<int32_t>(shift, 0));
    return RoundingShiftRight(DoublingHighMultiply(raised, significand),
                              std::max<int32_t>(-shift, 0));
  }

  // The form for 48-bit sums of 16-bit activations: a 16-bit significand, rounded once.
  constexpr int32_t ApplyWide(int64_t value) const {
    const int64_t reduced = std::min<int64_t>((int64_t{significand} + 0x8000) >> 16, 0x7FFF);
    const int32_t right = std::max<int32_t>(15 - shift, 1);
    const uint64_t product = static_cast<uint64_t>(value) * static_cast<uint64_t>(reduced);
    return static_cast<int32_t>(static_cast<int64_t>(product + (uint64_t{1} << (right - 1))) >>
                                right);
  }
};

}  // namespace lissom::ops
