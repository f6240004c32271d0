// The last step of an int8 layer, from sums to stored values.
#pragma once

#include <cstdint>
#include <span>

#include "ops/common/multiplier.h"
#include "ops/int8/dsp.h"

namespace lissom::ops::int8 {

// The stored values that a fused activation allows.
struct Limits {
  int8_t min;
  int8_t max;
  LISSOM_FIELDS(min, max)

  // Converters choose a range that makes the activation a saturation, so this is a pass of its own,
  // which is usually skipped.
  LISSOM_INLINE void Apply(int8_t* begin, int8_t* end) const {
    if (min != INT8_MIN || max != INT8_MAX) Clamp(begin, end);
  }
  void Clamp(int8_t* begin, const int8_t* end) const;
};

// output[c] = limits(multiplier(c).Apply(sum + bias[c]) + zero_point). The multipliers are as
// MakeMultiplier gives them, never negative, and split so that a channel's takes five bytes.
struct OutputStage {
  std::span<const int32_t> bias;          // May be empty.
  std::span<const int32_t> significands;  // One for each channel; for DenseLayer, maybe one in all.
  std::span<const int8_t> shifts;
  int8_t zero_point;
  Limits limits;
  LISSOM_FIELDS(bias, significands, shifts, zero_point, limits)

  // Finishes `count` channels from `first` on, all but their limits.
  void Finish(const uint32_t* sums, int32_t first, int32_t count, int8_t* output) const;
};

// Saturate<int8_t>(multiplier.Apply(sum) + zero_point), for any multiplier.
int8_t Requantize(int32_t sum, int32_t significand, int32_t shift, int32_t zero_point);

#if LISSOM_DSP
// The `rounding` of RequantizeSmall.
LISSOM_INLINE int32_t RoundingOf(int32_t zero_point) { return 2 * zero_point + 1; }

// Whether RequantizeSmall serves four channels.
LISSOM_INLINE bool AreSmall(const int8_t* shifts) { return (~Load(shifts) & 0x80808080) == 0; }

// Requantize in five instructions, for a negative shift, as nearly all are. `flipped_shift` is
// ~shift: all of the shift but the last bit, which rounds.
LISSOM_INLINE int8_t RequantizeSmall(int32_t sum, int32_t doubled_significand,
                                     uint32_t flipped_shift, int32_t rounding) {
  const int32_t product = MultiplyHigh(sum, doubled_significand);
  // Taking 1 from a negative product sends its ties away from zero.
  const int32_t halves = (product + (product >> 31)) >> flipped_shift;
  return static_cast<int8_t>(SaturatedHalfSum(halves, rounding));
}
#endif

LISSOM_INLINE int8_t RequantizeInline(int32_t sum, int32_t significand, int32_t shift,
                                      int32_t zero_point) {
#if LISSOM_DSP
  if (shift < 0) [[likely]]
    return RequantizeSmall(sum, Doubled(significand), ~shift, RoundingOf(zero_point));
#endif
  return Requantize(sum, significand, shift, zero_point);
}

}  // namespace lissom::ops::int8
