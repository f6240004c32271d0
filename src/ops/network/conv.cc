// CONV_2D and DEPTHWISE_CONV_2D. Inputs: image [B, H, W, C], filter, optional bias.

#include "ops/network/conv.h"

#include <algorithm>
#include <type_traits>

#include "ops/common/define.h"
#include "ops/network/layer.h"

namespace lissom::ops {
namespace {

// The filter is [outputs, height, width, inputs per group].
Status SetChannels(const schema::Conv2DOptions&, const Shape& filter, ConvGeometry& geometry) {
  LISSOM_ENSURE(geometry.input_channels % filter[3] == 0 &&
                    filter[0] % (geometry.input_channels / filter[3]) == 0,
                "filter {} does not fit {} input channels", filter, geometry.input_channels);
  geometry.output_channels = filter[0];
  geometry.group_inputs = filter[3];
  geometry.group_outputs = filter[0] / (geometry.input_channels / filter[3]);
  geometry.filter_channel_step = filter.Product(1, 4);
  geometry.filter_tap_step = filter[3];
  return OkStatus();
}

// The filter is [1, height, width, outputs]. The stored depth multiplier is unreliable.
Status SetChannels(const schema::DepthwiseConv2DOptions&, const Shape& filter,
                   ConvGeometry& geometry) {
  LISSOM_ENSURE(filter[0] == 1 && filter[3] % geometry.input_channels == 0,
                "filter {} does not fit {} input channels", filter, geometry.input_channels);
  geometry.output_channels = filter[3];
  geometry.group_inputs = 1;
  geometry.group_outputs = filter[3] / geometry.input_channels;
  geometry.filter_channel_step = 1;
  geometry.filter_tap_step = filter[3];
  return OkStatus();
}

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
    LISSOM_TRY(context.CheckArity(2, 3, 1));
    const Tensor& input = context.input(0);
    const Tensor& weights = context.input(1);
    LISSOM_TRY(context.CheckInput(0, input.type, 4));
    LISSOM_TRY(context.CheckInput(1, weights.type, 4));
    const auto& options = OptionsOf<Options>(context.def());
    const Shape& image = input.shape;
    const Shape& filter = weights.shape;
    LISSOM_ENSURE(image[3] > 0 && filter.elements() > 0, "input {} or filter {} has no channels",
                  image, filter);

    ConvGeometry& geometry = params.geometry;
    geometry.input_channels = image[3];
    LISSOM_TRY(SetChannels(options, filter, geometry));
    LISSOM_ASSIGN(geometry.window.y,
                  MakeWindowAxis(options.padding(), image[1], filter[1], options.stride_h(),
                                 options.dilation_h_factor()));
    LISSOM_ASSIGN(geometry.window.x,
                  MakeWindowAxis(options.padding(), image[2], filter[2], options.stride_w(),
                                 options.dilation_w_factor()));
    const LayerSpec spec{
        .kind = kIsDepthwise ? LayerKind::kDepthwise : LayerKind::kConvolution,
        .input = input,
        .weights = weights,
        .bias = context.optional_input(2),
        .activation = options.fused_activation_function(),
        .item_inputs = image.Product(1, 4),
        .asymmetric_inputs = kIsDepthwise || !HasOneGroupAndScale(geometry, weights.quantization)};
    LISSOM_ASSIGN(params.layer, ConvFamily::Prepare(context, spec));
    return context.SetOutput(
        0, input.type,
        {image[0], geometry.window.y.output, geometry.window.x.output, geometry.output_channels});
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kConv2d, Conv<schema::Conv2DOptions>);
LISSOM_BUILTIN_OP(kDepthwiseConv2d, Conv<schema::DepthwiseConv2DOptions>);

}  // namespace lissom::ops
