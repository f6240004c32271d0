// How each type of convolution or matrix product multiplies, and turns a sum into an output.
// Kernels are templates over one of these, so a program links only the types that it uses.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "ops/common/activation.h"
#include "ops/common/quantization.h"
#include "ops/common/window.h"
#include "ops/int8/dots.h"
#include "ops/int8/dsp.h"

namespace lissom::ops {

// The order of the additions is fixed, so every processor gives the same bits.
float DotProduct(const float* a, const float* b, int32_t count);

struct FloatArithmetic {
  using Input = float;
  using Weight = float;
  using Sum = float;
  using Output = float;

  const float* bias;  // May be null.
  Clamp<float> clamp;

  static Sum Multiply(Input input, Weight weight) { return input * weight; }
  // Adds to each of `rows` sums the product of `depth` inputs with a row of weights. The rows start
  // `step` apart.
  static void AddDots(const Input* inputs, const Weight* weights, int32_t step, int32_t depth,
                      int32_t rows, Sum* sums);
  Output Finish(Sum sum, int32_t channel) const {
    return clamp(bias != nullptr ? sum + bias[channel] : sum);
  }
};

// Products of values with their zero points removed. 16-bit inputs have no zero point and 64-bit
// sums; other sums are 32 bits wide, and unsigned so that they wrap.
template <typename InputType, typename WeightType>
struct IntegerProducts {
  using Input = InputType;
  using Weight = WeightType;
  static constexpr bool kIsWide = sizeof(Input) > 1;
  using Sum = std::conditional_t<kIsWide, int64_t, uint32_t>;
  static constexpr bool kIsTuned =
      LISSOM_DSP && std::is_same_v<Input, int8_t> && std::is_same_v<Weight, int8_t>;

  int32_t input_zero_point = 0;
  int32_t weight_zero_point = 0;

  Sum Multiply(Input input, Weight weight) const {
    return static_cast<Sum>(static_cast<int16_t>(input - input_zero_point) *
                            static_cast<int16_t>(weight - weight_zero_point));
  }
  Sum Dot(const Input* inputs, const Weight* weights, int32_t count) const {
    if constexpr (kIsTuned) {
      if (weight_zero_point == 0) return int8::Dot(inputs, input_zero_point, weights, count);
    }
    Sum sum = 0;
    for (int32_t i = 0; i < count; ++i) sum += Multiply(inputs[i], weights[i]);
    return sum;
  }
  void AddDots(const Input* inputs, const Weight* weights, int32_t step, int32_t depth,
               int32_t rows, Sum* __restrict sums) const {
    if constexpr (kIsTuned) {
      if (weight_zero_point == 0) {
        return int8::AddDots(inputs, input_zero_point, weights, step, depth, rows, sums);
      }
    }
    for (int32_t row = 0; row < rows; ++row) sums[row] += Dot(inputs, weights + row * step, depth);
  }
  // Calls `use(row, sum)` with the product of the inputs and each row of a matrix, in order.
  template <typename Use>
  void ForEachDot(const Input* inputs, const Weight* matrix, int32_t depth, int32_t rows,
                  Use use) const {
    constexpr int32_t kBlock = 16;
    for (int32_t first = 0, count = 0; first < rows; first += count) {
      count = std::min(kBlock, rows - first);
      Sum sums[kBlock] = {};
      AddDots(inputs, matrix + first * depth, depth, depth, count, sums);
      for (int32_t i = 0; i < count; ++i) use(first + i, sums[i]);
    }
  }
};

// At most one is set. Only 16-bit inputs take a 64-bit bias.
struct IntegerBias {
  const int32_t* narrow = nullptr;
  const int64_t* wide = nullptr;
};

// An int32 Output is the bare sum.
template <typename Input, typename Weight, typename OutputType = Input>
struct IntegerArithmetic : IntegerProducts<Input, Weight> {
  using Products = IntegerProducts<Input, Weight>;
  using Output = OutputType;

  IntegerArithmetic(const LayerQuantization& layer, IntegerBias biases)
      : Products{layer.input_zero_point, layer.weight_zero_point},
        quantization(layer),
        bias(biases) {}

  Output Finish(typename Products::Sum sum, int32_t channel) const {
    if constexpr (Products::kIsWide) {
      if (bias.narrow == nullptr) {
        const auto offset = static_cast<uint64_t>(bias.wide != nullptr ? bias.wide[channel] : 0);
        return static_cast<Output>(
            quantization.FinishWide(static_cast<int64_t>(sum + offset), channel));
      }
    }
    const int32_t total =
        WrappingAdd(static_cast<int32_t>(sum), bias.narrow != nullptr ? bias.narrow[channel] : 0);
    if constexpr (std::is_same_v<Output, int32_t>) return total;
    return static_cast<Output>(quantization.Finish(total, channel));
  }

  LayerQuantization quantization;
  IntegerBias bias;
};

// Float inputs and outputs with int8 weights. The inputs are quantised first, by QuantizeToFit.
struct DynamicRangeArithmetic : IntegerProducts<int8_t, int8_t> {
  using Output = float;

  DynamicRangeArithmetic(Affine input, const Quantization& weights, const FloatArithmetic& finish)
      : IntegerProducts{input.zero_point, 0},
        input_scale(input.scale),
        weight_scales(weights),
        real(finish) {}

  Output Finish(Sum sum, int32_t channel) const {
    const float scale = input_scale * weight_scales.scale(channel);
    return real.Finish(static_cast<float>(static_cast<int32_t>(sum)) * scale, channel);
  }

  float input_scale;
  Quantization weight_scales;
  FloatArithmetic real;
};

// Computes `channels` of one pixel, a block at a time. `add_terms(first, count, sums)` adds to the
// zeroed sums of `count` channels from `first` on.
template <typename Arithmetic, typename AddTerms>
void ComputeChannels(const Arithmetic& arithmetic, IndexRange channels,
                     typename Arithmetic::Output* output, AddTerms add_terms) {
  constexpr int32_t kBlock = 16;
  for (int32_t first = channels.begin, count = 0; first < channels.end; first += count) {
    count = std::min(kBlock, channels.end - first);
    typename Arithmetic::Sum sums[kBlock] = {};
    add_terms(first, count, sums);
    for (int32_t i = 0; i < count; ++i) *output++ = arithmetic.Finish(sums[i], first + i);
  }
}

// An int8 quantisation that just covers a range: stored = round(zero_point + real * inverse).
struct RangeFit {
  Affine affine;
  float inverse = 1;
};
// For lowest <= 0 <= highest.
RangeFit FitRange(float lowest, float highest, bool asymmetric);

inline bool HasOneScale(const Quantization& weights) {
  return std::all_of(weights.scales, weights.scales + weights.scale_count,
                     [&](float scale) { return scale == weights.scale(); });
}

// Quantises `values` with a scale that just covers them and zero. Without `asymmetric` the zero
// point is 0.
Affine QuantizeToFit(const float* values, int32_t count, bool asymmetric, int8_t* stored);

}  // namespace lissom::ops
