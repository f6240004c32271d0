#include "ops/network/layer.h"

#include "ops/network/stored_values.h"

namespace lissom::ops {
namespace {

bool IsPacked(DataType type) { return type == DataType::kInt4 || type == DataType::kInt2; }

LayerTypes TypesOf(const LayerSpec& spec, const Tensor& output) {
  // The first dynamic-range models labelled their signed weights uint8.
  const bool is_mislabelled =
      spec.input.type == DataType::kFloat32 && spec.weights.type == DataType::kUInt8;
  const bool is_int8 = is_mislabelled || IsPacked(spec.weights.type);
  return {spec.input.type, is_int8 ? DataType::kInt8 : spec.weights.type, output.type};
}

Result<LayerQuantization> QuantizationOf(PrepareContext& context, const LayerSpec& spec) {
  const Tensor& output = context.output(0);
  if (output.type == DataType::kInt32) return LayerQuantization{};
  LISSOM_ASSIGN(const auto multipliers,
                context.AllocateArray<Multiplier>(spec.weights.quantization.scale_count));
  LISSOM_ASSIGN(const LayerQuantization quantization,
                MakeLayerQuantization(spec.kind, spec.input, spec.weights, output, spec.activation,
                                      multipliers));
  LISSOM_ENSURE(spec.input.type != DataType::kInt16 ||
                    (quantization.input_zero_point == 0 && quantization.weight_zero_point == 0),
                "int16 input and its weights must have zero point 0");
  return quantization;
}

}  // namespace

Status CheckBias(const Tensor& bias, DataType input, int32_t channels) {
  const bool fits = input == DataType::kFloat32
                        ? bias.type == DataType::kFloat32
                        : bias.type == DataType::kInt32 ||
                              (bias.type == DataType::kInt64 && input == DataType::kInt16);
  LISSOM_ENSURE(fits, "{} bias does not suit {} input", bias.type, input);
  LISSOM_ENSURE(bias.elements() == channels, "bias {} does not fit {} output channels", bias.shape,
                channels);
  return OkStatus();
}

LayerItems ImagesOf(const Tensor& input, Tensor& output) {
  return {input.shape[0], input.data, input.shape.Product(1, input.rank()), output.data,
          output.shape.Product(1, output.rank())};
}

Result<Layer> PrepareLayer(PrepareContext& context, const LayerSpec& spec,
                           std::span<const LayerTypes> supported) {
  Layer layer{.types = TypesOf(spec, context.output(0)),
              .asymmetric_inputs = spec.asymmetric_inputs};
  if (std::ranges::find(supported, layer.types) == supported.end()) {
    return Unsupported("{} input with {} weights and {} output is not supported", spec.input.type,
                       spec.weights.type, layer.types.output);
  }
  const int channel_axis = spec.kind == LayerKind::kDepthwise ? 3 : 0;
  if (spec.bias != nullptr) {
    LISSOM_TRY(CheckBias(*spec.bias, spec.input.type, spec.weights.shape[channel_axis]));
  }
  if (IsPacked(spec.weights.type)) {
    LISSOM_ASSIGN(layer.unpacked_weights, context.ReserveScratch<int8_t>(spec.weights.elements()));
  }
  if (layer.types.output != DataType::kFloat32) {
    LISSOM_ASSIGN(layer.quantization, QuantizationOf(context, spec));
    return layer;
  }
  LISSOM_ASSIGN(layer.clamp, FloatClamp(spec.activation));
  if (layer.types.weights == DataType::kInt8) {
    LISSOM_TRY(CheckChannelQuantization(spec.weights, channel_axis));
    LISSOM_ASSIGN(layer.quantized_input, context.ReserveScratch<int8_t>(spec.item_inputs));
  }
  return layer;
}

const void* WholeWeights(const Layer& layer, const Tensor& weights, RunContext& context) {
  if (!IsPacked(weights.type)) return weights.data;
  auto* unpacked = context.scratch<int8_t>(layer.unpacked_weights);
  UnpackToInt8(weights, unpacked);
  return unpacked;
}

IntegerBias IntegerBiasOf(const Tensor* bias) {
  if (bias == nullptr) return {};
  if (bias->type == DataType::kInt64) return {.wide = bias->as<int64_t>()};
  return {.narrow = bias->as<int32_t>()};
}

}  // namespace lissom::ops
