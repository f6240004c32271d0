// Convolution2DTransposeBias. Inputs: image [B, H, W, C], filter [outputs, height, width, C], bias.

#include "ops/common/define.h"
#include "ops/mediapipe/raw_options.h"
#include "ops/network/transpose_conv.h"

namespace lissom::ops {
namespace {

struct Options {
  int32_t padding;
  int32_t stride_x;
  int32_t stride_y;
};

// Unlike TRANSPOSE_CONV, the op derives its output size, and SAME is not always input * stride.
Result<WindowAxis> MakeAxis(schema::Padding padding, int32_t input, int32_t taps, int32_t stride) {
  LISSOM_ENSURE(input > 0 && stride > 0, "input size {} and stride {} must be positive", input,
                stride);
  const int32_t trimmed =
      padding == schema::Padding::SAME ? std::max<int32_t>(0, taps - 1 - (input - 1) % stride) : 0;
  const auto size = CheckedAdd<int32_t>(int64_t{stride} * (input - 1), taps - trimmed);
  LISSOM_ENSURE(size, "stride {} makes the output too large", stride);
  LISSOM_ASSIGN(WindowAxis axis, MakeWindowAxis(padding, *size, taps, stride));
  LISSOM_TRY(CentreWindows(axis, input));
  return axis;
}

struct Convolution2dTransposeBias {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  using Params = TransposeConvGeometry;

  static Status Prepare(PrepareContext& context, Params& geometry) {
    LISSOM_TRY(context.CheckArity(3, 3, 1));
    LISSOM_TRY(context.CheckInput(0, DataType::kFloat32, 4));
    LISSOM_TRY(context.CheckInput(1, DataType::kFloat32, 4));
    LISSOM_TRY(context.CheckInput(2, DataType::kFloat32));
    const Shape& image = context.input(0).shape;
    const Shape& filter = context.input(1).shape;
    LISSOM_ENSURE(
        filter.elements() > 0 && filter[3] == image[3] && context.input(2).elements() == filter[0],
        "input {}, filter {} and bias {} do not fit", image, filter, context.input(2).shape);
    LISSOM_ASSIGN(const auto options, RawOptionsOf<Options>(context.def()));
    LISSOM_ASSIGN(const schema::Padding padding, PaddingFromC(options.padding));
    LISSOM_ASSIGN(const WindowAxis y, MakeAxis(padding, image[1], filter[1], options.stride_y));
    LISSOM_ASSIGN(const WindowAxis x, MakeAxis(padding, image[2], filter[2], options.stride_x));
    geometry = {{y, x}, image[3], filter[0]};
    return context.SetOutput(0, DataType::kFloat32, {image[0], y.input, x.input, filter[0]});
  }

  static Status Run(const Params& geometry, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.output(0);
    const FloatArithmetic arithmetic{context.input(2).as<float>(), kNoClamp};
    for (int32_t image = 0; image < input.shape[0]; ++image) {
      TransposeConvRows(geometry, arithmetic, context.input(1).as<float>(),
                        input.as<float>() + image * input.shape.Product(1, 4), 0,
                        {0, output.shape[1]},
                        output.as<float>() + image * output.shape.Product(1, 4));
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_CUSTOM_OP(kConvolution2dTransposeBias, Convolution2dTransposeBias,
                 "Convolution2DTransposeBias");

}  // namespace lissom::ops
