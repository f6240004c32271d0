// The int8 forms of CONV_2D, DEPTHWISE_CONV_2D and FULLY_CONNECTED.

#include <type_traits>

#include "ops/common/define.h"
#include "ops/int8/bands.h"
#include "ops/int8/depthwise.h"
#include "ops/int8/ops.h"
#include "ops/int8/prepare.h"
#include "ops/network/layer.h"
#include "ops/network/shapes.h"

namespace lissom::ops::int8 {
namespace {

// Whether input, weights and output are int8, and the weights not sparse.
bool IsPlainInt8(const NodeTensors& node, int rank) {
  return IsInt8Node(node) && node.has_input(1) && node.input(1).type == DataType::kInt8 &&
         node.input(1).rank() == rank &&
         node.input(1).bytes == node.input(1).values<int8_t>().size();
}

Result<LayerConstants> PrepareConstants(PrepareContext& context, LayerKind kind,
                                        schema::FusedActivation activation, int32_t channels) {
  const Tensor& input = context.input(0);
  const Tensor& output = context.output(0);
  LISSOM_ASSIGN(const LayerQuantization quantization,
                MakeLayerQuantization(kind, input, context.input(1), output, activation, {}));
  if (context.has_input(2)) LISSOM_TRY(CheckBias(context.input(2), DataType::kInt8, channels));
  const Quantization& scales = context.input(1).quantization;
  const int32_t count = kind == LayerKind::kMatrixProduct && !scales.per_channel() ? 1 : channels;
  LISSOM_ASSIGN(const auto words,
                context.AllocateArray<int32_t>(int64_t{count} + DivideRoundingUp(count, 4)));
  auto* shifts = reinterpret_cast<int8_t*>(words.data() + count);
  for (int32_t channel = 0; channel < count; ++channel) {
    const Multiplier multiplier = LayerMultiplier(input.quantization.scale(), scales.scale(channel),
                                                  output.quantization.scale());
    words[channel] = multiplier.significand;
    shifts[channel] = static_cast<int8_t>(multiplier.shift);
  }
  return LayerConstants{words, static_cast<int8_t>(quantization.input_zero_point),
                        static_cast<int8_t>(quantization.output_zero_point),
                        LimitsOf(quantization.clamp)};
}

template <typename Options>
struct ConvOp {
  static constexpr TypeSet kTypes = {DataType::kInt8};
  static constexpr bool kIsDepthwise = std::is_same_v<Options, schema::DepthwiseConv2DOptions>;
  using Params = ConvParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_ASSIGN(const ConvShape shape, PrepareConvShape<Options>(context));
    LISSOM_TRY(CheckFits(kIsDepthwise ? FitsDepthwiseConv2d(context) : FitsConv2d(context)));
    params.window = shape.geometry.window;
    LISSOM_ASSIGN(
        params.constants,
        PrepareConstants(context, kIsDepthwise ? LayerKind::kDepthwise : LayerKind::kConvolution,
                         shape.activation, shape.geometry.output_channels));
    if (context.is_constant(1)) AllowRowOverlap(context, params.window.y);
    const ConvLayer layer = params.Layer(context);
    if (!RunsAsConv(layer)) return OkStatus();
    LISSOM_TRY(context.ReserveScratch<int8_t>(ArrangedBytes(layer)).status());
    return context.ReserveScratch<int8_t>(ConvScratchBytes(layer)).status();
  }

  static Status Run(const Params& params, RunContext& context) {
    ConvLayer layer = params.Layer(context);
    const bool as_conv = RunsAsConv(layer);
    if (kIsDepthwise && as_conv) {
      layer = ArrangeAsConv(layer, {context.scratch<int8_t>(0), layer.weights.size()});
    }
    ForEachBand(context, layer.window.y, [&](const int8_t* input, IndexRange rows, int8_t* output) {
      if (as_conv) {
        ConvRows(layer, input, 0, rows, output, context.scratch<char>(0) + ArrangedBytes(layer));
      } else {
        DepthwiseRows(layer, input, 0, rows, output);
      }
    });
    return OkStatus();
  }

  static bool RunsAsConv(const ConvLayer& layer) {
    return !kIsDepthwise || layer.input_channels == 1;
  }
  // A depthwise layer's weights, in a convolution's order, come first in the working memory.
  static int64_t ArrangedBytes(const ConvLayer& layer) {
    return kIsDepthwise ? (static_cast<int64_t>(layer.weights.size()) + 7) & -8 : 0;
  }
};

struct FullyConnectedOp {
  static constexpr TypeSet kTypes = {DataType::kInt8};
  using Params = DenseParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    const auto& options = OptionsOf<schema::FullyConnectedOptions>(context.def());
    LISSOM_TRY(context.CheckArity(2, 3, 1));
    LISSOM_TRY(CheckFits(FitsFullyConnected(context) &&
                         options.weights_format() == schema::WeightsFormat::DEFAULT));
    const Shape& weights = context.input(1).shape;
    LISSOM_ASSIGN(params.constants,
                  PrepareConstants(context, LayerKind::kMatrixProduct,
                                   options.fused_activation_function(), weights[0]));
    LISSOM_ASSIGN(const Shape output,
                  FullyConnectedShape(context.input(0).shape, weights, options.keep_num_dims()));
    return context.SetOutput(0, DataType::kInt8, output);
  }

  static Status Run(const Params& params, RunContext& context) {
    const DenseLayer layer = params.Layer(context);
    const int8_t* input = context.input(0).as<int8_t>();
    const std::span output = context.output(0).values<int8_t>();
    for (size_t first = 0; first != output.size(); first += layer.units, input += layer.depth) {
      Dense(layer, input, output.data() + first);
    }
    return OkStatus();
  }
};

}  // namespace

OutputStage LayerConstants::Stage(const NodeTensors& node) const {
  const size_t count = multipliers.size() * 4 / 5;
  return {node.has_input(2) ? node.input(2).values<int32_t>() : std::span<const int32_t>(),
          multipliers.first(count),
          {reinterpret_cast<const int8_t*>(multipliers.data() + count), count},
          output_zero_point,
          limits};
}

ConvLayer ConvParams::Layer(const NodeTensors& node) const {
  return {window,
          node.input(0).shape[3],
          node.output(0).shape[3],
          constants.input_zero_point,
          node.input(1).values<int8_t>(),
          constants.Stage(node)};
}

DenseLayer DenseParams::Layer(const NodeTensors& node) const {
  const Tensor& weights = node.input(1);
  return {weights.shape[0], weights.shape[1], constants.input_zero_point, weights.values<int8_t>(),
          constants.Stage(node)};
}

bool FitsConv2d(const NodeTensors& node) {
  return IsPlainInt8(node, 4) && node.input(0).rank() == 4 &&
         node.input(0).shape[3] == node.input(1).shape[3];
}

bool FitsDepthwiseConv2d(const NodeTensors& node) { return IsPlainInt8(node, 4); }

bool FitsFullyConnected(const NodeTensors& node) {
  if (!IsPlainInt8(node, 2)) return false;
  const Quantization& weights = node.input(1).quantization;
  return weights.per_channel() || weights.zero_point() == 0;
}

}  // namespace lissom::ops::int8

namespace lissom::ops {

LISSOM_VARIANT_OP(kConv2d, Int8, int8::ConvOp<schema::Conv2DOptions>);
LISSOM_VARIANT_OP(kDepthwiseConv2d, Int8, int8::ConvOp<schema::DepthwiseConv2DOptions>);
LISSOM_VARIANT_OP(kFullyConnected, Int8, int8::FullyConnectedOp);

}  // namespace lissom::ops
