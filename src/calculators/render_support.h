// What the calculators that make and draw RenderData share.
#pragma once

#include <cmath>

#include "calculators/support.h"
#include "mediapipe/calculators/render_data.pb.h"

namespace lissom::calculators {

inline vision::Color ValueOf(const Color& color) {
  return ColorOf(color.r(), color.g(), color.b());
}

// `from` at 0, and `to` at 1.
inline vision::Color Blend(vision::Color from, vision::Color to, float share) {
  const auto mix = [&](float a, float b) { return WholePixels(std::round(a + (b - a) * share)); };
  return ColorOf(mix(from.red, to.red), mix(from.green, to.green), mix(from.blue, to.blue));
}

inline absl::Status RequireBuiltInFont(int font_face) {
  LISSOM_REQUIRE(font_face == 0, "`font_face` {} is not supported; there is only 0", font_face);
  return absl::OkStatus();
}

}  // namespace lissom::calculators
