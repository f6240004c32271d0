// Scaling and padding that crops do not give.
#pragma once

#include <cstdint>
#include <optional>

#include "lissom/base/status.h"
#include "lissom/vision/draw.h"
#include "lissom/vision/image.h"

namespace lissom::vision {

enum class Resampling : uint8_t {
  kArea,     // Each output pixel is the mean of the area it covers, so shrinking does not alias.
  kNearest,  // The input pixel under its centre.
};

// The two images must have one format, and must not overlap. `input` is only read.
Status Resize(const MutableImage& input, Resampling resampling, const MutableImage& output);

// Whole pixels within an image.
struct Window {
  int32_t left = 0;
  int32_t top = 0;
  Size size;
};

// For these two, the image must be valid, and the window inside it and not empty.
MutableImage PartOf(const MutableImage& image, const Window& window);
// Fills what lies outside the window with `color`, or without one with the nearest pixel inside.
void PadAround(const MutableImage& image, const Window& window, std::optional<Color> color);

}  // namespace lissom::vision
