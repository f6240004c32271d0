// The one integer rounding rule: TFLite Micro's fixed-point requantisation.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "lissom/base/tensor.h"
#include "ops/common/activation.h"

namespace lissom::ops {

// The nearest value that a T can hold.
template <typename T, std::signed_integral Wide>
constexpr T Saturate(Wide value) {
  return static_cast<T>(
      std::clamp<Wide>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

// Truncates to the nearest value that a T can hold. NaN gives the lowest.
template <std::integral T, std::floating_point Real>
constexpr T SaturateReal(Real value) {
  constexpr T kLowest = std::numeric_limits<T>::min();
  constexpr T kHighest = std::numeric_limits<T>::max();
  if (!(value > static_cast<Real>(kLowest))) return kLowest;
  return value >= static_cast<Real>(kHighest) ? kHighest : static_cast<T>(value);
}

constexpr int32_t WrappingAdd(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
}

// a * b / 2^31 with ties rounded up: Arm's SQRDMULH.
constexpr int32_t DoublingHighMultiply(int32_t a, int32_t b) {
  return Saturate<int32_t>((int64_t{a} * b + (int64_t{1} << 30)) >> 31);
}

// value / 2^shift with ties rounded away from zero, for a shift of 0 to 31.
constexpr int32_t RoundingShiftRight(int32_t value, int shift) {
  const auto mask = static_cast<int32_t>((uint32_t{1} << shift) - 1);
  const int32_t half = (mask >> 1) + (value < 0 ? 1 : 0);
  return (value >> shift) + ((value & mask) > half ? 1 : 0);
}

// The real number significand * 2^(shift - 31), with a shift of -31 to 31.
struct Multiplier {
  int32_t significand = 0;
  int32_t shift = 0;
  LISSOM_FIELDS(significand, shift)

  // value * multiplier, rounded twice. A left shift that overflows wraps.
  constexpr int32_t Apply(int32_t value) const {
    const auto raised =
        static_cast<int32_t>(static_cast<uint32_t>(value) << std::max<int32_t>(shift, 0));
    return RoundingShiftRight(DoublingHighMultiply(raised, significand),
                              std::max<int32_t>(-shift, 0));
  }

  // The form for 48-bit sums of 16-bit activations: a 16-bit significand, rounded once.
  constexpr int32_t ApplyWide(int64_t value) const {
    const int64_t reduced = std::min<int64_t>((int64_t{significand} + 0x8000) >> 16, 0x7FFF);
    const int32_t right = std::max<int32_t>(15 - shift, 1);
    const uint64_t product = static_cast<uint64_t>(value) * static_cast<uint64_t>(reduced);
    return static_cast<int32_t>(static_cast<int64_t>(product + (uint64_t{1} << (right - 1))) >>
                                right);
  }
};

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

// Checks the three tensors' quantisation and derives the layer's. The result points into
// `storage`, which needs room for weights.quantization.scale_count multipliers.
Result<LayerQuantization> MakeLayerQuantization(LayerKind kind, const Tensor& input,
                                                const Tensor& weights, const Tensor& output,
                                                schema::FusedActivation activation,
                                                std::span<Multiplier> storage);

}  // namespace lissom::ops
