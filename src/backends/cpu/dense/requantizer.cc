#include "backends/cpu/dense/requantizer.h"

namespace lissom::cpu {
namespace {

ops::LayerKind KindOf(BuiltinOp code) {
  if (code == BuiltinOp::kDepthwiseConv2d) return ops::LayerKind::kDepthwise;
  return code == BuiltinOp::kFullyConnected || code == BuiltinOp::kBatchMatmul
             ? ops::LayerKind::kMatrixProduct
             : ops::LayerKind::kConvolution;
}

}  // namespace

Result<ops::LayerQuantization> LayerQuantizationOf(const Builder& builder,
                                                   const Operation& operation,
                                                   std::vector<ops::Multiplier>& storage) {
  const Tensor& filter = builder.tensor(operation.filter);
  storage.resize(filter.quantization.scale_count);
  return ops::MakeLayerQuantization(
      KindOf(builder.graph().node(operation.node).op->code), builder.tensor(operation.input),
      filter, builder.tensor(operation.output), operation.activation, storage);
}

Result<Requantizer> Requantizer::Make(Builder& builder, const Operation& operation) {
  std::vector<ops::Multiplier> storage;
  LISSOM_ASSIGN(const ops::LayerQuantization layer,
                LayerQuantizationOf(builder, operation, storage));
  return Make(builder, operation, layer,
              builder.StoredType(operation.output) == DataType::kFloat32);
}

Result<Requantizer> Requantizer::Make(Builder& builder, const Operation& operation,
                                      const ops::LayerQuantization& layer, bool writes_floats) {
  const Tensor& input = builder.tensor(operation.input);
  const Tensor& filter = builder.tensor(operation.filter);
  const int32_t channels = operation.output_shape.channels;
  const size_t padded = RoundUp(channels, builder.vectors().lanes);
  LISSOM_ASSIGN(const auto table, builder.Allocate<int32_t>(4 * padded));
  int32_t* const bias = table.data();
  int32_t* const significands = bias + padded;
  int32_t* const left_shifts = significands + padded;
  int32_t* const right_shifts = left_shifts + padded;
  std::fill_n(right_shifts, padded, 1);
  bool shifts_left = false;
  bool is_rectified = layer.clamp.min >= layer.output_zero_point;
  for (int32_t channel = 0; channel < channels; ++channel) {
    const ops::Multiplier& multiplier = layer.multiplier(channel);
    significands[channel] = multiplier.significand;
    left_shifts[channel] = std::max(multiplier.shift, 0);
    if (multiplier.significand != 0) right_shifts[channel] = std::max(-multiplier.shift, 0);
    shifts_left |= multiplier.shift > 0;
    is_rectified &= multiplier.shift < 0 || multiplier.significand == 0;
  }
  if (operation.bias != kNoTensor) {
    LISSOM_ASSIGN(const Tensor* stored, builder.Constant(operation.bias));
    std::copy_n(stored->as<int32_t>(), channels, bias);
  }
  const int32_t removed = writes_floats ? layer.output_zero_point : 0;
  return Requantizer{.input = ByteReading::Of(input.type, layer.input_zero_point),
                     .weights = ByteReading::Of(filter.type, layer.weight_zero_point),
                     .args = {.bias = bias,
                              .significands = significands,
                              .left_shifts = shifts_left ? left_shifts : nullptr,
                              .right_shifts = right_shifts,
                              .is_rectified = is_rectified,
                              .zero_point = layer.output_zero_point - removed,
                              .clamp = {layer.clamp.min - removed, layer.clamp.max - removed},
                              .writes_floats = writes_floats}};
}

}  // namespace lissom::cpu
