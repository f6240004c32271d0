// TRANSPOSE_CONV. Inputs: output shape, filter, image [B, H, W, C], optional bias.

#include "ops/network/transpose_conv.h"

#include "ops/common/define.h"
#include "ops/common/indexing.h"
#include "ops/network/layer.h"

namespace lissom::ops {
namespace {

struct TransposeConv {
  static constexpr TypeSet kTypes = ConvFamily::kInputTypes;
  static constexpr uint8_t kTypedInput = 2;

  struct Params {
    TransposeConvGeometry geometry;
    Layer layer;
    LISSOM_FIELDS(geometry, layer)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(3, 4, 1));
    const Tensor& weights = context.input(1);
    const Tensor& input = context.input(2);
    LISSOM_TRY(context.CheckInput(1, weights.type, 4));
    LISSOM_TRY(context.CheckInput(2, input.type, 4));
    LISSOM_ASSIGN(const Shape output, RequireShape(context, 0));
    const Shape& image = input.shape;
    const Shape& filter = weights.shape;
    LISSOM_ENSURE(output.rank() == 4 && output[0] == image[0] && output[3] == filter[0] &&
                      filter[3] == image[3] && filter.elements() > 0,
                  "input {} and filter {} cannot give output {}", image, filter, output);
    const auto& options = OptionsOf<schema::TransposeConvOptions>(context.def());
    LISSOM_ASSIGN(const WindowAxis y, MakeTransposedAxis(options.padding(), image[1], output[1],
                                                         filter[1], options.stride_h()));
    LISSOM_ASSIGN(const WindowAxis x, MakeTransposedAxis(options.padding(), image[2], output[2],
                                                         filter[2], options.stride_w()));
    params.geometry = {{y, x}, image[3], filter[0]};
    const LayerSpec spec{.kind = LayerKind::kConvolution,
                         .input = input,
                         .weights = weights,
                         .bias = context.optional_input(3),
                         .activation = options.fused_activation_function(),
                         .item_inputs = image.Product(1, 4),
                         .asymmetric_inputs = true};
    LISSOM_ASSIGN(params.layer, ConvFamily::Prepare(context, spec));
    return context.SetOutput(0, input.type, output);
  }

  static Status Run(const Params& params, RunContext& context) {
    const IndexRange rows{0, context.output(0).shape[1]};
    ConvFamily::Run(
        params.layer, context, context.input(1), context.optional_input(3),
        ImagesOf(context.input(2), context.output(0)),
        [&](const auto& arithmetic, const auto* filter, const auto* input, auto* output) {
          TransposeConvRows(params.geometry, arithmetic, filter, input, 0, rows, output);
        });
    return OkStatus();
  }
};

}  // namespace

Result<WindowAxis> MakeTransposedAxis(schema::Padding padding, int32_t input, int32_t output,
                                      int32_t taps, int32_t stride, int32_t dilation) {
  LISSOM_ASSIGN(const WindowAxis axis, MakeWindowAxis(padding, output, taps, stride, dilation));
  LISSOM_ENSURE(axis.output == input, "output size {} needs input size {}, not {}", output,
                axis.output, input);
  return axis;
}

LISSOM_BUILTIN_OP(kTransposeConv, TransposeConv);

}  // namespace lissom::ops
