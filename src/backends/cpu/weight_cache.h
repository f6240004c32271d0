// Keeps what was made from a model's weights when its graphs are prepared again, so that a resize
// need not read them.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "lissom/runtime/subgraph.h"
#include "passes/operation.h"

namespace lissom::cpu {

struct PackedWeights;

// What is known of one layer's weights.
struct CachedWeights {
  // Whatever else decides how they are packed.
  using Layout = std::array<int32_t, 14>;

  std::shared_ptr<const PackedWeights> Find(const Layout& layout) const;
  // The first packing is not kept, since most models are resized at most once. After it the last
  // two are, which serves a batch that is sometimes one and sometimes more.
  void Offer(const Layout& layout, std::shared_ptr<const PackedWeights> packed);

  std::optional<int32_t> non_zero_count;

 private:
  bool was_packed_ = false;
  std::pair<Layout, std::shared_ptr<const PackedWeights>> kept_[2];
};

class WeightCache {
 public:
  // Null if the filter or the bias is computed, and so may depend on the inputs' shapes.
  CachedWeights* For(const Subgraph& graph, const passes::Operation& operation);
  void Clear() { layers_.clear(); }

 private:
  std::map<std::array<int32_t, 4>, CachedWeights> layers_;
};

}  // namespace lissom::cpu
