// From the scales and zero points of tensors to the integers that kernels compute with.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "lissom/base/tensor.h"
#include "ops/common/activation.h"
#include "ops/common/multiplier.h"

namespace lissom::ops {

// Any value is safe: NaN and magnitudes below 2^-32 give zero, and those past 2^31 saturate.
Multiplier MakeMultiplier(double real);

// real = scale * (stored - zero_point), with a positive, finite scale.
struct Affine {
  float scale = 1;
  int32_t zero_point = 0;
  LISSOM_FIELDS(scale, zero_point)

  // For values of at most 16 bits.
  float Dequantize(int32_t stored) const { return scale * static_cast<float>(stored - zero_point); }
  // Rounds ties away from zero, and saturates.
  template <typename T>
  T Quantize(float real) const {
    return Saturate<T>(int64_t{SaturateReal<int32_t>(std::round(real / scale))} + zero_point);
  }
  bool operator==(const Affine&) const = default;
};

// The values that an integer type of at most 32 bits can hold; int32's for any other type.
Clamp<int32_t> TypeRange(DataType type);

// Fails unless the tensor has one positive, finite scale and a zero point within TypeRange.
Result<Affine> AffineOf(const Tensor& tensor);

// For an op that computes in one fixed quantisation: fails if `output` declares another.
Status CheckFixedQuantization(const Tensor& output, Affine expected);

// Fails unless the tensor has finite scales that are not negative, and zero points within
// TypeRange, either one in all or one for each index along `axis`.
Status CheckChannelQuantization(const Tensor& tensor, int axis);

// A fused activation as bounds on the stored values of `output`, within its type's range.
Result<Clamp<int32_t>> QuantizedClamp(schema::FusedActivation activation, const Tensor& output);

// How a quantised convolution or matrix product turns its sums into outputs:
//   sum = bias[c] + total of (input - input_zero_point) * (weight - weight_zero_point)
//   output = clamp(multiplier(c).Apply(sum) + output_zero_point)
// A 64-bit sum takes ApplyWide instead.
struct LayerQuantization {
  int32_t input_zero_point = 0;
  int32_t weight_zero_point = 0;
  int32_t output_zero_point = 0;
  Clamp<int32_t> clamp = {};
  std::span<const Multiplier> multipliers;  // One in all, or one for each output channel.
  LISSOM_FIELDS(input_zero_point, weight_zero_point, output_zero_point, clamp, multipliers)

  const Multiplier& multiplier(int32_t channel) const {
    return multipliers[multipliers.size() > 1 ? static_cast<size_t>(channel) : 0];
  }
  int32_t Finish(int32_t sum, int32_t channel) const {
    return clamp(WrappingAdd(multiplier(channel).Apply(sum), output_zero_point));
  }
  int32_t FinishWide(int64_t sum, int32_t channel) const {
    return clamp(WrappingAdd(multiplier(channel).ApplyWide(sum), output_zero_point));
  }
};

// Where a layer's weights keep their output channels, and how its scales are multiplied.
enum class LayerKind : uint8_t {
  kConvolution,    // Axis 0. TRANSPOSE_CONV too.
  kDepthwise,      // Axis 3.
  kMatrixProduct,  // Axis 0. FULLY_CONNECTED and BATCH_MATMUL.
};

// The multiplier of a layer's output channel.
Multiplier LayerMultiplier(float input_scale, float weight_scale, float output_scale);

// Checks the three tensors' quantisation and derives the layer's. The result points into
// `storage`, which needs room for weights.quantization.scale_count multipliers, or is empty if
// they are not wanted.
Result<LayerQuantization> MakeLayerQuantization(LayerKind kind, const Tensor& input,
                                                const Tensor& weights, const Tensor& output,
                                                schema::FusedActivation activation,
                                                std::span<Multiplier> storage);

}  // namespace lissom::ops
