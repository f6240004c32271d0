// The portable convolution kernel. CONV_2D and DEPTHWISE_CONV_2D differ only in its geometry.
#pragma once

#include <cstdint>

#include "ops/common/window.h"
#include "ops/network/arithmetic.h"

namespace lissom::ops {

// Output channel c reads the `group_inputs` input channels of group c / group_outputs.
struct ConvGeometry {
  Window window;
  int32_t input_channels;
  int32_t output_channels;
  int32_t group_inputs;
  int32_t group_outputs;
  int32_t filter_channel_step;  // Filter elements from one output channel to the next.
  int32_t filter_tap_step;      // Filter elements from one tap to the next.
  LISSOM_FIELDS(window, input_channels, output_channels, group_inputs, group_outputs,
                filter_channel_step, filter_tap_step)
};

// Computes output `rows` of one image. `input` points at image row `first_input_row`, and must
// hold the rows that the range reads; `output` points at the range's first row.
template <typename Arithmetic>
void ConvRows(const ConvGeometry& geometry, const Arithmetic& arithmetic,
              const typename Arithmetic::Weight* filter, const typename Arithmetic::Input* input,
              int32_t first_input_row, IndexRange rows, typename Arithmetic::Output* output) {
  const auto& [y_axis, x_axis] = geometry.window;
  for (int32_t y = rows.begin; y < rows.end; ++y) {
    const IndexRange y_taps = y_axis.ValidTaps(y);
    for (int32_t x = 0; x < x_axis.output; ++x) {
      const IndexRange x_taps = x_axis.ValidTaps(x);
      for (int32_t channel = 0; channel < geometry.output_channels; ++channel) {
        const auto* group = input + channel / geometry.group_outputs * geometry.group_inputs;
        const auto* kernel = filter + channel * geometry.filter_channel_step;
        typename Arithmetic::Sum sum = 0;
        for (int32_t ky = y_taps.begin; ky < y_taps.end; ++ky) {
          const int32_t row = y_axis.Origin(y) + ky * y_axis.dilation - first_input_row;
          for (int32_t kx = x_taps.begin; kx < x_taps.end; ++kx) {
            const int32_t column = x_axis.Origin(x) + kx * x_axis.dilation;
            const auto* pixel = group + (row * x_axis.input + column) * geometry.input_channels;
            const auto* weights = kernel + (ky * x_axis.taps + kx) * geometry.filter_tap_step;
            sum += arithmetic.Dot(pixel, weights, geometry.group_inputs);
          }
        }
        *output++ = arithmetic.Finish(sum, channel);
      }
    }
  }
}

}  // namespace lissom::ops
