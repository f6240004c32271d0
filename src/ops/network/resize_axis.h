// Where a resize samples its input.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "lissom/ops/fields.h"

namespace lissom::ops {

struct ResizeParams {
  bool align_corners;
  bool half_pixel_centers;
  LISSOM_FIELDS(align_corners, half_pixel_centers)
};

// The two input positions around an output position, and the weight of the second.
template <typename Weight>
struct Taps {
  int32_t low;
  int32_t high;
  Weight fraction;
};

// Maps output positions to input positions along one axis.
class ResizeAxis {
 public:
  static constexpr int64_t kFixedOne = 1 << 10;

  ResizeAxis(const ResizeParams& params, int32_t input, int32_t output)
      : last_(input - 1),
        half_(params.half_pixel_centers ? 0.5F : 0.0F),
        rounds_(params.align_corners) {
    if (params.align_corners && output > 1) {
      --input;
      --output;
    }
    step_ = static_cast<float>(input) / static_cast<float>(output);
    fixed_step_ = (kFixedOne * input + output / 2) / output;
  }

  int32_t Nearest(int32_t index) const {
    const float position = (static_cast<float>(index) + half_) * step_;
    return Limit(static_cast<int64_t>(rounds_ ? std::round(position) : position));
  }
  Taps<float> Real(int32_t index) const {
    const float position = (static_cast<float>(index) + half_) * step_ - half_;
    const int32_t low = Limit(static_cast<int64_t>(position));
    return {low, Limit(static_cast<int64_t>(std::ceil(position))),
            position - static_cast<float>(low)};
  }
  // The fraction is in units of 1 / kFixedOne.
  Taps<int64_t> Fixed(int32_t index) const {
    const int64_t position = std::clamp<int64_t>(
        index * fixed_step_ + (half_ != 0 ? fixed_step_ / 2 - kFixedOne / 2 : 0), 0,
        last_ * kFixedOne);
    return {Limit(position / kFixedOne), Limit(DivideRoundingUp(position, kFixedOne)),
            position % kFixedOne};
  }

 private:
  int32_t Limit(int64_t index) const {
    return static_cast<int32_t>(std::min<int64_t>(index, last_));
  }

  int32_t last_;
  float half_;
  bool rounds_;
  float step_;
  int64_t fixed_step_;
};

}  // namespace lissom::ops
