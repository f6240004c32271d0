// Which nodes the GPU takes, and which layer runs each step.

#include <algorithm>

#include "backends/gles/layers/layers.h"
#include "backends/gles/plan.h"

namespace lissom::gles {
namespace {

using passes::Kind;
using passes::Operation;

bool IsFloat(const Subgraph& graph, int32_t tensor) {
  return tensor == kNoTensor || graph.tensor(tensor).type == DataType::kFloat32;
}

bool CanLower(const Subgraph& graph, const Operation& operation, size_t max_buffer_bytes) {
  for (const int32_t tensor :
       {operation.input, operation.second, operation.filter, operation.bias}) {
    if (!IsFloat(graph, tensor)) return false;
  }
  switch (operation.kind) {
    case Kind::kConv:
    case Kind::kDepthwise:
    case Kind::kTransposeConv:
      return IsModestConvolution(operation, max_buffer_bytes);
    case Kind::kMaxPool:
    case Kind::kAveragePool:
      return CoveredTaps(operation.window) <= kMaxTurns * kMaxGroupSize;
    case Kind::kSoftmax:
    case Kind::kChannelSum:
      return operation.input_shape.channels <= kMaxTurns * kMaxGroupSize;
    case Kind::kResizeBilinear:
    case Kind::kPad:
    case Kind::kReshape:
    case Kind::kBinary:
    case Kind::kUnary:
      return true;
    default:
      return false;
  }
}

std::string NameOf(const Step& step) {
  std::string name;
  if (step.pool) name.append("+").append(step.pool->name);
  for (const std::optional<Stage>* stage : {&step.depthwise, &step.main}) {
    if (!stage->has_value()) continue;
    name.append("+").append((*stage)->operation.name);
    for (const Operation& operation : (*stage)->tail) name.append("+").append(operation.name);
  }
  return name.substr(1);
}

void AddStep(Builder& builder, const Step& step) {
  if (!step.main) {
    if (IsMediaPipeOp(builder.graph(), step.node)) return AddMediaPipeOp(builder, step.node);
    return AddMoves(builder, step.node, MovesOf(builder.graph(), step.node));
  }
  const Stage& stage = *step.main;
  const Operation& operation = stage.operation;
  if (operation.kind == Kind::kReshape) return builder.Alias(operation.output, operation.input, 0);

  Layer& layer = builder.AddLayer(NameOf(step), step.node);
  layer.WriteImage(stage.last().output, operation.output_shape);
  if (operation.kind == Kind::kDepthwise) return AddDepthwise(builder, layer, stage);
  layer.Define("FINISH", FinishText(builder, layer, stage));
  switch (operation.kind) {
    case Kind::kConv:
    case Kind::kTransposeConv:
      return AddConv(builder, layer, step);
    case Kind::kMaxPool:
    case Kind::kAveragePool:
      return AddPool(layer, operation);
    case Kind::kSoftmax:
    case Kind::kChannelSum:
      return AddChannelReduction(layer, operation);
    case Kind::kResizeBilinear:
      return AddResize(layer, operation);
    case Kind::kPad:
      return AddPad(layer, operation);
    default:
      return AddElementwise(builder, layer, operation);
  }
}

Status CheckFits(size_t bytes, size_t limit) {
  if (bytes <= limit) return OkStatus();
  return ResourceExhausted("the model needs a buffer of {} bytes, past the GPU's limit of {}",
                           bytes, limit);
}

}  // namespace

bool CanLower(const Subgraph& graph, int node, size_t max_buffer_bytes) {
  const Node& candidate = graph.node(node);
  if (candidate.inputs.empty() || candidate.inputs[0] == kNoTensor || candidate.outputs.empty() ||
      !IsFloat(graph, candidate.outputs[0])) {
    return false;
  }
  bool lacks_input = false;
  for (const Indices tensors : {candidate.inputs, candidate.outputs}) {
    for (const int32_t index : tensors) {
      lacks_input |= index == kNoTensor;
      if (index == kNoTensor) continue;
      const Tensor& tensor = graph.tensor(index);
      if (tensor.bytes == 0 || tensor.bytes > max_buffer_bytes ||
          graph.def().tensor(index).is_sparse() ||
          (tensor.device && tensor.device.kind != DeviceKind::kGlBuffer)) {
        return false;
      }
    }
  }
  if (const std::optional<Operation> operation = passes::Describe(graph, node)) {
    return CanLower(graph, *operation, max_buffer_bytes);
  }
  return !lacks_input && IsFloat(graph, candidate.inputs[0]) &&
         (IsMediaPipeOp(graph, node) || !MovesOf(graph, node).empty());
}

Result<Plan> Lower(Subgraph& graph, const Partition& partition, Precision precision,
                   size_t max_buffer_bytes) {
  const std::vector<Step> steps = MakeSteps(graph, partition);
  for (const int32_t tensor : partition.inputs) {
    if (graph.is_constant(tensor)) LISSOM_TRY(graph.LoadConstant(tensor, /*keep=*/false));
  }
  Builder builder(graph, precision);
  for (const Step& step : steps) {
    AddStep(builder, step);
    LISSOM_TRY(CheckFits(builder.parameter_bytes(), max_buffer_bytes));
  }
  LISSOM_ASSIGN(Plan plan, builder.Finish(partition.outputs));
  for (const int32_t tensor : partition.inputs) {
    if (graph.is_constant(tensor)) graph.UnloadConstant(tensor);
  }
  LISSOM_TRY(CheckFits(std::ranges::max(plan.buffer_bytes), max_buffer_bytes));
  return plan;
}

}  // namespace lissom::gles
