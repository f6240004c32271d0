#include "ops/int8/output_stage.h"

#include <algorithm>

namespace lissom::ops::int8 {

void Limits::Clamp(int8_t* begin, const int8_t* end) const {
  const Limits limits = *this;
  for (; begin != end; ++begin) *begin = std::min(std::max(*begin, limits.min), limits.max);
}

LISSOM_HOT void OutputStage::Finish(const uint32_t* sums, int32_t first, int32_t count,
                                    int8_t* output) const {
  const int32_t* const addends = bias.empty() ? nullptr : bias.data() + first;
  const int32_t zero = zero_point;
#if LISSOM_DSP
  // The usual FULLY_CONNECTED.
  if (shifts.size() == 1 && shifts[0] < 0 && addends != nullptr) {
    const int32_t significand = Doubled(significands[0]);
    const uint32_t flipped_shift = ~shifts[0];
    for (int32_t i = 0; i < count; ++i) {
      output[i] = RequantizeSmall(static_cast<int32_t>(sums[i] + addends[i]), significand,
                                  flipped_shift, RoundingOf(zero));
    }
    return;
  }
#endif
  const int32_t step = shifts.size() > 1 ? 1 : 0;
  const int32_t* significand = significands.data() + first * step;
  const int8_t* shift = shifts.data() + first * step;
  for (int32_t i = 0; i < count; ++i, significand += step, shift += step) {
    const uint32_t sum = addends != nullptr ? sums[i] + addends[i] : sums[i];
    output[i] = RequantizeInline(static_cast<int32_t>(sum), *significand, *shift, zero);
  }
}

[[gnu::noinline]] int8_t Requantize(int32_t sum, int32_t significand, int32_t shift,
                                    int32_t zero_point) {
  return Saturate<int8_t>(WrappingAdd(Multiplier{significand, shift}.Apply(sum), zero_point));
}

}  // namespace lissom::ops::int8
