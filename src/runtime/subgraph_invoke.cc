// Running a prepared graph.

#include <algorithm>

#include "lissom/runtime/interpreter.h"
#include "runtime/graph_call.h"
#include "runtime/node_context.h"

namespace lissom {

Status Subgraph::Invoke() {
  if (!prepared_) return FailedPrecondition("tensors are not allocated; call Prepare first");
  LISSOM_TRY(GraphCall::Check(interpreter_, busy_, index_));
  const GraphCall call(interpreter_, busy_);
  for (const Step& step : steps_) {
    LISSOM_TRY(interpreter_.CheckCancelled());
    LISSOM_TRY(RunStep(step));
  }
  return OkStatus();
}

Status Subgraph::RunStep(const Step& step) {
  StepObserver* observer = interpreter_.call_depth_ == 1 ? interpreter_.observer_ : nullptr;
  if (step.kernel != nullptr) return step.kernel->Run(step.scratch, observer);
  if (observer != nullptr) observer->BeginStep();
  const Status status = RunNode(step.node);
  if (observer != nullptr) observer->EndStep(nodes_[step.node].op->name(), step.node);
  return Annotate(step.node, status);
}

Status Subgraph::RunPortable(int node) { return Annotate(node, RunNode(node)); }

Status Subgraph::RunNode(int index) {
  const Node& node = nodes_[index];
  if (has_device_tensors_ && !node.op->has(kReadsDevice)) {
    for (const Indices tensors : {node.inputs, node.outputs}) {
      for (const int32_t tensor : tensors) {
        if (tensor == kNoTensor || !tensors_[tensor].device) continue;
        return Unsupported("tensor {} is in a device buffer, but this op runs on the host", tensor);
      }
    }
  }
  if (node.timing == NodeTiming::kDeferred) {
    const auto was_resized = [&](int32_t tensor) {
      return tensor != kNoTensor && states_[tensor].resized_at > node.prepared_at;
    };
    if (node.needs_values || node.prepared_at == 0 ||
        std::ranges::any_of(node.inputs, was_resized)) {
      LISSOM_TRY(CallPrepare(index, true));
    }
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
