#pragma once

#include <memory>

#include "lissom/runtime/backend.h"

namespace lissom {

namespace cpu {
class ThreadPool;
}

// Fused SIMD kernels, chosen for the processor at run time. Serves one interpreter, and must
// outlive it. Results do not depend on the number of threads.
class CpuBackend final : public Backend {
 public:
  CpuBackend();
  ~CpuBackend();

  // Counts the calling thread. A lower count applies at once, a higher one to graphs prepared
  // afterwards.
  void set_threads(int threads);

  bool Supports(const Subgraph& graph, int node) override;
  Result<BackendKernel*> Compile(Subgraph& graph, const Partition& partition) override;

 private:
  std::unique_ptr<cpu::ThreadPool> pool_;
};

}  // namespace lissom
