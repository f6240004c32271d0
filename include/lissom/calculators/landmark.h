#pragma once

#include "lissom/calculators/accessors.h"

namespace lissom::calculators {
namespace internal {

class LandmarkFields {
  LISSOM_FIELD(float, x);
  LISSOM_FIELD(float, y);
  LISSOM_FIELD(float, z);
  LISSOM_OPTIONAL_FIELD(float, visibility);
  LISSOM_OPTIONAL_FIELD(float, presence);
};

template <typename Point>
class LandmarkListFields {
  LISSOM_REPEATED_FIELD(Point, landmark);
};

}  // namespace internal

// In pixels, or in a model's own units.
class Landmark : public internal::LandmarkFields {};
class LandmarkList : public internal::LandmarkListFields<Landmark> {};

// x and y are fractions of the image's width and height. z has the scale of x; nearer is smaller.
class NormalizedLandmark : public internal::LandmarkFields {};
class NormalizedLandmarkList : public internal::LandmarkListFields<NormalizedLandmark> {};

}  // namespace lissom::calculators
