// The portable convolution kernel. CONV_2D and DEPTHWISE_CONV_2D differ only in its geometry.
#pragma once

#include <algorithm>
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

namespace conv_internal {

// The taps of one output pixel that fall inside the image.
template <typename Input>
struct Patch {
  const ConvGeometry& geometry;
  const Input* input;
  int32_t top;  // Of the whole window, counted in `input`.
  int32_t left;
  IndexRange y_taps;
  IndexRange x_taps;

  const Input* Pixel(int32_t ky, int32_t kx) const {
    const int32_t row = top + ky * geometry.window.y.dilation;
    const int32_t column = left + kx * geometry.window.x.dilation;
    return input + (row * geometry.window.x.input + column) * geometry.input_channels;
  }
  int32_t FilterOffset(int32_t ky, int32_t kx) const {
    return (ky * geometry.window.x.taps + kx) * geometry.filter_tap_step;
  }
};

// Adds the patch's terms to the sums of `count` output channels from `first` on.
template <typename Arithmetic>
void AddPatch(const Patch<typename Arithmetic::Input>& patch, const Arithmetic& arithmetic,
              const typename Arithmetic::Weight* filter, int32_t first, int32_t count,
              typename Arithmetic::Sum* __restrict sums) {
  const ConvGeometry& geometry = patch.geometry;
  const bool is_ungrouped = geometry.group_inputs == geometry.input_channels;
  const bool is_channelwise = geometry.filter_channel_step == 1 && geometry.group_outputs == 1;
  // A row of taps is one run of memory when nothing lies between its pixels or its weights.
  const bool joins_taps = is_ungrouped && geometry.window.x.dilation == 1 &&
                          geometry.filter_tap_step == geometry.group_inputs;
  const int32_t run = joins_taps ? patch.x_taps.size() : 1;
  for (int32_t ky = patch.y_taps.begin; ky < patch.y_taps.end; ++ky) {
    for (int32_t kx = patch.x_taps.begin; kx < patch.x_taps.end; kx += run) {
      const auto* pixel = patch.Pixel(ky, kx);
      const auto* weights =
          filter + first * geometry.filter_channel_step + patch.FilterOffset(ky, kx);
      if (is_channelwise && run == 1) {
        pixel += first;
        for (int32_t i = 0; i < count; ++i) sums[i] += arithmetic.Multiply(pixel[i], weights[i]);
        continue;
      }
      for (int32_t i = 0, members = 0; i < count; i += members) {
        const int32_t group = is_ungrouped ? 0 : (first + i) / geometry.group_outputs;
        members = std::min(count, (group + 1) * geometry.group_outputs - first) - i;
        arithmetic.AddDots(pixel + group * geometry.group_inputs,
                           weights + i * geometry.filter_channel_step, geometry.filter_channel_step,
                           run * geometry.group_inputs, members, sums + i);
      }
    }
  }
}

}  // namespace conv_internal

// Computes output `rows` of one image. `input` points at image row `first_input_row`, and must
// hold the rows that the range reads; `output` points at the range's first row.
template <typename Arithmetic>
void ConvRows(const ConvGeometry& geometry, const Arithmetic& arithmetic,
              const typename Arithmetic::Weight* filter, const typename Arithmetic::Input* input,
              int32_t first_input_row, IndexRange rows, typename Arithmetic::Output* output) {
  conv_internal::Patch<typename Arithmetic::Input> patch{geometry, input};
  for (int32_t y = rows.begin; y < rows.end; ++y) {
    patch.top = geometry.window.y.Origin(y) - first_input_row;
    patch.y_taps = geometry.window.y.ValidTaps(y);
    for (int32_t x = 0; x < geometry.window.x.output; ++x, output += geometry.output_channels) {
      patch.left = geometry.window.x.Origin(x);
      patch.x_taps = geometry.window.x.ValidTaps(x);
      ComputeChannels(arithmetic, {0, geometry.output_channels}, output,
                      [&](int32_t first, int32_t count, typename Arithmetic::Sum* sums) {
                        AddPatch(patch, arithmetic, filter, first, count, sums);
                      });
    }
  }
}

}  // namespace lissom::ops
