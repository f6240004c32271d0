// Choosing what runs each node, and where each tensor lives.

#include <algorithm>
#include <cstring>

#include "lissom/runtime/interpreter.h"
#include "lissom/runtime/memory_planner.h"
#include "runtime/partitioner.h"

namespace lissom {

Status Subgraph::ChooseSteps() {
  const std::span<Backend* const> backends = interpreter_.options_.backends;
  if (backends.empty()) return AddSteps({order_, {}, {}}, nullptr);

  // Owner 0 is the portable ops; owner n is backend n - 1.
  Array<int8_t> owners(allocator());
  LISSOM_TRY(owners.Resize(nodes_.size(), 0));
  for (const int32_t index : order_) {
    const Node& node = nodes_[index];
    if (node.timing == NodeTiming::kFolded) owners[index] = Partitioner::kSkip;
    if (node.timing != NodeTiming::kStatic || !node.op->has(kStandard)) continue;
    const auto is_dynamic = [&](int32_t tensor) {
      return tensor != kNoTensor && role(tensor) == TensorRole::kDynamic;
    };
    if (std::ranges::any_of(node.inputs, is_dynamic)) continue;
    if (std::ranges::any_of(node.outputs, is_dynamic)) continue;
    const auto backend = std::ranges::find_if(
        backends, [&](Backend* candidate) { return candidate->Supports(*this, index); });
    if (backend != backends.end())
      owners[index] = static_cast<int8_t>(backend - backends.begin() + 1);
  }
  Partitioner partitioner(*this);
  LISSOM_TRY(partitioner.Split(owners, static_cast<int>(backends.size()) + 1));
  while (partitioner.HasNext()) {
    LISSOM_ASSIGN(const Partition partition, partitioner.Next());
    const int owner = owners[partition.nodes.front()];
    LISSOM_TRY(AddSteps(partition, owner == 0 ? nullptr : backends[owner - 1]));
  }
  return OkStatus();
}

Status Subgraph::AddSteps(const Partition& partition, Backend* backend) {
  if (backend != nullptr) {
    Step step;
    step.node = partition.nodes.back();
    step.first_tensor = step_tensors_.size();
    step.tensor_count = partition.inputs.size() + partition.outputs.size();
    for (const int32_t tensor : partition.inputs) LISSOM_TRY(step_tensors_.Append(tensor));
    for (const int32_t tensor : partition.outputs) LISSOM_TRY(step_tensors_.Append(tensor));
    LISSOM_TRY(steps_.Append(step));
    if (const Result<BackendKernel*> kernel = backend->Compile(*this, partition); kernel.ok()) {
      steps_[steps_.size() - 1].kernel = *kernel;
      return OkStatus();
    }
    LISSOM_TRY(steps_.Resize(steps_.size() - 1));
  }
  for (const int32_t node : partition.nodes) {
    if (nodes_[node].timing == NodeTiming::kFolded) continue;
    for (const int32_t tensor : nodes_[node].inputs) {
      if (tensor != kNoTensor && is_constant(tensor)) LISSOM_TRY(LoadConstant(tensor, true));
    }
    Step step;
    step.node = node;
    LISSOM_TRY(steps_.Append(step));
  }
  return OkStatus();
}

Status Subgraph::PlanArena() {
  const auto step_count = static_cast<int32_t>(steps_.size());
  Array<BufferUse> uses(allocator());
  Array<int32_t> use_of_tensor(allocator());
  LISSOM_TRY(use_of_tensor.Resize(tensors_.size(), -1));
  const auto touch = [&](Indices tensors, int32_t step) -> Status {
    for (const int32_t tensor : tensors) {
      if (tensor == kNoTensor || role(tensor) != TensorRole::kActivation) continue;
      const size_t bytes = tensors_[tensor].bytes;
      if (states_[tensor].is_bound) {
        LISSOM_ENSURE(bytes <= states_[tensor].capacity,
                      "tensor {} needs {} bytes, but the buffer bound to it has {}", tensor, bytes,
                      states_[tensor].capacity);
      } else if (use_of_tensor[tensor] != -1) {
        uses[use_of_tensor[tensor]].last = step;
      } else {
        use_of_tensor[tensor] = static_cast<int32_t>(uses.size());
        LISSOM_TRY(uses.Append({bytes, step, step}));
      }
    }
    return OkStatus();
  };
  const auto scratch_bytes = [&](const Step& step) -> size_t {
    if (step.kernel != nullptr) return step.kernel->scratch_bytes();
    return nodes_[step.node].timing == NodeTiming::kStatic ? nodes_[step.node].scratch_bytes : 0;
  };

  LISSOM_TRY(touch(inputs(), 0));
  for (int32_t index = 0; index < step_count; ++index) {
    const Step& step = steps_[index];
    if (step.kernel != nullptr) {
      LISSOM_TRY(
          touch(Indices(step_tensors_).subspan(step.first_tensor, step.tensor_count), index));
    } else {
      LISSOM_TRY(touch(nodes_[step.node].inputs, index));
      LISSOM_TRY(touch(nodes_[step.node].outputs, index));
    }
  }
  // Inputs stay alive too, so that a caller may invoke again without writing them again.
  LISSOM_TRY(touch(inputs(), step_count));
  LISSOM_TRY(touch(outputs(), step_count));
  size_t next_scratch = uses.size();
  for (int32_t index = 0; index < step_count; ++index) {
    const size_t bytes = scratch_bytes(steps_[index]);
    if (bytes != 0) LISSOM_TRY(uses.Append({bytes, index, index}));
  }

  const size_t alignment = allocator().tensor_alignment();
  LISSOM_ASSIGN(const size_t total, PlanMemory(uses, alignment, allocator()));
  // At least one byte, so that even empty tensors have an address.
  arena_ = allocator().Allocate(std::max<size_t>(total, 1), alignment);
  if (arena_ == nullptr) return OutOfMemory(total);
  arena_bytes_ = total;
  char* const base = static_cast<char*>(arena_);
  for (int tensor = 0; tensor < tensor_count(); ++tensor) {
    if (use_of_tensor[tensor] == -1) continue;
    tensors_[tensor].data = base + uses[use_of_tensor[tensor]].offset;
  }
  for (Step& step : steps_) {
    if (scratch_bytes(step) == 0) continue;
    (step.kernel != nullptr ? step.scratch : nodes_[step.node].scratch) =
        base + uses[next_scratch++].offset;
  }
  for (const int32_t tensor : inputs()) {
    if (use_of_tensor[tensor] != -1) std::memset(tensors_[tensor].data, 0, tensors_[tensor].bytes);
  }
  return OkStatus();
}

void Subgraph::ReleasePlan() {
  for (const Step& step : steps_) {
    if (step.kernel != nullptr) step.kernel->Destroy();
  }
  steps_.Clear();
  step_tensors_.Clear();
  if (arena_ == nullptr) return;
  for (int tensor = 0; tensor < tensor_count(); ++tensor) {
    if (role(tensor) == TensorRole::kActivation) Disown(tensor);
  }
  allocator().Free(arena_, std::max<size_t>(arena_bytes_, 1));
  arena_ = nullptr;
  arena_bytes_ = 0;
}

}  // namespace lissom
