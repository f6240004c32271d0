#include "runtime/partitioner.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace lissom {
namespace {

constexpr int32_t kNoRound = -1;

bool HasEffects(const Subgraph& graph, const Node& node) {
  return node.op->has(kStateful) || std::ranges::any_of(node.inputs, [&](int32_t tensor) {
           return tensor != kNoTensor && graph.role(tensor) == TensorRole::kVariable;
         });
}

}  // namespace

Partitioner::Partitioner(const Subgraph& graph)
    : graph_(graph),
      node_rounds_(graph.allocator()),
      last_read_(graph.allocator()),
      listed_in_(graph.allocator()),
      nodes_(graph.allocator()),
      inputs_(graph.allocator()),
      outputs_(graph.allocator()) {}

// Owners take turns, round after round; a node joins the first of its owner's rounds in which its
// inputs are ready.
Status Partitioner::Split(std::span<const int8_t> owners, int owner_count) {
  LISSOM_TRY(node_rounds_.Resize(graph_.node_count(), kNoRound));
  LISSOM_TRY(last_read_.Resize(graph_.tensor_count(), kNoRound));
  LISSOM_TRY(listed_in_.Resize(graph_.tensor_count(), kNoRound));
  const Indices order = graph_.execution_order();
  int32_t last_effect = 0;
  for (size_t position = 0; position < order.size(); ++position) {
    const int32_t index = order[position];
    if (owners[index] == kSkip) continue;
    const Node& node = graph_.node(index);
    const bool has_effects = HasEffects(graph_, node);
    int32_t round = has_effects ? last_effect : 0;
    for (const int32_t tensor : node.inputs) {
      if (tensor == kNoTensor || graph_.producer(tensor) == -1) continue;
      round = std::max(round, node_rounds_[graph_.producer(tensor)]);
    }
    while (round % owner_count != owners[index]) ++round;
    node_rounds_[index] = round;
    if (has_effects) last_effect = round;
    for (const int32_t tensor : node.inputs) {
      if (tensor != kNoTensor) last_read_[tensor] = std::max(last_read_[tensor], round);
    }
    LISSOM_TRY(nodes_.Append(static_cast<int32_t>(position)));
  }
  for (const int32_t tensor : graph_.outputs()) {
    last_read_[tensor] = std::numeric_limits<int32_t>::max();
  }
  std::sort(nodes_.begin(), nodes_.end(), [&](int32_t a, int32_t b) {
    return std::pair(node_rounds_[order[a]], a) < std::pair(node_rounds_[order[b]], b);
  });
  for (int32_t& position : nodes_) position = order[position];
  return OkStatus();
}

Result<Partition> Partitioner::Next() {
  const size_t first = next_;
  const int32_t round = node_rounds_[nodes_[first]];
  LISSOM_TRY(inputs_.Resize(0));
  LISSOM_TRY(outputs_.Resize(0));
  for (; HasNext() && node_rounds_[nodes_[next_]] == round; ++next_) {
    const Node& node = graph_.node(nodes_[next_]);
    for (const int32_t tensor : node.inputs) {
      if (tensor == kNoTensor || listed_in_[tensor] == round) continue;
      if (graph_.producer(tensor) != -1 && node_rounds_[graph_.producer(tensor)] == round) continue;
      listed_in_[tensor] = round;
      LISSOM_TRY(inputs_.Append(tensor));
    }
    for (const int32_t tensor : node.outputs) {
      if (last_read_[tensor] > round) LISSOM_TRY(outputs_.Append(tensor));
    }
  }
  return Partition{Indices(nodes_).subspan(first, next_ - first), inputs_, outputs_};
}

}  // namespace lissom
