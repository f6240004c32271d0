// SIMD kernels for ops that need their whole tensors, and so gain nothing from chains of rows.
#pragma once

#include <functional>

#include "lissom/runtime/subgraph.h"

namespace lissom::cpu {

class Builder;
class ThreadPool;

class NodeBackend final : public Backend {
 public:
  explicit NodeBackend(ThreadPool& pool) : pool_(pool) {}

  bool Supports(const Subgraph& graph, int node) override;
  Result<BackendKernel*> Compile(Subgraph& graph, const Partition& partition) override;

 private:
  ThreadPool& pool_;
};

struct NodeKernel {
  std::function<void(std::byte* scratch)> run;
  size_t scratch_bytes = 0;
};

struct NodeFamily {
  bool (*supports)(const Subgraph& graph, int node);
  Result<NodeKernel> (*make)(Builder& builder, int node);
};

extern const NodeFamily kLstmFamily;
extern const NodeFamily kTransposeFamily;

// Null for other ops, and for those that a selective build leaves out.
const NodeFamily* FindNodeFamily(BuiltinOp code);

}  // namespace lissom::cpu
