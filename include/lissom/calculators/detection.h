#pragma once

#include <cstdint>
#include <string>

#include "lissom/calculators/accessors.h"

namespace lissom::calculators {
namespace internal {

template <typename Length>
class BoxFields {
  LISSOM_FIELD(Length, xmin);
  LISSOM_FIELD(Length, ymin);
  LISSOM_FIELD(Length, width);
  LISSOM_FIELD(Length, height);
};

}  // namespace internal

// "Relative" positions are fractions of the image's width and height; the others are pixels.
class LocationData {
 public:
  // Says which of the two boxes is set.
  enum Format { GLOBAL, BOUNDING_BOX, RELATIVE_BOUNDING_BOX };
  using BoundingBox = internal::BoxFields<int32_t>;
  using RelativeBoundingBox = internal::BoxFields<float>;
  class RelativeKeypoint {
    LISSOM_FIELD(float, x);
    LISSOM_FIELD(float, y);
    LISSOM_OPTIONAL_FIELD(float, score);
  };

  bool has_bounding_box() const { return format() == BOUNDING_BOX; }
  bool has_relative_bounding_box() const { return format() == RELATIVE_BOUNDING_BOX; }

  LISSOM_FIELD(Format, format);
  LISSOM_FIELD(BoundingBox, bounding_box);
  LISSOM_FIELD(RelativeBoundingBox, relative_bounding_box);
  LISSOM_REPEATED_FIELD(RelativeKeypoint, relative_keypoints);
};

// Score i belongs to label i and to label_id i. Either kind of label may be absent.
class Detection {
  LISSOM_REPEATED_FIELD(std::string, label);
  LISSOM_REPEATED_FIELD(int32_t, label_id);
  LISSOM_REPEATED_FIELD(float, score);
  LISSOM_FIELD(LocationData, location_data);
  LISSOM_FIELD(std::string, feature_tag);
  LISSOM_OPTIONAL_FIELD(int64_t, detection_id);
};

// A box that a detector's outputs are relative to, in fractions of its input.
class Anchor {
  LISSOM_FIELD(float, x_center);
  LISSOM_FIELD(float, y_center);
  LISSOM_FIELD(float, w);
  LISSOM_FIELD(float, h);
};

}  // namespace lissom::calculators
