// Runs layers a few rows at a time, so that their tensors need not exist whole and apart.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "codegen/device/memory.h"
#include "ops/common/window_axis.h"

namespace lissom::compiled {

// Writes `rows` of a layer's output from `output` on. `input` starts with image row `first_row`.
using RowFunction = void(const void* input, int32_t first_row, ops::IndexRange rows, void* output);

// The input rows under the window of output row `y`.
inline ops::IndexRange RowsRead(const ops::WindowAxis& window, int32_t y) {
  const int32_t top = window.Origin(y);
  const int32_t bottom = top + (window.taps - 1) * window.dilation + 1;
  return {std::clamp<int32_t>(top, 0, window.input), std::clamp<int32_t>(bottom, 0, window.input)};
}

// PAD of one image. Sizes within a pixel are in bytes.
struct PadLayer {
  ops::Window window;  // Of one tap.
  int32_t input_pixel;
  int32_t output_pixel;
  int32_t pixel_padding;  // Before the input's first channel.
  uint8_t fill;
  LISSOM_FIELDS(window, input_pixel, output_pixel, pixel_padding, fill)
};
void PadRows(const PadLayer& layer, const void* input, int32_t first_row, ops::IndexRange rows,
             void* output);

struct Stage {
  RowFunction* run;
  ops::WindowAxis window;
  void* output;
  int32_t row_bytes;  // Of the output.
};

// Runs a layer whose output starts below its input and grows into it. Each call writes as many
// rows as fit below the input rows that are still needed; the plan leaves room for at least one.
void RunInBands(const Stage& stage, const void* input, int32_t input_row_bytes);

// Runs `count` layers that feed one another, each only as far as the next row of the last needs.
// The others' outputs hold only the rows under the next one's window. `held` is a zeroed array of
// `count`.
void RunChain(const Stage* stages, int count, const void* input, ops::IndexRange* held);

template <int kCount>
void RunChain(const Stage (&stages)[kCount], const void* input) {
  ops::IndexRange held[kCount];
  RunChain(stages, kCount, input, held);
}

}  // namespace lissom::compiled
