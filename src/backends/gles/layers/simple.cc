// The layers that have no weights.

#include <algorithm>

#include "backends/gles/layers/layers.h"

namespace lissom::gles {
namespace {

using passes::ImageShape;
using passes::Kind;
using passes::Operation;

constexpr std::string_view kPoolShader =
#include "shaders/pool.glsl.inc"
    ;
constexpr std::string_view kChannelsShader =
#include "shaders/channels.glsl.inc"
    ;
constexpr std::string_view kElementwiseShader =
#include "shaders/elementwise.glsl.inc"
    ;
constexpr std::string_view kPadShader =
#include "shaders/pad.glsl.inc"
    ;

// Shares each of `results` reductions over `terms` values among PARTS invocations.
void DivideReductions(Layer& layer, int32_t results, int32_t terms) {
  constexpr int32_t kMinTerms = 8;
  int32_t parts = 1;
  while (parts < kMaxGroupSize && terms >= 2 * kMinTerms * parts) parts *= 2;
  const int32_t rows = std::max(kGroupSize / parts, 1);
  layer.Define("PARTS", parts);
  layer.Define("ROWS", rows);
  layer.SetGroups(DivideRoundingUp(results, rows));
}

// Zero along the axes that broadcast, or whose index is always zero.
std::string StepsText(const ImageShape& shape) {
  return CallText("ivec3", {shape.width > 1 ? 1 : 0, shape.height > 1 ? shape.width : 0,
                            shape.images > 1 ? shape.width * shape.height : 0});
}

}  // namespace

void AddPool(Layer& layer, const Operation& operation) {
  const ops::Window& window = operation.window;
  layer.Read("In", operation.input, operation.input_shape.channels);
  layer.DefineWindow("POOL", window);
  layer.Define("IS_MAXIMUM", operation.kind == Kind::kMaxPool);
  DivideReductions(layer, Pixels(operation.output_shape) * Slices(operation.output_shape.channels),
                   CoveredTaps(window));
  layer.Include(kPoolShader);
}

void AddChannelReduction(Layer& layer, const Operation& operation) {
  layer.Read("In", operation.input, operation.input_shape.channels);
  layer.Define("IS_SOFTMAX", operation.kind == Kind::kSoftmax);
  layer.Define("FACTOR", FloatText(operation.factor));
  DivideReductions(layer, Pixels(operation.output_shape), Slices(operation.input_shape.channels));
  layer.Include(kChannelsShader);
}

void AddElementwise(const Builder& builder, Layer& layer, const Operation& operation) {
  layer.Define("OUT_STEPS", StepsText(operation.output_shape));
  layer.Read("In", operation.input, operation.input_shape.channels);
  layer.Define("IN_STEPS", StepsText(operation.input_shape));
  if (operation.kind == Kind::kBinary) {
    const ImageShape other = ImageShape::Of(builder.tensor(operation.second).shape);
    layer.Read("Other", operation.second, other.channels);
    layer.Define("OTHER_STEPS", StepsText(other));
  }
  layer.ComputeEach(kElementwiseShader);
}

void AddPad(Layer& layer, const Operation& operation) {
  const ImageShape& source = operation.input_shape;
  const int32_t unit = source.channels % 4 == 0 && operation.channel_padding % 4 == 0 ? 4 : 1;
  layer.Read("In", operation.input, unit);
  layer.Define("UNIT", unit);
  layer.DefinePair("SOURCE", source.width, source.height);
  layer.Define("SOURCE_UNITS", source.channels / unit);
  layer.DefinePair("PADDING", operation.window.x.padding, operation.window.y.padding);
  layer.Define("PADDING_UNITS", operation.channel_padding / unit);
  layer.ComputeEach(kPadShader);
}

void AddResize(Layer& layer, const Operation& operation) {
  const ImageShape& source = operation.input_shape;
  const auto step = [&](int32_t from, int32_t to) {
    const int32_t corner = operation.align_corners && to > 1 ? 1 : 0;
    return FloatText(static_cast<float>(from - corner) / static_cast<float>(to - corner));
  };
  layer.Read("In", operation.input, source.channels);
  layer.DefinePair("SOURCE", source.width, source.height);
  layer.Define("STEP_X", step(source.width, operation.output_shape.width));
  layer.Define("STEP_Y", step(source.height, operation.output_shape.height));
  layer.Define("CENTRE", operation.half_pixel_centers ? "0.5" : "0.0");
  layer.ComputeEach(kSampleShader);
}

}  // namespace lissom::gles
