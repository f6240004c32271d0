#include "ops/network/shapes.h"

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

}  // namespace

template <typename Options>
Result<ConvShape> PrepareConvShape(PrepareContext& context) {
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

  ConvGeometry geometry{};
  geometry.input_channels = image[3];
  LISSOM_TRY(SetChannels(options, filter, geometry));
  LISSOM_ASSIGN(geometry.window.y, MakeWindowAxis(options.padding(), image[1], filter[1],
                                                  options.stride_h(), options.dilation_h_factor()));
  LISSOM_ASSIGN(geometry.window.x, MakeWindowAxis(options.padding(), image[2], filter[2],
                                                  options.stride_w(), options.dilation_w_factor()));
  LISSOM_TRY(context.SetOutput(
      0, context.output(0).type,
      {image[0], geometry.window.y.output, geometry.window.x.output, geometry.output_channels}));
  return ConvShape{geometry, options.fused_activation_function()};
}
template Result<ConvShape> PrepareConvShape<schema::Conv2DOptions>(PrepareContext&);
template Result<ConvShape> PrepareConvShape<schema::DepthwiseConv2DOptions>(PrepareContext&);

Result<PoolShape> PreparePoolShape(PrepareContext& context) {
  LISSOM_TRY(context.CheckArity(1, 1, 1));
  const Tensor& input = context.input(0);
  LISSOM_TRY(context.CheckInput(0, input.type, 4));
  const auto& options = OptionsOf<schema::Pool2DOptions>(context.def());
  Window window;
  LISSOM_ASSIGN(window.y, MakeWindowAxis(options.padding(), input.shape[1], options.filter_height(),
                                         options.stride_h()));
  LISSOM_ASSIGN(window.x, MakeWindowAxis(options.padding(), input.shape[2], options.filter_width(),
                                         options.stride_w()));
  LISSOM_TRY(context.SetOutput(0, input.type,
                               {input.shape[0], window.y.output, window.x.output, input.shape[3]}));
  return PoolShape{window, options.fused_activation_function()};
}

Result<Shape> FullyConnectedShape(const Shape& input, const Shape& weights, bool keeps_rank) {
  const int32_t depth = weights[1];
  const bool ends_in_rows = input.rank() > 0 && input.back() == depth;
  LISSOM_ENSURE(ends_in_rows || (!keeps_rank && depth > 0 && input.elements() % depth == 0),
                "weights {} do not fit input {}", weights, input);
  if (!keeps_rank) {
    return Shape{ends_in_rows ? input.Product(0, input.rank() - 1) : input.elements() / depth,
                 weights[0]};
  }
  Shape output = input;
  output.Set(input.rank() - 1, weights[0]);
  return output;
}

}  // namespace lissom::ops
