#include "ops/int8/patch.h"

#include <algorithm>

namespace lissom::ops::int8 {

Band::Band(const Window& sliding, int32_t pixel_size, const int8_t* rows, int32_t first)
    : window(sliding),
      channels(pixel_size),
      input(rows),
      first_row(first),
      row_size(window.x.input * channels),
      // The dilation of a window that never has two taps inside may be too large to multiply.
      y_step(std::min(window.y.dilation, window.y.input) * row_size),
      x_step(std::min(window.x.dilation, window.x.input) * channels),
      last_top(window.y.input - 1 - (window.y.taps - 1) * window.y.dilation),
      last_left(window.x.input - 1 - (window.x.taps - 1) * window.x.dilation) {}

Patch Band::PatchAt(int32_t y, int32_t x) const {
  int32_t top = y * window.y.stride - window.y.padding;
  int32_t left = x * window.x.stride - window.x.padding;
  IndexRange y_taps{0, window.y.taps};
  IndexRange x_taps{0, window.x.taps};
  if (top < 0 || top > last_top) {
    y_taps = window.y.ValidTaps(y);
    top += y_taps.begin * window.y.dilation;
  }
  if (left < 0 || left > last_left) {
    x_taps = window.x.ValidTaps(x);
    left += x_taps.begin * window.x.dilation;
  }
  if (y_taps.begin == y_taps.end || x_taps.begin == x_taps.end) return {input, 0, 0, 0, 0};
  return {input + (top - first_row) * row_size + left * channels, y_taps.begin, x_taps.begin,
          y_taps.end - y_taps.begin, x_taps.end - x_taps.begin};
}

}  // namespace lissom::ops::int8
