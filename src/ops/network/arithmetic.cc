#include "ops/network/arithmetic.h"

#include <algorithm>
#include <cmath>

namespace lissom::ops {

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
