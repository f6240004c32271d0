// Labels in a built-in stroke font. It has printable ASCII; other characters are drawn as "?".
#pragma once

#include <string_view>

#include "lissom/vision/draw.h"

namespace lissom::vision {

// `height` is that of a capital letter, and like the result is in pixels. `text` is UTF-8.
float TextWidth(std::string_view text, float height);

// `origin` is the left end of the baseline. A negative height draws the text upside down.
void DrawText(const MutableImage& image, std::string_view text, Point origin, float height,
              const Pen& pen);

}  // namespace lissom::vision
