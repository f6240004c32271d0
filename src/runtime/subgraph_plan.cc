// Choosing what runs each node, and where each tensor lives.

#include <algorithm>
#include <bit>
#include <cstring>

#include "lissom/runtime/interpreter.h"
#include "lissom/runtime/memory_planner.h"
#include "runtime/partitioner.h"

namespace lissom {
namespace {

// Stands for an offset in an arena that is not yet allocated. Never null.
void* Placeholder(size_t offset) { return std::bit_cast<void*>(offset + 1); }

void Resolve(void*& pointer, void* arena) {
  if (pointer == nullptr) return;
  const size_t offset = std::bit_cast<size_t>(pointer) - 1;
  pointer = arena != nullptr ? static_cast<char*>(arena) + offset : nullptr;
}

}  // namespace

Status Subgraph::ChooseSteps() {
  const std::span<Backend* const> backends = interpreter_.options_.backends;
  if (kIsFirmware || backends.empty()) {
    for (const int32_t node : order_) LISSOM_TRY(KeepInputs(node));
    return OkStatus();
  }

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
    Backend* const backend = owner == 0 ? nullptr : backends[owner - 1];
    LISSOM_TRY(AddSteps(partition, backend));
    // A backend that fails and then withdraws leaves its nodes to the later backends.
    if (backend != nullptr && steps_[steps_.size() - 1].kernel == nullptr &&
        !backend->Supports(*this, partition.nodes.front())) {
      ReleasePlan();
      return ChooseSteps();
    }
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
    LISSOM_TRY(KeepInputs(node));
    Step step;
    step.node = node;
    LISSOM_TRY(steps_.Append(step));
  }
  return OkStatus();
}

// A portable op reads its constants in every inference.
Status Subgraph::KeepInputs(int node) {
  if (nodes_[node].timing == NodeTiming::kFolded) return OkStatus();
  for (const int32_t tensor : nodes_[node].inputs) {
    if (tensor != kNoTensor && is_constant(tensor)) LISSOM_TRY(LoadConstant(tensor, true));
  }
  return OkStatus();
}

// Leaves a Placeholder in each pointer that belongs in the arena, and returns the arena's size.
Result<size_t> Subgraph::PlaceBuffers() {
  Array<BufferUse> uses(allocator());
  Array<int32_t> use_of_tensor(allocator());
  LISSOM_TRY(use_of_tensor.Resize(tensors_.size(), -1));
  // The graphs that loops call pass some inputs on unchanged.
  const bool is_compact = interpreter_.options_.compact && index_ == 0;

  // The first pass counts the buffers, and the second describes them.
  int32_t tensor_uses = 0;
  const auto touch = [&](Indices tensors, int32_t at) {
    for (const int32_t tensor : tensors) {
      if (tensor == kNoTensor || !is_planned(tensor)) continue;
      if (use_of_tensor[tensor] == -1) use_of_tensor[tensor] = tensor_uses++;
      if (uses.empty()) continue;
      BufferUse& use = uses[use_of_tensor[tensor]];
      use.bytes = tensors_[tensor].bytes;
      use.first = std::min(use.first, at);
      use.last = at;
    }
  };
  for (const bool counting : {true, false}) {
    size_t next_scratch = counting ? 0 : tensor_uses;
    touch(inputs(), 0);
    for (int32_t index = 0; index < step_count(); ++index) {
      const Step current = step(index);
      if (!kIsFirmware && current.kernel != nullptr) {
        touch(Indices(step_tensors_).subspan(current.first_tensor, current.tensor_count), index);
      } else if (nodes_[current.node].timing != NodeTiming::kFolded) {
        touch(nodes_[current.node].inputs, index);
        touch(nodes_[current.node].outputs, index);
      }
      if (ScratchBytes(index) == 0) continue;
      if (!counting) uses[next_scratch] = {ScratchBytes(index), index, index};
      ++next_scratch;
    }
    // Inputs stay alive too, so that a caller may invoke again without writing them again.
    if (!is_compact) touch(inputs(), step_count());
    touch(outputs(), step_count());
    if (counting) LISSOM_TRY(uses.Resize(tensor_uses + next_scratch, {.first = INT32_MAX}));
  }
  for (int32_t index = 0; is_compact && !has_steps() && index < step_count(); ++index) {
    const Node& node = nodes_[order_[index]];
    if (node.timing != NodeTiming::kStatic || node.overlap_lead == 0) continue;
    const int32_t input = use_of_tensor[node.inputs[0]];
    const int32_t output = use_of_tensor[node.outputs[0]];
    if (input == -1 || output == -1 || uses[input].last != index) continue;
    uses[output].overwrites = input;
    uses[output].lead = std::min<size_t>(node.overlap_lead, uses[output].bytes);
  }

  LISSOM_ASSIGN(const size_t total, PlanMemory(uses, allocator().tensor_alignment(), allocator()));
  for (int tensor = 0; tensor < tensor_count(); ++tensor) {
    if (!is_planned(tensor)) continue;
    const int32_t use = use_of_tensor[tensor];
    tensors_[tensor].data = use != -1 ? Placeholder(uses[use].offset) : nullptr;
  }
  for (int32_t index = 0, next = tensor_uses; index < step_count(); ++index) {
    if (ScratchBytes(index) != 0) ScratchOf(index) = Placeholder(uses[next++].offset);
  }
  return total;
}

size_t Subgraph::ScratchBytes(int index) const {
  const Step current = step(index);
  if (!kIsFirmware && current.kernel != nullptr) return current.kernel->scratch_bytes();
  const Node& node = nodes_[current.node];
  return node.timing == NodeTiming::kStatic ? node.scratch_bytes : 0;
}

void*& Subgraph::ScratchOf(int index) {
  if (has_steps() && steps_[index].kernel != nullptr) return steps_[index].scratch;
  return nodes_[step(index).node].scratch;
}

Status Subgraph::PlanArena() {
  for (int tensor = 0; tensor < tensor_count(); ++tensor) {
    LISSOM_ENSURE(!states_[tensor].is_bound || role(tensor) != TensorRole::kActivation ||
                      tensors_[tensor].bytes <= capacities_[tensor],
                  "tensor {} needs {} bytes, but the buffer bound to it has {}", tensor,
                  tensors_[tensor].bytes, capacities_[tensor]);
  }
  // The planner's working memory is freed by now, so the arena can take its place.
  LISSOM_ASSIGN(const size_t total, PlaceBuffers());
  // At least one byte, so that even empty tensors have an address.
  arena_ = allocator().Allocate(std::max<size_t>(total, 1), allocator().tensor_alignment());
  for (int tensor = 0; tensor < tensor_count(); ++tensor) {
    if (!is_planned(tensor)) continue;
    Resolve(tensors_[tensor].data, arena_);
    if (states_[tensor].is_input && arena_ != nullptr) {
      std::memset(tensors_[tensor].data, 0, tensors_[tensor].bytes);
    }
  }
  for (int index = 0; index < step_count(); ++index) {
    if (ScratchBytes(index) != 0) Resolve(ScratchOf(index), arena_);
  }
  if (arena_ == nullptr) return OutOfMemory(total);
  arena_bytes_ = total;
  return OkStatus();
}

void Subgraph::ReleasePlan() {
  for (const Step& step : steps_) {
    if (!kIsFirmware && step.kernel != nullptr) step.kernel->Destroy();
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
