// Which operations the backend takes, and which layers stand for each.

#include "backends/cpu/layers/layers.h"
#include "backends/cpu/rewrites.h"

namespace lissom::cpu {
namespace {

using passes::BinaryFunction;
using passes::Kind;

// Layers index within a band of rows with 32-bit byte offsets. Larger ops stay portable.
constexpr int64_t kMaxBandElements = int64_t{1} << 26;
// The schedule lists a call for each band, before any limit on memory has been checked.
constexpr int32_t kMaxBands = 1 << 16;
// Sums of this many products of 8-bit values are exact in a float.
constexpr int32_t kMaxExactTaps = 256;
// And a float quotient of this many rounds as the exact one does.
constexpr int32_t kMaxExactAverage = 1 << 14;
// And this many products of int16 and int8 values fit an int32.
constexpr int32_t kMaxInt16Depth = 511;

bool IsByte(DataType type) { return type == DataType::kInt8 || type == DataType::kUInt8; }

bool HasModestSizes(const Operation& operation) {
  const auto extent = [](const ops::WindowAxis& axis, int32_t outputs) {
    return static_cast<double>(outputs) * axis.stride +
           static_cast<double>(axis.taps) * axis.dilation;
  };
  const ImageShape& in = operation.input_shape;
  const ImageShape& out = operation.output_shape;
  for (const ImageShape& shape : {in, out}) {
    if (shape.height / BandRows(shape) > kMaxBands) return false;
  }
  const double width = std::max(extent(operation.window.x, out.width), 1.0 * in.width);
  const double channels = std::max(in.channels, out.channels) + 16.0;
  return extent(operation.window.y, BandRows(out)) * width * channels <= kMaxBandElements;
}

bool HasSupportedWeights(const Subgraph& graph, const Operation& operation) {
  const DataType type = graph.tensor(operation.input).type;
  const Tensor& filter = graph.tensor(operation.filter);
  if (type == DataType::kFloat32) {
    return filter.type == type ||
           (filter.type == DataType::kInt8 && filter.quantization.scale_count > 0);
  }
  const bool is_batch_matmul = graph.node(operation.node).op->code == BuiltinOp::kBatchMatmul;
  const int64_t taps = int64_t{operation.window.y.taps} * operation.window.x.taps;
  if (type == DataType::kInt16) {
    return filter.type == DataType::kInt8 && !is_batch_matmul &&
           taps * (operation.input_shape.channels / operation.groups) <= kMaxInt16Depth;
  }
  return IsByte(type) && filter.type == type &&
         !(is_batch_matmul && filter.quantization.per_channel()) &&
         (operation.kind != Kind::kDepthwise || taps <= kMaxExactTaps);
}

// RSQRT is left out because it refuses some values.
bool IsByteTable(const Subgraph& graph, const Operation& operation) {
  return (operation.kind == Kind::kUnary || operation.kind == Kind::kConvert) &&
         operation.unary != passes::UnaryFunction::kRsqrt &&
         IsByte(graph.tensor(operation.input).type) && IsByte(graph.tensor(operation.output).type);
}

bool HasSupportedTypes(const Subgraph& graph, const Operation& operation) {
  const Tensor& input = graph.tensor(operation.input);
  const Tensor& output = graph.tensor(operation.output);
  const auto is_float = [](const Tensor& tensor) { return tensor.type == DataType::kFloat32; };
  const auto is_affine = [](const Tensor& tensor) {
    return IsByte(tensor.type) && tensor.quantization.scale_count == 1;
  };
  if (IsByteTable(graph, operation)) return true;
  if (operation.kind == Kind::kConvert) {
    return (is_float(input) && is_affine(output)) || (is_affine(input) && is_float(output));
  }
  if (output.type != input.type ||
      (operation.second != kNoTensor && graph.tensor(operation.second).type != input.type)) {
    return false;
  }
  if (operation.filter != kNoTensor) return HasSupportedWeights(graph, operation);
  if (!is_affine(input) || !is_affine(output)) return is_float(input);
  switch (operation.kind) {
    case Kind::kPad:
    case Kind::kReshape:
    case Kind::kMaxPool:
      return true;
    case Kind::kAveragePool:
      return graph.node(operation.node).op->code != BuiltinOp::kMean &&
             int64_t{operation.window.y.taps} * operation.window.x.taps <= kMaxExactAverage;
    case Kind::kBinary:
      return operation.output_shape.channels > 1 &&
             (operation.binary == BinaryFunction::kAdd ||
              operation.binary == BinaryFunction::kSubtract ||
              operation.binary == BinaryFunction::kMultiply);
    default:
      return false;
  }
}

// A quantised depthwise convolution reads floats, which a convolution before it can write directly.
void ChooseWidenedTensors(Builder& builder, const std::vector<Operation>& operations,
                          Indices outputs) {
  std::unordered_set<int32_t> needed_as_stored(outputs.begin(), outputs.end());
  for (const Operation& operation : operations) {
    if (operation.kind != Kind::kDepthwise)
      needed_as_stored.insert({operation.input, operation.second});
  }
  for (const Operation& operation : operations) {
    if (operation.kind == Kind::kConv && IsByte(builder.tensor(operation.output).type) &&
        !needed_as_stored.contains(operation.output)) {
      builder.StoreWidened(operation.output);
    }
  }
}

Status AddLayers(Builder& builder, const Operation& operation) {
  if (IsByteTable(builder.graph(), operation)) return AddByteTable(builder, operation);
  switch (operation.kind) {
    case Kind::kConv:
      return AddConv(builder, operation);
    case Kind::kDepthwise:
      // Its sums would not be exact in floats, so it runs as a convolution with many groups.
      if (builder.tensor(operation.input).type == DataType::kInt16)
        return AddConv(builder, operation);
      return AddDepthwise(builder, operation);
    case Kind::kTransposeConv:
      return AddTransposeConv(builder, operation);
    case Kind::kMaxPool:
    case Kind::kAveragePool:
      return AddPool(builder, operation);
    case Kind::kResizeBilinear:
      return AddResize(builder, operation);
    case Kind::kPad:
      return AddPad(builder, operation);
    case Kind::kMatMul:
      return AddMatMul(builder, operation);
    case Kind::kSoftmax:
    case Kind::kChannelSum:
      return AddChannelFunction(builder, operation);
    case Kind::kConvert:
      return AddConvert(builder, operation);
    case Kind::kReshape:
      return builder.Alias(operation);
    case Kind::kBinary:
    case Kind::kUnary:
      break;
  }
  return AddElementwise(builder, operation);
}

}  // namespace

bool CanRunOnCpu(const Subgraph& graph, int node) {
  for (const Indices tensors : {graph.node(node).inputs, graph.node(node).outputs}) {
    for (const int32_t tensor : tensors) {
      if (tensor != kNoTensor && graph.tensor(tensor).device) return false;
    }
  }
  return ActiveVectorInfo().lanes != 0;
}

bool CanLower(const Subgraph& graph, const Operation& operation) {
  return HasSupportedTypes(graph, operation) && HasModestSizes(operation);
}

Result<Program> Lower(Subgraph& graph, std::vector<Operation> operations, Indices outputs,
                      Precision precision, WeightCache& weights) {
  Builder builder(graph, outputs, precision, weights);
  ChooseWidenedTensors(builder, operations, outputs);
  for (Operation& operation : operations) {
    ReshapeForTiles(graph, operation);
    if (!HasModestSizes(operation)) return Unsupported("{} is too large", operation.name);
    LISSOM_TRY(AddLayers(builder, operation));
    builder.ReleaseConstants();
  }
  return builder.TakeProgram();
}

}  // namespace lissom::cpu
