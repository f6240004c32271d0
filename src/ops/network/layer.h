// What convolutions and matrix products share: checking types and quantisation, and choosing the
// arithmetic that their kernel runs with.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>

#include "lissom/ops/context.h"
#include "ops/network/arithmetic.h"

namespace lissom::ops {

// Packed weights count as int8.
struct LayerTypes {
  DataType input;
  DataType weights;
  DataType output;
  LISSOM_FIELDS(input, weights, output)

  bool operator==(const LayerTypes&) const = default;
};

// The tensor types that an arithmetic serves. The inputs of one that outputs floats are floats.
template <typename Arithmetic, typename Output = typename Arithmetic::Output>
inline constexpr LayerTypes kLayerTypesOf = {
    kDataTypeOf<
        std::conditional_t<std::is_same_v<Output, float>, float, typename Arithmetic::Input>>,
    kDataTypeOf<typename Arithmetic::Weight>, kDataTypeOf<Output>};

struct Layer {
  LayerTypes types;
  bool asymmetric_inputs;          // Dynamic range only.
  Clamp<float> clamp;              // Float outputs only.
  LayerQuantization quantization;  // Integer outputs only.
  int32_t unpacked_weights;        // Scratch offsets.
  int32_t quantized_input;
  LISSOM_FIELDS(types, asymmetric_inputs, clamp, quantization, unpacked_weights, quantized_input)
};

// A layer's output is output 0 of its node. An item is one image, or one row of a matrix.
struct LayerSpec {
  LayerKind kind;
  const Tensor& input;
  const Tensor& weights;
  const Tensor* bias;  // May be null.
  schema::FusedActivation activation;
  int32_t item_inputs;     // Input elements in one item.
  bool asymmetric_inputs;  // How dynamic-range inputs are quantised.
};

struct LayerItems {
  int32_t count;
  const void* input;
  int32_t inputs;  // Elements in one item.
  void* output;
  int32_t outputs;
};

// The items along the first axis of two tensors.
LayerItems ImagesOf(const Tensor& input, Tensor& output);

Status CheckBias(const Tensor& bias, DataType input, int32_t channels);

Result<Layer> PrepareLayer(PrepareContext& context, const LayerSpec& spec,
                           std::span<const LayerTypes> supported);

// The weights with a byte or more for each element, unpacked into scratch memory if need be.
const void* WholeWeights(const Layer& layer, const Tensor& weights, RunContext& context);

IntegerBias IntegerBiasOf(const Tensor* bias);

// The arithmetics that an op is built with.
template <typename... Arithmetics>
class LayerFamily {
 public:
  static constexpr TypeSet kInputTypes = {kLayerTypesOf<Arithmetics>.input...};

  template <typename... More>
  using With = LayerFamily<Arithmetics..., More...>;

  static Result<Layer> Prepare(PrepareContext& context, const LayerSpec& spec) {
    static constexpr LayerTypes kSupported[] = {kLayerTypesOf<Arithmetics>...};
    return PrepareLayer(context, spec, kSupported);
  }

  // Calls `kernel(arithmetic, weights, input, output)`, with typed pointers, for each item.
  template <typename Kernel>
  static void Run(const Layer& layer, RunContext& context, const Tensor& weights,
                  const Tensor* bias, const LayerItems& items, Kernel kernel) {
    if (items.count == 0 || items.outputs == 0) return;
    const void* whole = WholeWeights(layer, weights, context);
    const auto run = [&]<typename Arithmetic>(std::type_identity<Arithmetic>) {
      if (layer.types != kLayerTypesOf<Arithmetic>) return;
      const auto* typed_weights = static_cast<const typename Arithmetic::Weight*>(whole);
      for (int32_t item = 0; item < items.count; ++item) {
        const typename Arithmetic::Input* input = nullptr;
        const auto arithmetic =
            Bind<Arithmetic>(layer, context, weights, bias, items, item * items.inputs, input);
        kernel(arithmetic, typed_weights, input,
               static_cast<typename Arithmetic::Output*>(items.output) + item * items.outputs);
      }
    };
    (run(std::type_identity<Arithmetics>()), ...);
  }

 private:
  // Makes the arithmetic for the item at element `first`, and points `input` at its values.
  template <typename Arithmetic, typename Input>
  static Arithmetic Bind(const Layer& layer, RunContext& context, const Tensor& weights,
                         const Tensor* bias, const LayerItems& items, int32_t first,
                         const Input*& input) {
    if constexpr (std::is_same_v<typename Arithmetic::Output, float>) {
      const FloatArithmetic real{bias != nullptr ? bias->as<float>() : nullptr, layer.clamp};
      const float* values = static_cast<const float*>(items.input) + first;
      if constexpr (std::is_same_v<Input, float>) {
        input = values;
        return real;
      } else {
        auto* stored = context.scratch<int8_t>(layer.quantized_input);
        input = stored;
        return {QuantizeToFit(values, items.inputs, layer.asymmetric_inputs, stored),
                weights.quantization, real};
      }
    } else {
      input = static_cast<const Input*>(items.input) + first;
      return {layer.quantization, IntegerBiasOf(bias)};
    }
  }
};

using ConvFamily =
    LayerFamily<FloatArithmetic, DynamicRangeArithmetic, IntegerArithmetic<int8_t, int8_t>,
                IntegerArithmetic<uint8_t, uint8_t>, IntegerArithmetic<int16_t, int8_t>>;

}  // namespace lissom::ops
