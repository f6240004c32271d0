// CONV_2D for int8 values, without groups.
#pragma once

#include <cstdint>
#include <span>

#include "ops/common/window_axis.h"
#include "ops/int8/output_stage.h"

namespace lissom::ops::int8 {

struct ConvLayer {
  Window window;  // Padded as SAME or VALID.
  int32_t input_channels;
  int32_t output_channels;
  int32_t input_zero_point;
  std::span<const int8_t> weights;  // With zero point 0.
  OutputStage output;
  LISSOM_FIELDS(window, input_channels, output_channels, input_zero_point, weights, output)
};

// Computes output `rows` of one image, from weights [outputs, height, width, inputs]. `input`
// points at image row `first_input_row`, and must hold the rows that the range reads; `output`
// points at the range's first row, and must not overlap them. Neither needs any alignment, but
// `scratch` is aligned to 4 bytes.
//
// Pixels are computed four at a time, across rows. Each one left over takes about twice as long.
void ConvRows(const ConvLayer& layer, const int8_t* input, int32_t first_input_row, IndexRange rows,
              int8_t* output, void* scratch);

// The same on every processor, so that a host can plan a board's memory. At most 9 bytes for each
// weight of one output channel, rounded up to four weights.
int64_t ConvScratchBytes(const ConvLayer& layer);

// A depthwise layer with one input channel as the ordinary convolution that it equals, which is
// faster. The result points into `weights`, which has room for all of the layer's.
ConvLayer ArrangeAsConv(const ConvLayer& depthwise, std::span<int8_t> weights);

}  // namespace lissom::ops::int8
