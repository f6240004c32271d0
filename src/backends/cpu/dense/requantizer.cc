#include "backends/cpu/layers/requantizer.h"

namespace lissom::cpu {
namespace {

ByteReading ReadingOf(DataType type, int32_t zero_point) {
  return type == DataType::kInt8 ? ByteReading{0x80, zero_point + 128} : ByteReading{0, zero_point};
}

ops::LayerKind KindOf(BuiltinOp code) {
  if (code == BuiltinOp::kDepthwiseConv2d) return ops::LayerKind::kDepthwise;
  return code == BuiltinOp::kFullyConnected ? ops::LayerKind::kMatrixProduct
                                            : ops::LayerKind::kConvolution;
}

}  // namespace

Result<Requantizer> Requantizer::Make(Builder& builder, const Operation& operation) {
  const Tensor& input = builder.tensor(operation.input);
  const Tensor& filter = builder.tensor(operation.filter);
  std::vector<ops::Multiplier> storage(filter.quantization.scale_count);
  LISSOM_ASSIGN(const ops::LayerQuantization layer,
                ops::MakeLayerQuantization(KindOf(builder.graph().node(operation.node).op->code),
                                           input, filter, builder.tensor(operation.output),
                                           operation.activation, storage));
  const int32_t channels = operation.output_shape.channels;
  const size_t padded = RoundUp(channels, builder.vectors().lanes);
  LISSOM_ASSIGN(const auto table, builder.Allocate<int32_t>(4 * padded));
  int32_t* const bias = table.data();
  int32_t* const significands = bias + padded;
  int32_t* const left_shifts = significands + padded;
  int32_t* const right_shifts = left_shifts + padded;
  bool shifts_left = false;
  for (int32_t channel = 0; channel < channels; ++channel) {
    const ops::Multiplier& multiplier = layer.multiplier(channel);
    significands[channel] = multiplier.significand;
    left_shifts[channel] = std::max(multiplier.shift, 0);
    right_shifts[channel] = std::max(-multiplier.shift, 0);
    shifts_left |= multiplier.shift > 0;
  }
  if (operation.bias != kNoTensor) {
    LISSOM_ASSIGN(const Tensor* stored, builder.Constant(operation.bias));
    std::copy_n(stored->as<int32_t>(), channels, bias);
  }
  return Requantizer{.input = ReadingOf(input.type, layer.input_zero_point),
                     .weights = ReadingOf(filter.type, layer.weight_zero_point),
                     .args = {.bias = bias,
                              .significands = significands,
                              .left_shifts = shifts_left ? left_shifts : nullptr,
                              .right_shifts = right_shifts,
                              .zero_point = layer.output_zero_point,
                              .clamp = layer.clamp}};
}

}  // namespace lissom::cpu
