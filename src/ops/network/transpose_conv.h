// The portable transposed convolution kernel.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/common/window.h"
#include "ops/network/arithmetic.h"

namespace lissom::ops {

// Calls `visit(window, tap)` for each window that has a tap on input position `position`.
template <typename Visit>
void ForEachCoveringWindow(const WindowAxis& axis, int32_t position, Visit visit) {
  const int32_t reach = position + axis.padding;
  for (int32_t window = std::min(reach / axis.stride, axis.output - 1); window >= 0; --window) {
    const int32_t offset = reach - window * axis.stride;
    if (offset > (axis.taps - 1) * axis.dilation) break;
    if (offset % axis.dilation == 0) visit(window, offset / axis.dilation);
  }
}

// The window of the convolution that takes a transposed one's `output` size back to its `input`.
Result<WindowAxis> MakeTransposedAxis(schema::Padding padding, int32_t input, int32_t output,
                                      int32_t taps, int32_t stride, int32_t dilation = 1);

// `window` is that of the forward convolution: it slides over this op's output, and has one
// position for each pixel of this op's input. The filter is [outputs, height, width, inputs].
struct TransposeConvGeometry {
  Window window;
  int32_t input_channels;
  int32_t output_channels;
  LISSOM_FIELDS(window, input_channels, output_channels)
};

// Computes output `rows` of one image; the pointers are as in ConvRows. Each output gathers its
// terms, so no image of sums is needed.
template <typename Arithmetic>
void TransposeConvRows(const TransposeConvGeometry& geometry, const Arithmetic& arithmetic,
                       const typename Arithmetic::Weight* filter,
                       const typename Arithmetic::Input* input, int32_t first_input_row,
                       IndexRange rows, typename Arithmetic::Output* output) {
  const WindowAxis& y_axis = geometry.window.y;
  const WindowAxis& x_axis = geometry.window.x;
  const int32_t depth = geometry.input_channels;
  const int32_t kernel_size = y_axis.taps * x_axis.taps * depth;
  for (int32_t y = rows.begin; y < rows.end; ++y) {
    for (int32_t x = 0; x < x_axis.input; ++x, output += geometry.output_channels) {
      const auto add_terms = [&](int32_t first, int32_t count, typename Arithmetic::Sum* sums) {
        ForEachCoveringWindow(y_axis, y, [&](int32_t row, int32_t ky) {
          ForEachCoveringWindow(x_axis, x, [&](int32_t column, int32_t kx) {
            const auto* pixel = input + ((row - first_input_row) * x_axis.output + column) * depth;
            const auto* tap = filter + (ky * x_axis.taps + kx) * depth;
            arithmetic.AddDots(pixel, tap + first * kernel_size, kernel_size, depth, count, sums);
          });
        });
      };
      ComputeChannels(arithmetic, {0, geometry.output_channels}, output, add_terms);
    }
  }
}

}  // namespace lissom::ops
