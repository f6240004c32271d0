#include "backends/gles/steps.h"

#include <algorithm>

namespace lissom::gles {
namespace {

using passes::ImageShape;
using passes::Kind;
using passes::Operation;

// Keeps shaders short.
constexpr size_t kMaxTail = 6;
constexpr int64_t kMaxFusedPoolTaps = 9;

class StepFuser {
 public:
  // `needed` are the tensors that something other than `operations` reads.
  StepFuser(const Subgraph& graph, const std::vector<Operation>& operations, Indices needed)
      : graph_(graph), steps_(graph.node_count()), readers_(graph.tensor_count()) {
    for (const int32_t tensor : needed) ++readers_[tensor];
    for (const Operation& operation : operations) {
      ++readers_[operation.input];
      if (operation.second != kNoTensor) ++readers_[operation.second];
    }
    for (const Operation& operation : operations) Add(operation);
  }

  // By the last node that each covers.
  std::vector<std::optional<Step>>& steps() { return steps_; }

 private:
  // The step that writes a tensor which has one reader, if that sees it in the same shape.
  Step* PrivateWriter(int32_t tensor, const ImageShape& shape) {
    const int node = graph_.producer(tensor);
    if (node == -1 || !steps_[node] || readers_[tensor] != 1) return nullptr;
    const Operation& writer = steps_[node]->main->operation;
    return writer.kind != Kind::kReshape && writer.output_shape == shape ? &*steps_[node] : nullptr;
  }

  Step Take(Step& step) {
    Step taken = std::move(step);
    steps_[taken.node].reset();
    return taken;
  }

  bool FitsInTail(const Operation& operation) const {
    if (operation.kind == Kind::kUnary) return true;
    if (operation.kind != Kind::kBinary || !graph_.is_constant(operation.second)) return false;
    const Shape& constant = graph_.tensor(operation.second).shape;
    return constant.elements() == constant.back() &&
           operation.input_shape == operation.output_shape;
  }

  void Add(const Operation& operation) {
    Step* const writer = PrivateWriter(operation.input, operation.input_shape);
    Step step;
    if (writer != nullptr && FitsInTail(operation) && writer->main->tail.size() < kMaxTail) {
      step = Take(*writer);
      step.main->tail.push_back(operation);
    } else {
      step.main = Stage{operation};
      if (writer != nullptr && IsPointwise(operation) &&
          writer->main->operation.kind == Kind::kDepthwise &&
          operation.input_shape.channels <= kMaxStagedChannels) {
        step.depthwise = Take(*writer).main;
      }
      if (operation.kind == Kind::kConv && operation.second != kNoTensor) AbsorbPool(step);
    }
    step.node = operation.node;
    steps_[step.node] = std::move(step);
  }

  void AbsorbPool(Step& conv) {
    const int32_t residual = conv.main->operation.second;
    Step* const writer = PrivateWriter(residual, ImageShape::Of(graph_.tensor(residual).shape));
    if (writer == nullptr || !writer->main->tail.empty()) return;
    const Operation& pool = writer->main->operation;
    if (pool.kind == Kind::kMaxPool && !pool.clamps() &&
        int64_t{pool.window.x.taps} * pool.window.y.taps <= kMaxFusedPoolTaps) {
      conv.pool = Take(*writer).main->operation;
    }
  }

  const Subgraph& graph_;
  std::vector<std::optional<Step>> steps_;
  std::vector<int32_t> readers_;
};

}  // namespace

bool IsPointwise(const Operation& operation) {
  const auto is_identity = [](const ops::WindowAxis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.padding == 0 && axis.input == axis.output;
  };
  return operation.kind == Kind::kConv && is_identity(operation.window.x) &&
         is_identity(operation.window.y);
}

std::vector<Step> MakeSteps(const Subgraph& graph, const Partition& partition) {
  std::vector<Operation> operations;
  std::vector<int32_t> other_nodes;
  std::vector<int32_t> needed(partition.outputs.begin(), partition.outputs.end());
  for (const int32_t node : partition.nodes) {
    if (std::optional<Operation> operation = passes::Describe(graph, node)) {
      operations.push_back(*std::move(operation));
    } else {
      other_nodes.push_back(node);
      needed.insert(needed.end(), graph.node(node).inputs.begin(), graph.node(node).inputs.end());
    }
  }
  StepFuser fuser(graph, passes::Fuse(graph, std::move(operations), needed), needed);
  for (const int32_t node : other_nodes) fuser.steps()[node] = Step{.node = node};

  std::vector<Step> steps;
  for (const int32_t node : partition.nodes) {
    if (std::optional<Step>& step = fuser.steps()[node]) steps.push_back(*std::move(step));
  }
  return steps;
}

}  // namespace lissom::gles
