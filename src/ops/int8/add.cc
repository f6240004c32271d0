#include "ops/int8/add.h"

namespace lissom::ops::int8 {
namespace {

LISSOM_INLINE int32_t Raise(int8_t value, int32_t zero_point) {
  return (value - zero_point) * (1 << Addend::kFractionBits);
}

#if LISSOM_DSP
constexpr Multiplier kHalf{1 << 30, 0};

LISSOM_INLINE bool IsHalf(const Multiplier& multiplier) {
  return multiplier.significand == kHalf.significand && multiplier.shift == kHalf.shift;
}

// The input with the larger scale always has the multiplier 1/2, which needs no rounding. Here that
// is `a`, and the other two multipliers are at most 1/2.
LISSOM_HOT void AddToHalf(const AddLayer& layer, const int8_t* a, int32_t a_zero_point,
                          const int8_t* b, const Addend& addend, int8_t* output,
                          const int8_t* end) {
  // A half has no shift to round with, so it becomes a quarter of twice the value.
  const int32_t extra = addend.multiplier.shift == 0 ? 1 : 0;
  const int32_t unit = 1 << (Addend::kFractionBits + extra);
  const int32_t b_start = -addend.zero_point * unit;
  const int32_t b_significand = Doubled(addend.multiplier.significand);
  const int32_t b_shift = extra - addend.multiplier.shift;
  const int32_t b_half = 1 << (b_shift - 1);
  const int32_t start = -a_zero_point * (1 << (Addend::kFractionBits - 1));
  const int32_t significand = Doubled(layer.multiplier.significand);
  const uint32_t flipped_shift = ~layer.multiplier.shift;
  const int32_t rounding = RoundingOf(layer.zero_point);
  do {
    const int32_t product = MultiplyHigh(*b++ * unit + b_start, b_significand);
    const int32_t term = (product + (product >> 31) + b_half) >> b_shift;
    const int32_t sum = term + start + *a++ * (1 << (Addend::kFractionBits - 1));
    *output++ = RequantizeSmall(sum, significand, flipped_shift, rounding);
  } while (output != end);
}
#endif

}  // namespace

void Add(const AddLayer& layer, const int8_t* a, const int8_t* b, int8_t* output, int32_t count,
         int32_t a_step, int32_t b_step) {
  if (count == 0) return;
  int32_t done = 0;
#if LISSOM_DSP
  const bool swaps = !IsHalf(layer.a.multiplier);
  const Addend& larger = swaps ? layer.b : layer.a;
  const Addend& smaller = swaps ? layer.a : layer.b;
  if (a_step == 1 && b_step == 1 && layer.multiplier.shift < 0 && IsHalf(larger.multiplier) &&
      (smaller.multiplier.shift < 0 || IsHalf(smaller.multiplier))) {
    AddToHalf(layer, swaps ? b : a, larger.zero_point, swaps ? a : b, smaller, output,
              output + count);
    done = count;
  }
#endif
  for (int32_t i = done; i < count; ++i) {
    const int32_t sum = layer.a.multiplier.Apply(Raise(a[i * a_step], layer.a.zero_point)) +
                        layer.b.multiplier.Apply(Raise(b[i * b_step], layer.b.zero_point));
    output[i] =
        Requantize(sum, layer.multiplier.significand, layer.multiplier.shift, layer.zero_point);
  }
  layer.limits.Apply(output, output + count);
}

}  // namespace lissom::ops::int8
