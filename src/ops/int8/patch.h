// The part of an image under one window of a convolution or a pool.
#pragma once

#include <cstdint>

#include "ops/common/window_axis.h"

namespace lissom::ops::int8 {

// The taps of one output pixel that fall inside the image. If there is none, both sizes are 0.
struct Patch {
  const int8_t* first;  // The pixel under the first of them.
  int32_t first_y;
  int32_t first_x;
  int32_t height;
  int32_t width;
};

// The rows of an image that a kernel was given.
struct Band {
  // `input` points at image row `first_row`.
  Band(const Window& window, int32_t channels, const int8_t* input, int32_t first_row);

  Patch PatchAt(int32_t y, int32_t x) const;

  const Window& window;
  int32_t channels;
  const int8_t* input;
  int32_t first_row;
  int32_t row_size;
  int32_t y_step;  // Elements from one tap to the next.
  int32_t x_step;
  int32_t last_top;  // Where the last windows start that need no padding.
  int32_t last_left;
};

}  // namespace lissom::ops::int8
