// Running a prepared graph.

#include "lissom/runtime/interpreter.h"
#include "runtime/graph_call.h"
#include "runtime/node_context.h"

namespace lissom {

Status Subgraph::Invoke() {
  if (!prepared_) return FailedPrecondition("tensors are not allocated; call Prepare first");
  LISSOM_TRY(GraphCall::Check(interpreter_, busy_, index_));
  const GraphCall call(interpreter_, busy_);
  for (int index = 0; index < step_count(); ++index) {
    if (const Status status = RunStep(step(index)); !status.ok()) {
      // The nodes that did not run have missed any change of shape.
      for (Node& node : nodes_) {
        if (node.timing == NodeTiming::kDeferred) node.is_prepared = false;
      }
      return status;
    }
  }
  return OkStatus();
}

Status Subgraph::RunStep(const Step& step) {
  LISSOM_TRY(interpreter_.CheckCancelled());
  StepObserver* observer = interpreter_.call_depth_ == 1 ? interpreter_.observer_ : nullptr;
  if (!kIsFirmware && step.kernel != nullptr) return step.kernel->Run(step.scratch, observer);
  if (nodes_[step.node].timing == NodeTiming::kFolded) return OkStatus();
  if (observer != nullptr) observer->BeginStep();
  const Status status = RunNode(step.node);
  if (observer != nullptr) observer->EndStep(nodes_[step.node].op->name(), step.node);
  return Annotate(step.node, status);
}

Status Subgraph::RunPortable(int node) { return Annotate(node, RunNode(node)); }

Status Subgraph::RunNode(int index) {
  const Node& node = nodes_[index];
  if (!kIsFirmware && has_device_tensors_ && !node.op->has(kReadsDevice)) {
    for (const Indices tensors : {node.inputs, node.outputs}) {
      for (const int32_t tensor : tensors) {
        if (tensor == kNoTensor || !tensors_[tensor].device) continue;
        return Unsupported("tensor {} is in a device buffer, but this op runs on the host", tensor);
      }
    }
  }
  // A node without outputs can be deferred in a graph that has no dynamic tensor.
  const bool is_fixed = !has_dynamic_tensors_ && node.timing == NodeTiming::kStatic;
  return is_fixed ? CallRun(index) : RunDynamicNode(index);
}

Status Subgraph::RunDynamicNode(int index) {
  const Node& node = nodes_[index];
  for (const int32_t tensor : node.outputs) states_[tensor].is_resized = false;
  if (node.timing == NodeTiming::kDeferred) {
    bool is_stale = node.needs_values || !node.is_prepared;
    for (const int32_t tensor : node.inputs) {
      is_stale |=
          tensor != kNoTensor && role(tensor) == TensorRole::kDynamic && states_[tensor].is_resized;
    }
    if (is_stale) LISSOM_TRY(CallPrepare(index, true));
  }
  LISSOM_TRY(CallRun(index));
  for (const int32_t tensor : node.outputs) {
    LISSOM_ENSURE(
        tensors_[tensor].data != nullptr || tensors_[tensor].bytes == 0 || tensors_[tensor].device,
        "the op left tensor {} without a size", tensor);
  }
  return OkStatus();
}

Status Subgraph::CallRun(int index) {
  NodeContext services(*this, index, true);
  const Node& node = nodes_[index];
  RunContext context(services, node.scratch, &services);
  return node.op->run(node.params, context);
}

Status Subgraph::Annotate(int node, const Status& status) const {
  if (status.ok()) return OkStatus();
  return status.WithContext("node {} ({})", node, nodes_[node].op->name());
}

}  // namespace lissom
