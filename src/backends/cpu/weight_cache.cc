#include "backends/cpu/weight_cache.h"

#include <utility>

namespace lissom::cpu {
namespace {

// As it is stored, or expanded from that, in at most the two steps of sparse fp16 weights.
bool IsFromTheFile(const Subgraph& graph, int32_t tensor) {
  for (int step = 0; step < 2 && graph.role(tensor) == TensorRole::kFolded; ++step) {
    const Node& node = graph.node(graph.producer(tensor));
    if (!node.op->has(kExpandsWeights)) return false;
    tensor = node.inputs[0];
  }
  return graph.role(tensor) == TensorRole::kConstant;
}

}  // namespace

std::shared_ptr<const PackedWeights> CachedWeights::Find(const Layout& layout) const {
  for (const auto& [its_layout, packed] : kept_) {
    if (its_layout == layout) return packed;
  }
  return nullptr;
}

void CachedWeights::Offer(const Layout& layout, std::shared_ptr<const PackedWeights> packed) {
  if (!std::exchange(was_packed_, true)) return;
  kept_[1] = std::exchange(kept_[0], {layout, std::move(packed)});
}

CachedWeights* WeightCache::For(const Subgraph& graph, const passes::Operation& operation) {
  if (!IsFromTheFile(graph, operation.filter) ||
      (operation.bias != kNoTensor && !IsFromTheFile(graph, operation.bias))) {
    return nullptr;
  }
  return &layers_[{graph.index(), operation.node, operation.filter, operation.filter_layout.first}];
}

}  // namespace lissom::cpu
