// Walks the windows of a convolution or a pool.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/common/window_axis.h"
#include "ops/int8/dsp.h"

namespace lissom::ops::int8 {

// The taps of one output pixel that fall inside the image.
struct Patch {
  const int8_t* first;  // The pixel under the first of them. If there is none, `width` is 0.
  int32_t first_y;
  int32_t first_x;
  int32_t height;
  int32_t width;
  int32_t y_step;  // Input elements from one tap to the next.
  int32_t x_step;
};

// Calls `visit(patch)` for each pixel of output `rows`. `input` points at image row
// `first_input_row`.
template <typename Visit>
LISSOM_INLINE void ForEachPatch(const Window& window, int32_t channels, const int8_t* input,
                                int32_t first_input_row, IndexRange rows, Visit visit) {
  const WindowAxis& across = window.x;
  const int32_t row_size = across.input * channels;
  const int32_t last_inner = across.input - 1 - (across.taps - 1) * across.dilation;
  Patch patch;
  // The dilation of a window that never has two taps inside may be too large to multiply.
  patch.y_step = std::min(window.y.dilation, window.y.input) * row_size;
  patch.x_step = std::min(across.dilation, across.input) * channels;
  for (int32_t y = rows.begin; y < rows.end; ++y) {
    const IndexRange y_taps = window.y.ValidTaps(y);
    patch.first_y = y_taps.begin;
    patch.height = y_taps.end - y_taps.begin;
    const int32_t row = window.y.Origin(y) + y_taps.begin * window.y.dilation - first_input_row;
    const int8_t* const line = patch.height == 0 ? input : input + row * row_size;
    for (int32_t x = 0; x < across.output; ++x) {
      int32_t column = x * across.stride - across.padding;
      patch.first_x = 0;
      patch.width = across.taps;
      if (column < 0 || column > last_inner || patch.height == 0) {
        const IndexRange x_taps = patch.height == 0 ? IndexRange{} : across.ValidTaps(x);
        patch.first_x = x_taps.begin;
        patch.width = x_taps.end - x_taps.begin;
        column = patch.width == 0 ? 0 : column + x_taps.begin * across.dilation;
      }
      patch.first = line + column * channels;
      visit(patch);
    }
  }
}

}  // namespace lissom::ops::int8
