// SIMD kernels for ops that need their whole tensors, and so gain nothing from chains of rows.
#pragma once

#include <functional>

#include "backends/cpu/layer.h"
#include "lissom/runtime/subgraph.h"

namespace lissom::cpu {

class Builder;
class ThreadPool;
class WeightCache;

class NodeBackend final : public Backend {
 public:
  NodeBackend(ThreadPool& pool, WeightCache& weights) : pool_(pool), weights_(weights) {}

  bool Supports(const Subgraph& graph, int node) override;
  Result<BackendKernel*> Compile(Subgraph& graph, const Partition& partition) override;

 private:
  ThreadPool& pool_;
  WeightCache& weights_;
};

struct NodeKernel {
  // Computes one share of the outputs. Returns false to have the portable op run instead, which
  // is how a kernel leaves errors and rare cases to it.
  std::function<bool(std::byte* scratch, Share share)> run;
  size_t scratch_bytes = 0;  // For each share.
  int64_t work = 0;          // In multiply-adds or their equivalent.
  int32_t most_shares = 1;
};

struct NodeFamily {
  bool (*supports)(const Subgraph& graph, int node);
  Result<NodeKernel> (*make)(Builder& builder, int node);
};

extern const NodeFamily kCurveFamily;
extern const NodeFamily kFftFamily;
extern const NodeFamily kGatherFamily;
extern const NodeFamily kLstmFamily;
extern const NodeFamily kMeanFamily;
extern const NodeFamily kMoveFamily;
extern const NodeFamily kTransposeFamily;
extern const NodeFamily kVariableFamily;

// Null for other ops, and for those that a selective build leaves out.
const NodeFamily* FindNodeFamily(BuiltinOp code);

// What the portable op's Prepare worked out.
template <typename Params>
const Params& ParamsOf(const Subgraph& graph, int node) {
  return *static_cast<const Params*>(graph.node(node).params);
}

}  // namespace lissom::cpu
