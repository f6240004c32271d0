// CONV_2D and DEPTHWISE_CONV_2D. Inputs: image [B, H, W, C], filter, optional bias.

#include "ops/network/conv.h"

#include "ops/common/define.h"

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

template <typename Options>
struct Conv {
  static constexpr TypeSet kTypes = {DataType::kFloat32};

  struct Params {
    ConvGeometry geometry;
    Clamp<float> clamp;
    LISSOM_FIELDS(geometry, clamp)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 3, 1));
    LISSOM_TRY(context.CheckInput(0, DataType::kFloat32, 4));
    LISSOM_TRY(context.CheckInput(1, DataType::kFloat32, 4));
    const auto& options = OptionsOf<Options>(context.def());
    const Shape& image = context.input(0).shape;
    const Shape& filter = context.input(1).shape;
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
    if (context.has_input(2)) {
      LISSOM_TRY(context.CheckInput(2, DataType::kFloat32));
      LISSOM_ENSURE(context.input(2).elements() == geometry.output_channels,
                    "bias {} does not fit {} output channels", context.input(2).shape,
                    geometry.output_channels);
    }
    LISSOM_ASSIGN(params.clamp, FloatClamp(options.fused_activation_function()));
    return context.SetOutput(
        0, DataType::kFloat32,
        {image[0], geometry.window.y.output, geometry.window.x.output, geometry.output_channels});
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.output(0);
    const FloatArithmetic arithmetic{context.optional_data<float>(2), params.clamp};
    for (int32_t image = 0; image < input.shape[0]; ++image) {
      ConvRows(params.geometry, arithmetic, context.input(1).as<float>(),
               input.as<float>() + image * input.shape.Product(1, 4), 0, {0, output.shape[1]},
               output.as<float>() + image * output.shape.Product(1, 4));
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kConv2d, Conv<schema::Conv2DOptions>);
LISSOM_BUILTIN_OP(kDepthwiseConv2d, Conv<schema::DepthwiseConv2DOptions>);

}  // namespace lissom::ops
