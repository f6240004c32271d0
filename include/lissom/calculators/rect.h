#pragma once

#include <cstdint>

#include "lissom/calculators/accessors.h"

namespace lissom::calculators {
namespace internal {

template <typename Length>
class RectFields {
  LISSOM_FIELD(Length, x_center);
  LISSOM_FIELD(Length, y_center);
  LISSOM_FIELD(Length, width);
  LISSOM_FIELD(Length, height);
  LISSOM_OPTIONAL_FIELD(float, rotation);  // Radians, clockwise about the centre.
  LISSOM_OPTIONAL_FIELD(int64_t, rect_id);
};

}  // namespace internal

// In pixels.
class Rect : public internal::RectFields<int32_t> {};

// In fractions of the image's width and height.
class NormalizedRect : public internal::RectFields<float> {};

}  // namespace lissom::calculators
