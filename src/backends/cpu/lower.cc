// Which operations the backend takes, and which layers stand for each.

#include "backends/cpu/layers/layers.h"

namespace lissom::cpu {
namespace {

using passes::Kind;

// Layers index within a band of rows with 32-bit byte offsets. Larger ops stay portable.
constexpr int64_t kMaxBandElements = int64_t{1} << 26;
// Sums of this many products of 8-bit values are exact in a float.
constexpr int32_t kMaxExactTaps = 256;

bool IsByte(DataType type) { return type == DataType::kInt8 || type == DataType::kUInt8; }

bool HasModestSizes(const Operation& operation) {
  const auto extent = [](const ops::WindowAxis& axis, int32_t outputs) {
    return static_cast<double>(outputs) * axis.stride +
           static_cast<double>(axis.taps) * axis.dilation;
  };
  const ImageShape& in = operation.input_shape;
  const ImageShape& out = operation.output_shape;
  const double width = std::max(extent(operation.window.x, out.width), 1.0 * in.width);
  const double channels = std::max(in.channels, out.channels) + 16.0;
  return extent(operation.window.y, BandRows(out)) * width * channels <= kMaxBandElements;
}

bool HasSupportedTypes(const Subgraph& graph, const Operation& operation) {
  const DataType type = graph.tensor(operation.input).type;
  const auto is = [&](int32_t tensor, DataType wanted) {
    return tensor == kNoTensor || graph.tensor(tensor).type == wanted;
  };
  if (!is(operation.output, type) || !is(operation.second, type)) return false;
  if (type == DataType::kFloat32) return is(operation.filter, type) && is(operation.bias, type);
  if (!IsByte(type)) return false;
  const bool has_byte_weights = is(operation.filter, type) && is(operation.bias, DataType::kInt32);
  switch (operation.kind) {
    case Kind::kConv:
      return has_byte_weights && graph.node(operation.node).op->code != BuiltinOp::kBatchMatmul;
    case Kind::kDepthwise:
      return has_byte_weights &&
             int64_t{operation.window.y.taps} * operation.window.x.taps <= kMaxExactTaps;
    case Kind::kPad:
    case Kind::kReshape:
      return true;
    default:
      return false;
  }
}

Status AddLayers(Builder& builder, const Operation& operation) {
  switch (operation.kind) {
    case Kind::kConv:
      return AddConv(builder, operation);
    case Kind::kDepthwise:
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
    case Kind::kReshape:
      return builder.Alias(operation);
    case Kind::kBinary:
    case Kind::kUnary:
      break;
  }
  return AddElementwise(builder, operation);
}

}  // namespace

bool CanLower(const Subgraph& graph, const Operation& operation) {
  return ActiveVectorInfo().lanes != 0 && HasSupportedTypes(graph, operation) &&
         HasModestSizes(operation);
}

Result<Program> Lower(Subgraph& graph, const std::vector<Operation>& operations, Indices outputs,
                      Precision precision) {
  Builder builder(graph, outputs, precision);
  for (const Operation& operation : operations) {
    if (!HasModestSizes(operation)) return Unsupported("{} is too large", operation.name);
    LISSOM_TRY(AddLayers(builder, operation));
    builder.ReleaseConstants();
  }
  return builder.TakeProgram();
}

}  // namespace lissom::cpu
