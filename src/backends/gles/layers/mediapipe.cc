#include <algorithm>
#include <cmath>

#include "backends/gles/layers/layers.h"
#include "ops/mediapipe/params.h"

namespace lissom::gles {
namespace {

using passes::ImageShape;

constexpr std::string_view kArgmaxPoolShader =
#include "shaders/argmax_pool.glsl.inc"
    ;
constexpr std::string_view kUnpoolShader =
#include "shaders/unpool.glsl.inc"
    ;
constexpr std::string_view kLandmarksToMatrixShader =
#include "shaders/landmarks_to_matrix.glsl.inc"
    ;
constexpr std::string_view kTransformLandmarksShader =
#include "shaders/transform_landmarks.glsl.inc"
    ;

constexpr bool kExact = true;

template <typename Params>
const Params& ParamsOf(const Node& node) {
  return *static_cast<const Params*>(node.params);
}

// Each function gets a layer that reads the first input as `In` and writes the first output.

void AddArgmaxPool(Layer& layer, const Node& node, const ImageShape& source) {
  const auto& params = ParamsOf<ops::ArgmaxPoolParams>(node);
  layer.Write("Indices", node.outputs[1], source.channels, kExact);
  layer.DefineWindow("POOL", params.window);
  layer.Define("FINISH", ClampText("value", params.clamp));
  layer.ComputeEach(kArgmaxPoolShader);
}

void AddUnpool(Layer& layer, const Node& node, const ImageShape& source) {
  ops::Window window = ParamsOf<ops::Window>(node);
  window.x.input = source.width;
  window.y.input = source.height;
  layer.Read("Indices", node.inputs[1], source.channels, kExact);
  layer.DefineWindow("POOL", window);
  layer.ComputeEach(kUnpoolShader);
}

void AddSampling(Layer& layer, const ImageShape& source) {
  layer.DefinePair("SOURCE", source.width, source.height);
  layer.Define("FINISH", "value");
  layer.ComputeEach(kSampleShader);
}

void AddResampler(Layer& layer, const Node& node, const ImageShape& source) {
  layer.Read("Positions", node.inputs[1], 2, kExact);
  AddSampling(layer, source);
}

void AddTransformTensor(Layer& layer, const Node& node, const ImageShape& source) {
  layer.Read("Matrix", node.inputs[1], 4, kExact);
  AddSampling(layer, source);
}

void AddTransformLandmarks(Layer& layer, const Node& node, const ImageShape& /*source*/) {
  layer.Read("Matrix", node.inputs[1], 4, kExact);
  layer.ComputeEach(kTransformLandmarksShader);
}

void AddLandmarksToMatrix(Layer& layer, const Node& node, const ImageShape& /*source*/) {
  const auto& params = ParamsOf<ops::LandmarksToMatrixParams>(node);
  const int32_t slices = Slices(static_cast<int32_t>(params.subset.size()));
  const auto [index, words] = layer.AddParameters(slices);
  std::ranges::fill(words, params.subset.front());
  std::ranges::copy(params.subset, words.begin());
  layer.Define("SUBSET", index);
  layer.Define("SUBSET_SLICES", slices);
  layer.Define("LEFT", params.left);
  layer.Define("RIGHT", params.right);
  layer.Define("ROTATION_COSINE", FloatText(std::cos(params.rotation)));
  layer.Define("ROTATION_SINE", FloatText(std::sin(params.rotation)));
  layer.Define("SCALE_X", FloatText(params.scale_x));
  layer.Define("SCALE_Y", FloatText(params.scale_y));
  layer.Define("CROP_WIDTH", FloatText(params.width));
  layer.Define("CROP_HEIGHT", FloatText(params.height));
  layer.ComputeEach(kLandmarksToMatrixShader);
}

struct CustomOp {
  std::string_view name;
  void (*add)(Layer& layer, const Node& node, const ImageShape& source);
  bool reads_points = false;
  // How long an invocation loops, where that is not fixed.
  int64_t (*turns)(const Node& node) = nullptr;
};

constexpr CustomOp kOps[] = {
    {"MaxPoolingWithArgmax2D", AddArgmaxPool, false,
     [](const Node& node) -> int64_t {
       return CoveredTaps(ParamsOf<ops::ArgmaxPoolParams>(node).window);
     }},
    {"MaxUnpooling2D", AddUnpool, false,
     [](const Node& node) -> int64_t { return CoveredTaps(ParamsOf<ops::Window>(node)); }},
    {"Resampler", AddResampler},
    {"TransformTensorBilinear", AddTransformTensor},
    {"TransformLandmarks", AddTransformLandmarks, true},
    {"Landmarks2TransformMatrix", AddLandmarksToMatrix, true,
     [](const Node& node) -> int64_t {
       return std::ssize(ParamsOf<ops::LandmarksToMatrixParams>(node).subset);
     }},
};

const CustomOp* Find(const Node& node) {
  const CustomOp* const found = std::ranges::find(kOps, node.op->name(), &CustomOp::name);
  return node.op->code == BuiltinOp::kCustom && found != std::end(kOps) ? found : nullptr;
}

}  // namespace

bool IsMediaPipeOp(const Subgraph& graph, int node) {
  const CustomOp* const op = Find(graph.node(node));
  return op != nullptr && (op->turns == nullptr || op->turns(graph.node(node)) <= kMaxTurns);
}

void AddMediaPipeOp(Builder& builder, int node) {
  const Node& custom = builder.graph().node(node);
  const CustomOp& op = *Find(custom);
  const ImageShape source = ImageShape::Of(builder.tensor(custom.inputs[0]).shape);
  Layer& layer = builder.AddLayer(std::string(op.name), node);
  layer.Read("In", custom.inputs[0], source.channels, op.reads_points);
  layer.WriteImage(custom.outputs[0], ImageShape::Of(builder.tensor(custom.outputs[0]).shape));
  op.add(layer, custom, source);
}

}  // namespace lissom::gles
