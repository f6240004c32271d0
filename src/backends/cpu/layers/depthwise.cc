// Depthwise convolution. The 8-bit forms run on the float kernel too, which sums them exactly.

#include "backends/cpu/dense/requantizer.h"
#include "backends/cpu/layers/layers.h"

namespace lissom::cpu {
namespace {

// `weight(index, channel)` reads the filter; `bias` may be null.
template <typename ReadWeight>
Result<Layer> WindowLayer(Builder& builder, const Operation& operation, ReadWeight weight,
                          const float* bias, bool clamps) {
  const int32_t channels = operation.output_shape.channels;
  const int32_t padded = builder.Padded(channels);
  const int32_t lanes = LanesFor(builder.vectors(), padded);
  const size_t taps = size_t{1} * operation.window.y.taps * operation.window.x.taps;
  LISSOM_ASSIGN(const auto packed, builder.Allocate<float>(padded * (taps + 1)));
  for (int32_t first = 0; first < channels; first += lanes) {
    float* to = &packed[first * (taps + 1)];
    const int32_t count = std::min(lanes, channels - first);
    if (bias != nullptr) std::copy_n(bias + first, count, to);
    for (size_t tap = 0; tap < taps; ++tap) {
      to += lanes;
      for (int32_t lane = 0; lane < count; ++lane)
        to[lane] = weight(tap * channels + first + lane, first + lane);
    }
  }

  const WindowArgs args = {operation.window, padded, packed.data(), clamps, operation.clamp};
  Layer layer;
  layer.run = [args, kernel = SelectDepthwiseKernel(args)](const Job& job) { kernel(args, job); };
  layer.input_rows = [y = args.window.y](IndexRange rows) { return WindowRows(y, rows); };
  layer.weight_bytes = packed.size_bytes();
  layer.work =
      ElementCount(operation.output_shape) * (static_cast<int64_t>(taps) + kWorkPerElement);
  layer.feeds_next = true;
  return layer;
}

Status AddFloat(Builder& builder, const Operation& operation, int input) {
  LISSOM_ASSIGN(const Tensor* filter, builder.Constant(operation.filter));
  const float* bias = nullptr;
  if (operation.bias != kNoTensor) {
    LISSOM_ASSIGN(const Tensor* stored, builder.Constant(operation.bias));
    bias = stored->as<float>();
  }
  const bool is_dynamic_range = filter->type != DataType::kFloat32;
  const auto weight = [&](size_t index, int32_t channel) {
    if (!is_dynamic_range) return filter->as<float>()[index];
    return filter->quantization.scale(channel) * static_cast<float>(filter->as<int8_t>()[index]);
  };
  LISSOM_ASSIGN(Layer layer, WindowLayer(builder, operation, weight, bias, operation.clamps()));
  if (is_dynamic_range) input = AddRoundingToFit(builder, operation, input);
  layer.inputs[0] = input;
  return builder.Finish(operation, builder.buffer(input).stride, std::move(layer));
}

Status AddQuantized(Builder& builder, const Operation& operation, int input) {
  LISSOM_ASSIGN(const Requantizer requantizer, Requantizer::Make(builder, operation));
  const int32_t stride = builder.buffer(input).stride;
  LISSOM_ASSIGN(const Tensor* filter, builder.Constant(operation.filter));
  const auto weight = [&](size_t index, int32_t /*channel*/) {
    return static_cast<float>(requantizer.weights(filter->as<uint8_t>()[index]));
  };
  LISSOM_ASSIGN(Layer window, WindowLayer(builder, operation, weight, nullptr, false));
  const bool is_widened = builder.buffer(input).type == DataType::kFloat32;
  window.inputs[0] = is_widened ? input : AddWidening(builder, operation, input, requantizer.input);

  Layer narrow = {.feeds_next = true};
  narrow.inputs[0] = AddFloatHelper(builder, operation, operation.output_shape, std::move(window));
  narrow.work = ElementCount(operation.output_shape) * 3 * kWorkPerElement;
  narrow.run = [requantize = SelectQuantizedKernels().requantize_floats, common = requantizer.args,
                stride, width = operation.output_shape.width](const Job& job) {
    ForEachContiguousRun(job, [&](IndexRange rows) {
      RequantizeArgs args = common;
      args.sums = job.input.Row<float>(rows.begin);
      args.output = job.output.Row<uint8_t>(rows.begin);
      args.sum_stride = args.output_stride = args.channels = stride;
      args.pixels = width * rows.size();
      requantize(args);
    });
  };

  return builder.Finish(operation, stride, std::move(narrow));
}

}  // namespace

Status AddDepthwise(Builder& builder, const Operation& operation) {
  LISSOM_ASSIGN(const int input, builder.PaddedInput(operation.input, operation.input_shape));
  return builder.tensor(operation.input).type == DataType::kFloat32
             ? AddFloat(builder, operation, input)
             : AddQuantized(builder, operation, input);
}

}  // namespace lissom::cpu
