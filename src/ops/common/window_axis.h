// Geometry of the sliding windows of convolutions and pools.
#pragma once

#include <algorithm>
#include <cstdint>

#include "lissom/ops/fields.h"

namespace lissom::ops {

// Indices [begin, end).
struct IndexRange {
  int32_t begin = 0;
  int32_t end = 0;

  int32_t size() const { return end - begin; }
};

// A window's travel along one axis. Every position it can compute fits an int32_t.
struct WindowAxis {
  int32_t input = 0;
  int32_t output = 0;
  int32_t taps = 1;
  int32_t stride = 1;
  int32_t dilation = 1;
  int32_t padding = 0;  // Before the first input position.
  LISSOM_FIELDS(input, output, taps, stride, dilation, padding)

  // The input position under the first tap; negative inside the padding.
  int32_t Origin(int32_t output_index) const { return output_index * stride - padding; }

  // The taps that fall inside the input.
  IndexRange ValidTaps(int32_t output_index) const {
    const int32_t origin = Origin(output_index);
    // Most windows are wholly inside, and need no division.
    if (origin >= 0 && origin + (taps - 1) * dilation < input) return {0, taps};
    const int32_t begin = origin < 0 ? DivideRoundingUp(-origin, dilation) : 0;
    const int32_t end = origin < input ? DivideRoundingUp(input - origin, dilation) : 0;
    return {std::min(begin, taps), std::clamp(end, std::min(begin, taps), taps)};
  }
};

struct Window {
  WindowAxis y;
  WindowAxis x;
  LISSOM_FIELDS(y, x)
};

}  // namespace lissom::ops
