// Decodes nodes into Operations. Their ops' Prepare has already checked shapes and options.

#include <cstring>

#include "lissom/format/options.h"
#include "ops/network/arithmetic.h"
#include "passes/operation.h"

namespace lissom::passes {
namespace {

using schema::FusedActivation;
using schema::Padding;

class Describer {
 public:
  Describer(const Subgraph& graph, int node)
      : graph_(graph), node_(graph.node(node)), def_(graph.def().op(node)) {
    result_.node = node;
    result_.name = node_.op->name();
    result_.output = node_.outputs[0];
    result_.output_shape = ImageShape::Of(graph_.tensor(result_.output).shape);
    SetInput(0);
  }

  std::optional<Operation> Run() {
    if (!Decode()) return std::nullopt;
    return std::move(result_);
  }

 private:
  bool Decode() {
    switch (node_.op->code) {
      case BuiltinOp::kConv2d:
        return Conv();
      case BuiltinOp::kDepthwiseConv2d:
        return Depthwise();
      case BuiltinOp::kFullyConnected:
        return FullyConnected();
      case BuiltinOp::kBatchMatmul:
        return BatchMatmul();
      case BuiltinOp::kTransposeConv:
        return TransposeConv();
      case BuiltinOp::kCustom:
        return result_.name == "Convolution2DTransposeBias" && TransposeConvWithBias();
      case BuiltinOp::kMaxPool2d:
        return Pool(Kind::kMaxPool);
      case BuiltinOp::kAveragePool2d:
        return Pool(Kind::kAveragePool);
      case BuiltinOp::kMean:
        return Reduction(/*is_mean=*/true);
      case BuiltinOp::kSum:
        return Reduction(/*is_mean=*/false);
      case BuiltinOp::kSoftmax:
        result_.kind = Kind::kSoftmax;
        result_.factor = OptionsOf<schema::SoftmaxOptions>(def_).beta();
        return true;
      case BuiltinOp::kQuantize:
      case BuiltinOp::kDequantize:
        result_.kind = Kind::kConvert;
        return true;
      case BuiltinOp::kResizeBilinear:
        return ResizeBilinear();
      case BuiltinOp::kPad:
        return Pad();
      case BuiltinOp::kReshape:
      case BuiltinOp::kSqueeze:
      case BuiltinOp::kExpandDims:
        result_.kind = Kind::kReshape;
        return true;
      case BuiltinOp::kAdd:
        return Binary(BinaryFunction::kAdd) && Activation<schema::AddOptions>();
      case BuiltinOp::kSub:
        return Binary(BinaryFunction::kSubtract) && Activation<schema::SubOptions>();
      case BuiltinOp::kMul:
        return Binary(BinaryFunction::kMultiply) && Activation<schema::MulOptions>();
      case BuiltinOp::kDiv:
        return Binary(BinaryFunction::kDivide) && Activation<schema::DivOptions>();
      case BuiltinOp::kMinimum:
        return Binary(BinaryFunction::kMinimum);
      case BuiltinOp::kMaximum:
        return Binary(BinaryFunction::kMaximum);
      case BuiltinOp::kSquaredDifference:
        return Binary(BinaryFunction::kSquaredDifference);
      case BuiltinOp::kPrelu:
        return Binary(BinaryFunction::kPrelu);
      case BuiltinOp::kRelu:
        return SetActivation(FusedActivation::RELU);
      case BuiltinOp::kRelu6:
        return SetActivation(FusedActivation::RELU6);
      case BuiltinOp::kReluN1To1:
        return SetActivation(FusedActivation::RELU_N1_TO_1);
      case BuiltinOp::kLeakyRelu:
        result_.leak = OptionsOf<schema::LeakyReluOptions>(def_).alpha();
        return Unary(UnaryFunction::kLeakyRelu);
      case BuiltinOp::kHardSwish:
        return Unary(UnaryFunction::kHardSwish);
      case BuiltinOp::kLogistic:
        return Unary(UnaryFunction::kLogistic);
      case BuiltinOp::kTanh:
        return Unary(UnaryFunction::kTanh);
      case BuiltinOp::kNeg:
        return Unary(UnaryFunction::kNegate);
      case BuiltinOp::kSquare:
        return Unary(UnaryFunction::kSquare);
      case BuiltinOp::kSqrt:
        return Unary(UnaryFunction::kSqrt);
      case BuiltinOp::kRsqrt:
        return Unary(UnaryFunction::kRsqrt);
      default:
        return false;
    }
  }

  int32_t InputId(size_t index) const {
    return index < node_.inputs.size() ? node_.inputs[index] : kNoTensor;
  }
  const Shape& InputShape(size_t index) const { return graph_.tensor(InputId(index)).shape; }

  void SetInput(size_t index) {
    result_.input = InputId(index);
    result_.input_shape = ImageShape::Of(InputShape(index));
  }

  // The values of a constant int32 input that Prepare has read; empty otherwise.
  Indices ConstantInts(size_t index) const {
    const Tensor& tensor = graph_.tensor(InputId(index));
    const bool readable = graph_.is_constant(InputId(index)) && tensor.data != nullptr;
    return readable && tensor.type == DataType::kInt32 ? tensor.values<int32_t>() : Indices();
  }

  bool SetActivation(FusedActivation activation) {
    const Result<ops::Clamp<float>> clamp = ops::FloatClamp(activation);
    result_.activation = activation;
    if (clamp.ok()) result_.clamp = *clamp;
    return clamp.ok();
  }
  template <typename Options>
  bool Activation() {
    return SetActivation(OptionsOf<Options>(def_).fused_activation_function());
  }

  bool SetWeights(Kind kind, size_t filter, size_t bias) {
    result_.kind = kind;
    result_.filter = InputId(filter);
    result_.bias = InputId(bias);
    return graph_.is_constant(result_.filter) &&
           (result_.bias == kNoTensor || graph_.is_constant(result_.bias));
  }

  // Each array is {y, x}.
  bool SetWindow(const ImageShape& over, Padding padding, std::array<int32_t, 2> taps,
                 std::array<int32_t, 2> stride, std::array<int32_t, 2> dilation = {1, 1}) {
    const auto y = ops::MakeWindowAxis(padding, over.height, taps[0], stride[0], dilation[0]);
    const auto x = ops::MakeWindowAxis(padding, over.width, taps[1], stride[1], dilation[1]);
    if (!y.ok() || !x.ok()) return false;
    result_.window = {*y, *x};
    return true;
  }

  template <typename Options>
  bool SetConvWindow() {
    const auto& options = OptionsOf<Options>(def_);
    return Activation<Options>() &&
           SetWindow(result_.input_shape, options.padding(), {InputShape(1)[1], InputShape(1)[2]},
                     {options.stride_h(), options.stride_w()},
                     {options.dilation_h_factor(), options.dilation_w_factor()});
  }

  // For a filter of shape [outputs, height, width, inputs].
  void SetDenseLayout(const Shape& filter) {
    result_.filter_layout = {
        .output_step = filter.Product(1, 4), .y_step = filter.Product(2, 4), .x_step = filter[3]};
  }

  bool Conv() {
    SetDenseLayout(InputShape(1));
    result_.groups = result_.input_shape.channels / InputShape(1)[3];
    result_.asymmetric_inputs =
        result_.groups > 1 || !ops::HasOneScale(graph_.tensor(InputId(1)).quantization);
    return SetWeights(Kind::kConv, 1, 2) && SetConvWindow<schema::Conv2DOptions>();
  }

  bool Depthwise() {
    const Shape& filter = InputShape(1);
    result_.filter_layout = {.output_step = 1, .y_step = filter.Product(2, 4), .x_step = filter[3]};
    result_.groups = result_.input_shape.channels;
    result_.asymmetric_inputs = true;
    return SetWeights(filter[3] == result_.groups ? Kind::kDepthwise : Kind::kConv, 1, 2) &&
           SetConvWindow<schema::DepthwiseConv2DOptions>();
  }

  // A matrix product is a 1x1 convolution over the rows of its left operand.
  bool SetProduct(int32_t depth) {
    result_.input_shape = result_.output_shape;
    result_.input_shape.channels = depth;
    result_.is_matrix_product = true;
    return SetWindow(result_.input_shape, Padding::VALID, {1, 1}, {1, 1});
  }

  bool FullyConnected() {
    const auto& options = OptionsOf<schema::FullyConnectedOptions>(def_);
    result_.asymmetric_inputs = options.asymmetric_quantize_inputs();
    result_.filter_layout = {.output_step = InputShape(1).back()};
    return options.weights_format() == schema::WeightsFormat::DEFAULT &&
           SetWeights(Kind::kConv, 1, 2) && Activation<schema::FullyConnectedOptions>() &&
           SetProduct(InputShape(1).back());
  }

  bool BatchMatmul() {
    const auto& options = OptionsOf<schema::BatchMatMulOptions>(def_);
    const Shape& right = InputShape(1);
    if (options.adj_x()) return false;
    if (!graph_.is_constant(InputId(1)) || right.elements() != right.back() * right.back(1)) {
      result_.kind = Kind::kMatMul;
      result_.second = InputId(1);
      result_.transposes_second = options.adj_y();
      return ImagesBroadcast();
    }
    result_.asymmetric_inputs = options.asymmetric_quantize_inputs();
    result_.filter_layout.output_step = options.adj_y() ? right.back() : 1;
    result_.filter_layout.input_step = options.adj_y() ? 1 : right.back();
    return SetWeights(Kind::kConv, 1, 2) && SetProduct(InputShape(0).back());
  }

  bool TransposeConv() {
    const auto& options = OptionsOf<schema::TransposeConvOptions>(def_);
    SetInput(2);
    result_.asymmetric_inputs = true;
    SetDenseLayout(InputShape(1));
    if (!SetWindow(result_.output_shape, options.padding(), {InputShape(1)[1], InputShape(1)[2]},
                   {options.stride_h(), options.stride_w()})) {
      return false;
    }
    result_.window.y.output = result_.input_shape.height;
    result_.window.x.output = result_.input_shape.width;
    return result_.input_shape.images == result_.output_shape.images &&
           SetWeights(Kind::kTransposeConv, 1, 3) && Activation<schema::TransposeConvOptions>();
  }

  // Its options are three int32 values: padding, stride_w, stride_h.
  bool TransposeConvWithBias() {
    int32_t options[3];
    std::memcpy(options, def_.custom_options().data(), sizeof(options));
    const auto axis = [](int32_t input, int32_t output, int32_t taps, int32_t stride) {
      const int64_t cropped = int64_t{stride} * (input - 1) + taps - output;
      return ops::WindowAxis{output, input, taps, stride, 1, static_cast<int32_t>(cropped / 2)};
    };
    const ImageShape& in = result_.input_shape;
    const ImageShape& out = result_.output_shape;
    result_.window = {axis(in.height, out.height, InputShape(1)[1], options[2]),
                      axis(in.width, out.width, InputShape(1)[2], options[1])};
    SetDenseLayout(InputShape(1));
    return SetWeights(Kind::kTransposeConv, 1, 2);
  }

  bool Pool(Kind kind) {
    const auto& options = OptionsOf<schema::Pool2DOptions>(def_);
    result_.kind = kind;
    return Activation<schema::Pool2DOptions>() &&
           SetWindow(result_.input_shape, options.padding(),
                     {options.filter_height(), options.filter_width()},
                     {options.stride_h(), options.stride_w()});
  }

  // Over one block of adjacent axes, leaving aside those of size 1.
  bool Reduction(bool is_mean) {
    const Shape& shape = InputShape(0);
    std::array<bool, kMaxRank> is_reduced = {};
    for (const int32_t axis : ConstantInts(1)) {
      if (axis < -shape.rank() || axis >= shape.rank()) return false;
      is_reduced[axis < 0 ? axis + shape.rank() : axis] = true;
    }
    int32_t before = 1;
    int32_t reduced = 1;
    int32_t after = 1;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (is_reduced[axis] && shape[axis] > 1 && after > 1) return false;
      (is_reduced[axis] ? reduced : reduced > 1 ? after : before) *= shape[axis];
    }
    if (reduced == 1) return false;

    // The input keeps its own shape where that serves, which saves a change of layout.
    ImageShape& in = result_.input_shape;
    if (after == 1) {
      if (in.channels != reduced) in = {1, before, 1, reduced};
      result_.kind = Kind::kChannelSum;
      result_.factor = is_mean ? 1 / static_cast<float>(reduced) : 1;
      result_.output_shape = {in.images, in.height, in.width, 1};
      return true;
    }
    if (in.images != before || in.channels != after) in = {before, 1, reduced, after};
    result_.kind = Kind::kAveragePool;
    result_.output_shape = {before, 1, 1, after};
    return is_mean && SetWindow(in, Padding::VALID, {in.height, in.width}, {1, 1});
  }

  bool ResizeBilinear() {
    const auto& options = OptionsOf<schema::ResizeBilinearOptions>(def_);
    result_.kind = Kind::kResizeBilinear;
    result_.align_corners = options.align_corners();
    result_.half_pixel_centers = options.half_pixel_centers();
    return InputShape(0).rank() == 4;
  }

  bool Pad() {
    const Indices amounts = ConstantInts(1);  // {before, after} for each axis.
    if (amounts.size() != 8 || amounts[0] != 0 || amounts[1] != 0) return false;
    result_.kind = Kind::kPad;
    result_.window.y.padding = amounts[2];
    result_.window.x.padding = amounts[4];
    result_.channel_padding = amounts[6];
    return InputId(2) == kNoTensor;
  }

  bool Binary(BinaryFunction function) {
    result_.kind = Kind::kBinary;
    result_.binary = function;
    result_.second = InputId(1);
    return ImagesBroadcast();
  }

  // Whether the two inputs' merged leading axes broadcast as one.
  bool ImagesBroadcast() const {
    const auto fits = [&](size_t index) {
      const int32_t images = ImageShape::Of(InputShape(index)).images;
      return images == 1 || images == result_.output_shape.images;
    };
    return fits(0) && fits(1);
  }

  bool Unary(UnaryFunction function) {
    result_.unary = function;
    return true;
  }

  const Subgraph& graph_;
  const Node& node_;
  OperatorDef def_;
  Operation result_;
};

}  // namespace

ImageShape ImageShape::Of(const Shape& shape) {
  return {shape.Product(0, shape.rank() - 3), shape.back(2), shape.back(1), shape.back()};
}

std::optional<Operation> Describe(const Subgraph& graph, int node) {
  const Node& described = graph.node(node);
  if (described.inputs.empty() || described.inputs[0] == kNoTensor ||
      described.outputs.size() != 1) {
    return std::nullopt;
  }
  for (const Indices tensors : {described.inputs, described.outputs}) {
    for (const int32_t tensor : tensors) {
      if (tensor == kNoTensor) continue;
      if (graph.tensor(tensor).bytes == 0 || graph.def().tensor(tensor).is_sparse()) {
        return std::nullopt;
      }
    }
  }
  return Describer(graph, node).Run();
}

}  // namespace lissom::passes
