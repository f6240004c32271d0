// Letting a delegate's nodes stand in for the graph's own.

#include <algorithm>
#include <numeric>

#include "lissom/runtime/subgraph.h"
#include "runtime/block_list.h"
#include "runtime/partitioner.h"

namespace lissom {

Status Subgraph::ReplaceNodes(Indices nodes, PartitionHandler& handler) {
  if (busy_) return FailedPrecondition("subgraph {} cannot be changed while it runs", index_);
  constexpr int8_t kKept = 0;
  constexpr int8_t kReplaced = 1;
  Array<int8_t> owners(allocator());
  LISSOM_TRY(owners.Resize(nodes_.size(), Partitioner::kSkip));
  for (const int32_t node : order_) owners[node] = kKept;
  for (const int32_t node : nodes) {
    LISSOM_ENSURE(node >= 0 && node < node_count() && owners[node] != Partitioner::kSkip,
                  "node {} is not in the execution order", node);
    owners[node] = kReplaced;
  }
  Partitioner partitioner(*this);
  LISSOM_TRY(partitioner.Split(owners, 2));

  const auto store = [&](Indices indices) -> Result<Indices> {
    void* block = AllocateBlock(allocator(), added_node_blocks_, {indices.size_bytes()});
    if (block == nullptr) return OutOfMemory(indices.size_bytes());
    CopyBytes(block, indices.data(), indices.size_bytes());
    return Indices(static_cast<const int32_t*>(block), indices.size());
  };
  Array<int32_t> order(allocator());
  while (partitioner.HasNext()) {
    LISSOM_ASSIGN(const Partition partition, partitioner.Next());
    if (owners[partition.nodes.front()] == kKept) {
      for (const int32_t node : partition.nodes) LISSOM_TRY(order.Append(node));
      continue;
    }
    Node node;
    LISSOM_ASSIGN(node.inputs, store(partition.inputs));
    LISSOM_ASSIGN(node.outputs, store(partition.outputs));
    const int index = node_count();
    LISSOM_TRY(order.Append(index));
    LISSOM_TRY(nodes_.Append(node));
    LISSOM_TRY(handler.CreateNode(partition, index, nodes_[index]));
  }
  LISSOM_TRY(order_.Resize(order.size()));
  std::ranges::copy(order, order_.begin());
  LinkProducers();
  // The nodes that computed lazy constants may be gone from the order.
  for (TensorState& state : states_) state.is_lazy = false;
  prepared_ = false;
  return OkStatus();
}

void Subgraph::RestoreNodes() {
  const int original_count = def().operator_count();
  if (node_count() == original_count) return;
  ReleasePlan();
  for (int node = original_count; node < node_count(); ++node) ReleaseNode(node);
  FreeBlocks(allocator(), added_node_blocks_);
  // Neither can fail: both arrays have had this size before.
  static_cast<void>(nodes_.Resize(original_count));
  static_cast<void>(order_.Resize(original_count));
  std::iota(order_.begin(), order_.end(), 0);
  LinkProducers();
  prepared_ = false;
}

}  // namespace lissom
