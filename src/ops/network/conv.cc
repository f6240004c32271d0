// CONV_2D and DEPTHWISE_CONV_2D. Inputs: image [B, H, W, C], filter, optional bias.

#include "ops/network/conv.h"

#include <algorithm>
#include <type_traits>

#include "ops/common/define.h"
#include "ops/network/layer.h"
#include "ops/network/shapes.h"

namespace lissom::ops {
namespace {

struct ConvParams {
  ConvGeometry geometry;
  Layer layer;
  LISSOM_FIELDS(geometry, layer)
};

// LiteRT quantises a dynamic-range CONV_2D's input symmetrically when one scale serves all.
bool HasOneGroupAndScale(const ConvGeometry& geometry, const Quantization& filter) {
  return geometry.group_inputs == geometry.input_channels && HasOneScale(filter);
}

Status RunConv(const ConvParams& params, RunContext& context) {
  const ConvGeometry& geometry = params.geometry;
  ConvFamily::Run(params.layer, context, context.input(1), context.optional_input(2),
                  ImagesOf(context.input(0), context.output(0)),
                  [&](const auto& arithmetic, const auto* filter, const auto* input, auto* output) {
                    ConvRows(geometry, arithmetic, filter, input, 0, {0, geometry.window.y.output},
                             output);
                  });
  return OkStatus();
}

template <typename Options>
struct Conv {
  static constexpr TypeSet kTypes = ConvFamily::kInputTypes;
  static constexpr bool kIsDepthwise = std::is_same_v<Options, schema::DepthwiseConv2DOptions>;
  using Params = ConvParams;
  static constexpr auto& Run = RunConv;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_ASSIGN(const ConvShape shape, PrepareConvShape<Options>(context));
    const ConvGeometry& geometry = params.geometry = shape.geometry;
    const Tensor& input = context.input(0);
    const Tensor& weights = context.input(1);
    const LayerSpec spec{
        .kind = kIsDepthwise ? LayerKind::kDepthwise : LayerKind::kConvolution,
        .input = input,
        .weights = weights,
        .bias = context.optional_input(2),
        .activation = shape.activation,
        .item_inputs = input.shape.Product(1, 4),
        .asymmetric_inputs = kIsDepthwise || !HasOneGroupAndScale(geometry, weights.quantization)};
    LISSOM_ASSIGN(params.layer, ConvFamily::Prepare(context, spec));
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kConv2d, Conv<schema::Conv2DOptions>);
LISSOM_BUILTIN_OP(kDepthwiseConv2d, Conv<schema::DepthwiseConv2DOptions>);

}  // namespace lissom::ops
