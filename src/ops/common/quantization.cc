#include "ops/common/quantization.h"

#include "lissom/format/options.h"

namespace lissom::ops {

Multiplier MakeMultiplier(double real) {
  constexpr int64_t kOne = int64_t{1} << 31;
  if (!(std::abs(real) > 0)) return {};
  int shift = 0;
  const double limited = std::clamp<double>(real, -(kOne - 1), kOne - 1);
  int64_t significand = std::llround(std::frexp(limited, &shift) * kOne);
  if (significand == kOne) {
    significand /= 2;
    ++shift;
  }
  if (shift < -31) return {};
  return {static_cast<int32_t>(significand), shift};
}

Clamp<int32_t> TypeRange(DataType type) {
  switch (type) {
    case DataType::kInt2:
      return {-2, 1};
    case DataType::kInt4:
      return {-8, 7};
    case DataType::kUInt4:
      return {0, 15};
    case DataType::kInt8:
      return {INT8_MIN, INT8_MAX};
    case DataType::kUInt8:
      return {0, UINT8_MAX};
    case DataType::kInt16:
      return {INT16_MIN, INT16_MAX};
    case DataType::kUInt16:
      return {0, UINT16_MAX};
    default:
      return {INT32_MIN, INT32_MAX};
  }
}

Status CheckChannelQuantization(const Tensor& tensor, int axis) {
  const Quantization& quantization = tensor.quantization;
  LISSOM_ENSURE(quantization.scale_count > 0, "{} tensor {} has no scale", tensor.type,
                tensor.shape);
  LISSOM_ENSURE(!quantization.per_channel() || (quantization.axis == axis && axis < tensor.rank() &&
                                                tensor.shape[axis] == quantization.scale_count),
                "tensor {} cannot have {} scales along axis {}", tensor.shape,
                quantization.scale_count, quantization.axis);
  const Clamp<int32_t> range = TypeRange(tensor.type);
  for (int32_t channel = 0; channel < quantization.scale_count; ++channel) {
    const float scale = quantization.scale(channel);
    const int32_t zero_point = quantization.zero_point(channel);
    LISSOM_ENSURE(scale >= 0 && std::isfinite(scale), "scale {} is not valid", scale);
    LISSOM_ENSURE(range(zero_point) == zero_point, "zero point {} is out of range for {}",
                  zero_point, tensor.type);
  }
  return OkStatus();
}

Result<Affine> AffineOf(const Tensor& tensor) {
  LISSOM_TRY(CheckChannelQuantization(tensor, kMaxRank));
  const Affine affine{tensor.quantization.scale(), tensor.quantization.zero_point()};
  LISSOM_ENSURE(affine.scale > 0, "scale {} is not valid", affine.scale);
  return affine;
}

Status CheckFixedQuantization(const Tensor& output, Affine expected) {
  LISSOM_ASSIGN(const Affine actual, AffineOf(output));
  LISSOM_ENSURE(std::abs(actual.scale / expected.scale - 1) < 0.01F &&
                    actual.zero_point == expected.zero_point,
                "the output must have scale {} and zero point {}", expected.scale,
                expected.zero_point);
  return OkStatus();
}

Result<Clamp<int32_t>> QuantizedClamp(schema::FusedActivation activation, const Tensor& output) {
  const Clamp<int32_t> range = TypeRange(output.type);
  if (activation == schema::FusedActivation::NONE) return range;
  LISSOM_ASSIGN(const Clamp<float> real, FloatClamp(activation));
  LISSOM_ASSIGN(const Affine affine, AffineOf(output));
  const auto bound = [&](float value, int32_t otherwise) {
    return std::isinf(value) ? otherwise : range(affine.Quantize<int32_t>(value));
  };
  return Clamp<int32_t>{bound(real.min, range.min), bound(real.max, range.max)};
}

Multiplier LayerMultiplier(float input_scale, float weight_scale, float output_scale) {
  return MakeMultiplier(double{input_scale} * weight_scale / output_scale);
}

Result<LayerQuantization> MakeLayerQuantization(LayerKind kind, const Tensor& input,
                                                const Tensor& weights, const Tensor& output,
                                                schema::FusedActivation activation,
                                                std::span<Multiplier> storage) {
  LISSOM_ASSIGN(const Affine in, AffineOf(input));
  LISSOM_ASSIGN(const Affine out, AffineOf(output));
  LISSOM_TRY(CheckChannelQuantization(weights, kind == LayerKind::kDepthwise ? 3 : 0));
  LISSOM_ASSIGN(const Clamp<int32_t> clamp, QuantizedClamp(activation, output));
  const Quantization& stored = weights.quantization;
  const auto multipliers = storage.first(std::min<size_t>(storage.size(), stored.scale_count));

  for (int32_t channel = 0; channel < std::ssize(multipliers); ++channel) {
    multipliers[channel] = LayerMultiplier(in.scale, stored.scale(channel), out.scale);
  }
  // Signed convolutions and per-channel weights are symmetric, whatever the file says.
  const bool has_offset = !stored.per_channel() &&
                          (kind == LayerKind::kMatrixProduct || input.type == DataType::kUInt8);
  return LayerQuantization{.input_zero_point = in.zero_point,
                           .weight_zero_point = has_offset ? stored.zero_point() : 0,
                           .output_zero_point = out.zero_point,
                           .clamp = clamp,
                           .multipliers = multipliers};
}

}  // namespace lissom::ops
