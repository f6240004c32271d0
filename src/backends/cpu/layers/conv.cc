// Convolutions, matrix products with constant weights, and transposed convolutions.

#include "backends/cpu/dense/dense_conv.h"
#include "backends/cpu/layers/layers.h"

namespace lissom::cpu {
namespace {

int64_t ConvWork(const Operation& operation, const ImageShape& positions) {
  const int64_t depth = int64_t{operation.window.y.taps} * operation.window.x.taps *
                        (operation.input_shape.channels / operation.groups);
  // Reading the weights once costs about as much as using them for a few more pixels.
  constexpr int64_t kPixelsPerRead = 3;
  return (int64_t{positions.height} * positions.width + kPixelsPerRead) *
         operation.output_shape.channels * (depth + kWorkPerElement);
}

Result<Layer> LayerWithInputs(Builder& builder, const Operation& operation) {
  Layer layer;
  LISSOM_ASSIGN(layer.inputs[0], builder.Input(operation.input, operation.input_shape));
  const bool is_dynamic_range = builder.tensor(operation.input).type == DataType::kFloat32 &&
                                builder.tensor(operation.filter).type != DataType::kFloat32;
  if (is_dynamic_range && !operation.is_matrix_product) {
    layer.inputs[1] = AddRangeFit(builder, operation, layer.inputs[0]);
  }
  return layer;
}

Result<Layer> DenseConvLayer(Builder& builder, const Operation& operation,
                             int32_t residual_channels) {
  LISSOM_ASSIGN(Layer layer, LayerWithInputs(builder, operation));
  LISSOM_ASSIGN(DenseConv conv,
                DenseConv::Make(builder, operation, builder.buffer(layer.inputs[0]),
                                residual_channels, BandRows(operation.output_shape)));
  layer.input_rows = [y = operation.window.y](IndexRange rows) { return WindowRows(y, rows); };
  layer.scratch_bytes = conv.scratch_bytes();
  layer.weight_bytes = conv.weight_bytes();
  layer.channel_shares = conv.panel_count();
  layer.work = ConvWork(operation, operation.output_shape);
  layer.run = [conv = std::move(conv)](const Job& job) { conv.Run(job); };
  return layer;
}

// The outputs phase, phase + stride, ... of a transposed convolution along one axis: a plain
// convolution over every stride-th tap, in reverse.
struct Phase {
  ops::WindowAxis window;
  int32_t last_tap = 0;

  Phase(const ops::WindowAxis& reversed, int32_t phase) {
    const int32_t stride = reversed.stride;
    const int32_t first_tap = (phase + reversed.padding) % stride;
    window.input = reversed.output;
    window.output = DivideRoundingUp(reversed.input - phase, stride);
    window.taps = DivideRoundingUp(std::max(reversed.taps - first_tap, 0), stride);
    window.padding = window.taps - 1 - (phase + reversed.padding) / stride;
    last_tap = window.taps == 0 ? 0 : first_tap + (window.taps - 1) * stride;
  }
};

}  // namespace

Status AddConv(Builder& builder, const Operation& operation) {
  const ImageShape& shape = operation.output_shape;
  int residual = kNoBuffer;
  int32_t residual_channels = 0;
  if (operation.second != kNoTensor) {
    const ImageShape stored = ImageShape::Of(builder.tensor(operation.second).shape);
    LISSOM_ASSIGN(residual, builder.PaddedInput(operation.second, stored));
    residual_channels = stored.channels;
  }
  LISSOM_ASSIGN(const std::optional<int32_t> non_zero, CountIfSparse(builder, operation));
  LISSOM_ASSIGN(Layer layer, non_zero
                                 ? SparseConvLayer(builder, operation, *non_zero, residual_channels)
                                 : DenseConvLayer(builder, operation, residual_channels));
  if (residual != kNoBuffer) layer.inputs[1] = residual;
  return builder.Finish(operation, builder.Padded(shape.channels), std::move(layer));
}

Status AddTransposeConv(Builder& builder, const Operation& operation) {
  const auto& [y, x] = operation.window;
  const int32_t x_phases = std::min(x.stride, x.input);
  LISSOM_ASSIGN(Layer layer, LayerWithInputs(builder, operation));
  std::vector<DenseConv> phases;
  for (int32_t y_index = 0; y_index < std::min(y.stride, y.input); ++y_index) {
    for (int32_t x_index = 0; x_index < x_phases; ++x_index) {
      const Phase y_phase(y, y_index);
      const Phase x_phase(x, x_index);
      Operation part = operation;
      part.window = {y_phase.window, x_phase.window};
      passes::FilterLayout& layout = part.filter_layout;
      layout.first = y_phase.last_tap * layout.y_step + x_phase.last_tap * layout.x_step;
      layout.y_step *= y_phase.window.taps > 1 ? -y.stride : 0;
      layout.x_step *= x_phase.window.taps > 1 ? -x.stride : 0;
      LISSOM_ASSIGN(DenseConv conv,
                    DenseConv::Make(builder, part, builder.buffer(layer.inputs[0]), 0, 1));
      layer.scratch_bytes = std::max(layer.scratch_bytes, conv.scratch_bytes());
      layer.weight_bytes += conv.weight_bytes();
      phases.push_back(std::move(conv));
    }
  }

  const size_t element_bytes = BytesPerElement(builder.tensor(operation.output).type);
  layer.run = [=, phases = std::move(phases), window = operation.window](const Job& job) {
    Job part = job;
    part.output.ring_rows = 1;
    part.output.stride *= x_phases > 1 ? window.x.stride : 1;
    for (int32_t row = job.rows.begin; row < job.rows.end; ++row) {
      part.rows = {row / window.y.stride, row / window.y.stride + 1};
      part.output.first_row = part.rows.begin;
      for (int32_t phase = 0; phase < x_phases; ++phase) {
        part.output.data =
            job.output.Row<std::byte>(row) + phase * element_bytes * job.output.stride;
        phases[row % window.y.stride * x_phases + phase].Run(part);
      }
    }
  };
  layer.input_rows = [axis = y](IndexRange rows) {
    const int32_t begin =
        DivideRoundingUp(std::max(rows.begin + axis.padding - axis.taps + 1, 0), axis.stride);
    const int32_t end = (rows.end - 1 + axis.padding) / axis.stride + 1;
    return IndexRange{std::min(begin, axis.output), std::min(end, axis.output)};
  };
  layer.work = ConvWork(operation, operation.input_shape);
  return builder.Finish(operation, builder.Padded(operation.output_shape.channels),
                        std::move(layer));
}

}  // namespace lissom::cpu
