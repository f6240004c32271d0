#pragma once

#include "lissom/runtime/backend.h"

namespace lissom {

// Fused SIMD kernels, chosen for the processor at run time. Serves one interpreter.
class CpuBackend final : public Backend {
 public:
  void set_threads(int threads) { threads_ = threads; }

  bool Supports(const Subgraph& graph, int node) override;
  Result<BackendKernel*> Compile(Subgraph& graph, const Partition& partition) override;

 private:
  int threads_ = 1;
};

}  // namespace lissom
