#pragma once

#include <cstdint>

#include "lissom/runtime/subgraph.h"

namespace lissom {

// Groups a graph's nodes by owner into partitions that can run one after another, making each as
// large as the data flow allows. Nodes with effects keep their order.
class Partitioner {
 public:
  // An owner for nodes to leave out, whose outputs count as constants.
  static constexpr int8_t kSkip = -1;

  explicit Partitioner(const Subgraph& graph);

  // `owners[node]` is kSkip or in [0, owner_count), for each node of the execution order.
  Status Split(std::span<const int8_t> owners, int owner_count);

  bool HasNext() const { return next_ < nodes_.size(); }
  // The result is valid until the next call.
  Result<Partition> Next();

 private:
  const Subgraph& graph_;
  Array<int32_t> node_rounds_;  // Partitions run in order of round.
  Array<int32_t> last_read_;    // Per tensor: the last round that reads it.
  Array<int32_t> listed_in_;    // Per tensor: the last round that listed it as an input.
  Array<int32_t> nodes_;        // Sorted by round.
  Array<int32_t> inputs_;
  Array<int32_t> outputs_;
  size_t next_ = 0;
};

}  // namespace lissom
