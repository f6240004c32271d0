// Pools and resizes.

#include "backends/cpu/layers/layers.h"
#include "ops/network/resize_axis.h"

namespace lissom::cpu {

Status AddPool(Builder& builder, const Operation& operation) {
  const DataType type = builder.tensor(operation.input).type;
  const WindowArgs args = {.window = operation.window,
                           .channels = builder.Padded(operation.output_shape.channels),
                           .clamps = type == DataType::kFloat32 && operation.clamps(),
                           .clamp = operation.clamp};
  const WindowKernel kernel =
      SelectPoolKernel(operation.kind == passes::Kind::kAveragePool, args.channels);
  Layer layer;
  LISSOM_ASSIGN(layer.inputs[0], builder.PaddedInput(operation.input, operation.input_shape));
  layer.run = [=](const Job& job) { kernel(args, job); };
  layer.input_rows = [y = args.window.y](IndexRange rows) { return WindowRows(y, rows); };
  layer.work = ElementCount(operation.output_shape) *
               (kWorkPerElement + int64_t{std::min(args.window.y.taps, args.window.y.input)} *
                                      std::min(args.window.x.taps, args.window.x.input));
  if (type == DataType::kFloat32) return builder.Finish(operation, args.channels, std::move(layer));

  // Quantised pools work on the stored values. Their sums are exact in floats, and a quotient is
  // never so close to a tie as to round the wrong way.
  LISSOM_ASSIGN(const ops::Clamp<int32_t> clamp,
                ops::QuantizedClamp(operation.activation, builder.tensor(operation.output)));
  layer.inputs[0] = AddWidening(builder, operation, layer.inputs[0], ByteReading::Of(type, 0));
  const int pooled = AddFloatHelper(builder, operation, operation.output_shape, std::move(layer));
  const QuantizeArgs rounding = {
      .factor = 1, .clamp = {static_cast<float>(clamp.min), static_cast<float>(clamp.max)}};
  return builder.Finish(operation, args.channels, QuantizeLayer(builder, pooled, rounding));
}

Status AddResize(Builder& builder, const Operation& operation) {
  const ImageShape& in = operation.input_shape;
  const ImageShape& out = operation.output_shape;
  const int32_t channels = builder.Padded(out.channels);
  const ops::ResizeParams params = {operation.align_corners, operation.half_pixel_centers};
  const ops::ResizeAxis y_axis(params, in.height, out.height);
  const ops::ResizeAxis x_axis(params, in.width, out.width);
  LISSOM_ASSIGN(const auto columns, builder.Allocate<BlendArgs::Column>(out.width));
  for (int32_t x = 0; x < out.width; ++x) {
    const ops::Taps<float> taps = x_axis.Real(x);
    columns[x] = {taps.low * channels, taps.high * channels, taps.fraction};
  }

  Layer layer;
  LISSOM_ASSIGN(layer.inputs[0], builder.PaddedInput(operation.input, in));
  layer.run = [=, kernel = SelectBlendKernel(channels), width = out.width](const Job& job) {
    for (int32_t y = job.rows.begin; y < job.rows.end; ++y) {
      const ops::Taps<float> rows = y_axis.Real(y);
      kernel({job.input.Row<float>(rows.low), job.input.Row<float>(rows.high), rows.fraction,
              columns.data(), width, channels, job.output.Row<float>(y)});
    }
  };
  layer.input_rows = [y_axis](IndexRange rows) {
    return IndexRange{y_axis.Real(rows.begin).low, y_axis.Real(rows.end - 1).high + 1};
  };
  layer.work = ElementCount(out) * 2 * kWorkPerElement;
  return builder.Finish(operation, channels, std::move(layer));
}

}  // namespace lissom::cpu
