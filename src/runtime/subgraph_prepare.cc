// Shape inference and constant folding.

#include <algorithm>
#include <cstring>

#include "lissom/runtime/interpreter.h"
#include "runtime/block_list.h"
#include "runtime/graph_call.h"
#include "runtime/node_context.h"

namespace lissom {
namespace {

// A compact plan folds results up to this size, which covers shapes and indices.
constexpr size_t kMaxCompactFold = 64;

template <typename Predicate>
bool AnyTensor(Indices tensors, Predicate predicate) {
  return std::ranges::any_of(
      tensors, [&](int32_t tensor) { return tensor != kNoTensor && predicate(tensor); });
}

}  // namespace

Status Subgraph::Prepare() {
  if (prepared_) return OkStatus();
  LISSOM_TRY(GraphCall::Check(interpreter_, busy_, index_));
  const GraphCall call(interpreter_, busy_);
  ReleasePlan();
  LISSOM_TRY(PrepareNodes());
  LISSOM_TRY(ChooseSteps());
  for (const int32_t tensor : outputs()) {
    if (is_constant(tensor)) LISSOM_TRY(LoadConstant(tensor, /*keep=*/true));
  }
  has_dynamic_tensors_ = false;
  for (int tensor = 0; tensor < tensor_count(); ++tensor) {
    if (role(tensor) == TensorRole::kFolded && !states_[tensor].is_kept) Disown(tensor);
    if (role(tensor) == TensorRole::kDynamic) has_dynamic_tensors_ = true;
  }
  LISSOM_TRY(PlanArena());
  prepared_ = true;
  return OkStatus();
}

Status Subgraph::PrepareNodes() {
  // Includes replaced nodes, whose outputs may have been folded or dynamic before.
  for (const Node& node : nodes_) {
    for (const int32_t tensor : node.outputs) {
      Disown(tensor);
      TensorState& state = states_[tensor];
      state.role = TensorRole::kActivation;
      state.is_lazy = state.is_kept = false;
    }
  }
  for (const int32_t node : order_) LISSOM_TRY(Annotate(node, PrepareNode(node)));
  return OkStatus();
}

Status Subgraph::PrepareNode(int index) {
  Node& node = nodes_[index];
  const auto is_dynamic = [&](int32_t tensor) { return role(tensor) == TensorRole::kDynamic; };
  // A string input's size varies, but its shape is as fixed as any input's.
  const auto lacks_shape = [&](int32_t tensor) {
    return is_dynamic(tensor) && producer(tensor) != -1;
  };
  node.timing = NodeTiming::kStatic;
  node.needs_values = false;
  node.is_prepared = false;
  const bool postponed = AnyTensor(node.inputs, lacks_shape);
  if (!postponed) {
    const Status status = CallPrepare(index, false);
    if (!node.needs_values) LISSOM_TRY(status);
  }
  if (postponed || node.needs_values) {
    node.timing = NodeTiming::kDeferred;
    for (const int32_t tensor : node.outputs) states_[tensor].role = TensorRole::kDynamic;
    return OkStatus();
  }

  const bool inputs_known =
      node.op->has(kReadsShapesOnly) ||
      !AnyTensor(node.inputs, [&](int32_t tensor) { return !is_constant(tensor); });
  const bool outputs_free = !AnyTensor(node.outputs, [&](int32_t tensor) {
    return is_dynamic(tensor) || states_[tensor].is_bound ||
           (interpreter_.options_.compact && tensors_[tensor].bytes > kMaxCompactFold);
  });
  // Only Lissom's own ops are known to be pure.
  const bool is_pure = node.op->has(kStandard) && !node.op->has(kStateful);
  if (interpreter_.options_.fold_constants && is_pure && inputs_known && outputs_free) {
    return Fold(index);
  }
  return OkStatus();
}

Status Subgraph::CallPrepare(int index, bool during_inference) {
  Node& node = nodes_[index];
  const Op& op = *node.op;
  NodeContext context(*this, index, during_inference);
  node.is_prepared = false;
  FreeBlocks(allocator(), node.blocks);
  if (node.params == nullptr) {
    // An empty struct needs an address, but no memory.
    node.params = op.params_bytes == 0
                      ? this
                      : allocator().AllocateRecords({op.params_bytes, op.firmware_params_bytes});
    if (node.params == nullptr) return OutOfMemory(op.params_bytes);
  }
  std::memset(node.params, 0, op.params_bytes);
  if (context.has_input(op.typed_input) && !op.types.Contains(context.input(op.typed_input).type)) {
    return Unsupported("{} input is not supported", context.input(op.typed_input).type);
  }
  LISSOM_TRY(op.prepare(context, node.params));
  node.scratch_bytes = context.scratch_bytes();
  const size_t lead = context.overlap_lead();
  node.overlap_lead = lead >> Node::kLeadBits == 0 ? static_cast<uint32_t>(lead) : 0;
  node.scratch = nullptr;
  if (during_inference && node.scratch_bytes != 0) {
    node.scratch = context.AllocateParams({node.scratch_bytes});
    if (node.scratch == nullptr) return OutOfMemory(node.scratch_bytes);
  }
  node.is_prepared = true;
  return OkStatus();
}

Status Subgraph::Fold(int index) {
  Node& node = nodes_[index];
  node.timing = NodeTiming::kFolded;
  const bool is_lazy =
      node.op->has(kExpandsWeights) && !AnyTensor(node.inputs, [&](int32_t tensor) {
        return role(tensor) != TensorRole::kConstant;
      });
  for (const int32_t tensor : node.outputs) {
    states_[tensor].role = TensorRole::kFolded;
    states_[tensor].is_lazy = is_lazy;
  }
  if (is_lazy) return OkStatus();
  if (node.op->has(kReadsShapesOnly)) return RunFolded(index);
  for (const int32_t tensor : node.inputs) {
    if (tensor != kNoTensor) LISSOM_TRY(LoadConstant(tensor, /*keep=*/false));
  }
  LISSOM_TRY(RunFolded(index));
  for (const int32_t tensor : node.inputs) {
    if (tensor != kNoTensor) UnloadConstant(tensor);
  }
  return OkStatus();
}

Status Subgraph::RunFolded(int index) {
  Node& node = nodes_[index];
  for (const int32_t tensor : node.outputs) {
    LISSOM_TRY(Own(tensor, tensors_[tensor].shape, tensors_[tensor].bytes));
  }
  Array<int64_t> scratch(allocator());
  LISSOM_TRY(scratch.Resize(DivideRoundingUp(node.scratch_bytes, sizeof(int64_t))));
  node.scratch = scratch.begin();
  LISSOM_TRY(CallRun(index));
  for (const int32_t tensor : node.outputs) states_[tensor].is_loaded = true;
  return OkStatus();
}

Status Subgraph::LoadConstant(int tensor, bool keep) {
  LISSOM_ENSURE(is_constant(tensor), "tensor {} is not a constant", tensor);
  TensorState& state = states_[tensor];
  if (state.role == TensorRole::kFolded && !state.is_loaded) {
    if (!state.is_lazy) return FailedPrecondition("constant {} has been freed", tensor);
    LISSOM_TRY(Annotate(producer(tensor), RunFolded(producer(tensor))));
  }
  if (keep) state.is_kept = true;
  return OkStatus();
}

void Subgraph::UnloadConstant(int tensor) {
  if (states_[tensor].is_lazy && !states_[tensor].is_kept) Disown(tensor);
}

}  // namespace lissom
