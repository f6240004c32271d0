#include "ops/int8/output_stage.h"

#include <algorithm>

namespace lissom::ops::int8 {

void Limits::Clamp(int8_t* begin, const int8_t* end) const {
  const Limits limits = *this;
  for (; begin != end; ++begin) *begin = std::min(std::max(*begin, limits.min), limits.max);
}

void OutputStage::Finish(const uint32_t* sums, int32_t first, int32_t count, int8_t* output) const {
  if (count == 0) return;
  const int32_t step = shifts.size() > 1 ? 1 : 0;
  const int32_t* significand = significands.data() + first * step;
  const int8_t* shift = shifts.data() + first * step;
  const int32_t* addend = bias.empty() ? nullptr : bias.data() + first;
  const int32_t zero = zero_point;
  const int8_t* const end = output + count;
  do {
    uint32_t sum = *sums++;
    if (addend != nullptr) sum += *addend++;
    *output++ = RequantizeInline(static_cast<int32_t>(sum), *significand, *shift, zero);
    significand += step;
    shift += step;
  } while (output != end);
}

int8_t Requantize(int32_t sum, int32_t significand, int32_t shift, int32_t zero_point) {
  return Saturate<int8_t>(WrappingAdd(Multiplier{significand, shift}.Apply(sum), zero_point));
}

}  // namespace lissom::ops::int8
