// Conversions of single values: QUANTIZE, DEQUANTIZE, functions of 8-bit values, and the layers
// around float kernels that let them serve quantised ops.

#include <numeric>

#include "backends/cpu/layers/layers.h"

namespace lissom::cpu {
namespace {

// Calls `convert(job, from, to, count)` on whole runs of rows, padding included.
template <typename From, typename To, typename Convert>
Layer FlatLayer(const Builder& builder, int input, Convert convert) {
  Layer layer;
  layer.inputs[0] = input;
  layer.work = ElementCount(builder.buffer(input).shape) * kWorkPerElement;
  layer.run = [convert](const Job& job) {
    ForEachContiguousRun(job, [&](IndexRange rows) {
      convert(job, job.input.Row<From>(rows.begin), job.output.Row<To>(rows.begin),
              job.input.row_bytes / sizeof(From) * rows.size());
    });
  };
  return layer;
}

Layer WidenLayer(const Builder& builder, int input, ByteReading reading, float scale) {
  return FlatLayer<uint8_t, float>(builder, input,
                                   [=, widen = SelectQuantizedKernels().to_float](
                                       const Job&, const uint8_t* from, float* to, size_t count) {
                                     widen(from, reading, scale, to, count);
                                   });
}

}  // namespace

int AddFloatHelper(Builder& builder, const Operation& operation, const ImageShape& shape,
                   Layer layer) {
  layer.node = operation.node;
  layer.feeds_next = true;
  layer.output =
      builder.NewBuffer(DataType::kFloat32, shape, builder.buffer(layer.inputs[0]).stride);
  const int output = layer.output;
  builder.Add(std::move(layer));
  return output;
}

int AddWidening(Builder& builder, const Operation& operation, int input, ByteReading reading) {
  return AddFloatHelper(builder, operation, operation.input_shape,
                        WidenLayer(builder, input, reading, 1));
}

Layer QuantizeLayer(const Builder& builder, int input, const QuantizeArgs& args) {
  return FlatLayer<float, uint8_t>(builder, input,
                                   [args, quantize = SelectQuantizedKernels().quantize_to_bytes](
                                       const Job&, const float* from, uint8_t* to, size_t count) {
                                     quantize(from, args, to, count);
                                   });
}

int AddRangeFit(Builder& builder, const Operation& operation, int input) {
  const ImageShape& shape = operation.input_shape;
  constexpr int32_t kWords = sizeof(ops::RangeFit) / sizeof(float);
  Layer layer = {.node = operation.node};
  layer.inputs[0] = input;
  layer.output = builder.NewBuffer(DataType::kFloat32, {shape.images, 1, 1, kWords}, kWords);
  layer.work = ElementCount(shape);
  layer.input_rows = [height = shape.height](IndexRange) { return IndexRange{0, height}; };
  layer.run = [shape, range_of = SelectChannelKernels().range,
               asymmetric = operation.asymmetric_inputs](const Job& job) {
    ops::Clamp<float> range = {0, 0};
    for (int32_t y = 0; y < shape.height; ++y) {
      const auto row =
          range_of({job.input.Row<float>(y), job.input.stride, shape.width, shape.channels});
      range = {std::min(range.min, row.min), std::max(range.max, row.max)};
    }
    std::construct_at(job.output.Row<ops::RangeFit>(0),
                      ops::FitRange(range.min, range.max, asymmetric));
  };
  const int output = layer.output;
  builder.Add(std::move(layer));
  return output;
}

int AddRoundingToFit(Builder& builder, const Operation& operation, int input) {
  Layer layer =
      FlatLayer<float, float>(builder, input,
                              [quantize = SelectQuantizedKernels().quantize_to_floats](
                                  const Job& job, const float* from, float* to, size_t count) {
                                quantize(from, QuantizeArgsOf(ImageFit(job)), to, count);
                              });
  layer.inputs[1] = AddRangeFit(builder, operation, input);
  return AddFloatHelper(builder, operation, operation.input_shape, std::move(layer));
}

Status AddByteTable(Builder& builder, const Operation& operation) {
  std::array<uint8_t, kByteValues> every_value;
  std::iota(every_value.begin(), every_value.end(), 0);
  LISSOM_ASSIGN(const auto table, builder.Allocate<uint8_t>(kByteValues));
  LISSOM_TRY(builder.Evaluate(operation, every_value, table));
  LISSOM_ASSIGN(const int input, builder.Input(operation.input, operation.input_shape));
  const auto convert = [look_up = SelectQuantizedKernels().look_up, table = table.data()](
                           const Job&, const uint8_t* from, uint8_t* to, size_t count) {
    look_up(from, table, to, count);
  };
  return builder.Finish(operation, builder.buffer(input).stride,
                        FlatLayer<uint8_t, uint8_t>(builder, input, convert));
}

Status AddConvert(Builder& builder, const Operation& operation) {
  LISSOM_ASSIGN(const int input, builder.Input(operation.input, operation.input_shape));
  const int32_t stride = builder.buffer(input).stride;
  const Tensor& from = builder.tensor(operation.input);
  if (from.type != DataType::kFloat32) {
    const ByteReading reading = ByteReading::Of(from.type, from.quantization.zero_point());
    return builder.Finish(operation, stride,
                          WidenLayer(builder, input, reading, from.quantization.scale()));
  }
  const Tensor& to = builder.tensor(operation.output);
  const int32_t zero_point = to.quantization.zero_point();
  const ops::Clamp<int32_t> range = ops::TypeRange(to.type);
  const QuantizeArgs args = {.factor = to.quantization.scale(),
                             .divides = true,
                             .clamp = {static_cast<float>(range.min - zero_point),
                                       static_cast<float>(range.max - zero_point)},
                             .after = zero_point};
  return builder.Finish(operation, stride, QuantizeLayer(builder, input, args));
}

}  // namespace lissom::cpu
