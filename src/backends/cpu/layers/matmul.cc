// Products of two matrices that are both computed, as in attention.

#include <cstring>

#include "backends/cpu/dense/panels.h"
#include "backends/cpu/layers/layers.h"

namespace lissom::cpu {
namespace {

// Lays `count` columns of the right matrix out as a panel's weights, `width` to a row.
struct ColumnPacker {
  int32_t depth;
  ptrdiff_t stride;
  bool is_transposed;

  void operator()(const float* matrix, ptrdiff_t first, ptrdiff_t count, ptrdiff_t width,
                  float* __restrict to) const {
    if (count < width) std::memset(to, 0, sizeof(float) * width * depth);
    if (!is_transposed) {
      for (ptrdiff_t k = 0; k < depth; ++k)
        std::copy_n(matrix + k * stride + first, count, to + k * width);
      return;
    }
    for (ptrdiff_t column = 0; column < count; ++column) {
      const float* from = matrix + (first + column) * stride;
      for (ptrdiff_t k = 0; k < depth; ++k) to[k * width + column] = from[k];
    }
  }
};

}  // namespace

Status AddMatMul(Builder& builder, const Operation& operation) {
  const ImageShape& shape = operation.output_shape;
  const int32_t padded = builder.Padded(shape.channels);
  const int32_t widest = kMaxPanelVectors * builder.vectors().lanes;
  Layer layer;
  LISSOM_ASSIGN(layer.inputs[0], builder.Input(operation.input, operation.input_shape));
  LISSOM_ASSIGN(
      layer.inputs[1],
      builder.Input(operation.second, ImageShape::Of(builder.tensor(operation.second).shape)));
  const ColumnPacker pack = {operation.input_shape.channels, builder.buffer(layer.inputs[1]).stride,
                             operation.transposes_second};

  std::vector<int32_t> widths;
  AppendPanelWidths(builder.vectors(), padded, widths);
  std::vector<Panel> panels;
  for (const int32_t width : widths) {
    const int32_t first = panels.empty() ? 0 : panels.back().first_channel + panels.back().channels;
    panels.push_back({SelectPanelKernel(Product::kFloat, width), Product::kFloat, first, width});
  }
  LISSOM_ASSIGN(const auto zeros, builder.Allocate<int32_t>(widest));
  LISSOM_ASSIGN(const auto offsets, builder.Allocate<int32_t>(shape.width));
  for (int32_t row = 0; row < shape.width; ++row) {
    offsets[row] = row * builder.buffer(layer.inputs[0]).stride * int32_t{sizeof(float)};
  }
  const PanelArgs common = {.pixel_offsets = offsets.data(),
                            .segment_offsets = zeros.data(),
                            .pixels = shape.width,
                            .segments = 1,
                            .words = pack.depth,
                            .bias = zeros.data(),
                            .output_stride = padded};

  layer.scratch_bytes = sizeof(float) * widest * pack.depth;
  layer.channel_shares = static_cast<int32_t>(panels.size());
  layer.work = ElementCount(shape) * (pack.depth + kWorkPerElement);
  layer.run = [=, panels = std::move(panels), columns = shape.channels](const Job& job) {
    const IndexRange share = job.share.Of(static_cast<int32_t>(panels.size()));
    PanelArgs args = common;
    args.weights = job.scratch;
    for (int32_t y = job.rows.begin; y < job.rows.end; ++y) {
      args.input = job.input.Row<std::byte>(y);
      for (const Panel& panel : std::span(panels).subspan(share.begin, share.size())) {
        pack(job.second.Row<float>(y), panel.first_channel,
             std::min(panel.channels, columns - panel.first_channel), panel.channels,
             reinterpret_cast<float*>(job.scratch));
        args.output = job.output.Row<float>(y) + panel.first_channel;
        panel.kernel(args);
      }
    }
  };
  return builder.Finish(operation, padded, std::move(layer));
}

}  // namespace lissom::cpu
