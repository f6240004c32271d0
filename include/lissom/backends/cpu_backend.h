#pragma once

#include <memory>

#include "lissom/base/precision.h"
#include "lissom/runtime/backend.h"

namespace lissom {

namespace cpu {
class NodeBackend;
class ThreadPool;
class WeightCache;
}  // namespace cpu

// Fused SIMD kernels, chosen for the processor at run time. Serves one interpreter, and must
// outlive it. Results do not depend on the number of threads.
class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(Precision precision = Precision::kFull);
  ~CpuBackend();

  // Counts the calling thread. A lower count applies at once, a higher one to graphs prepared
  // afterwards.
  void set_threads(int threads);

  // Takes ops that need their whole tensors, on the same threads. List it after this one.
  Backend& node_backend();

  bool Supports(const Subgraph& graph, int node) override;
  Result<BackendKernel*> Compile(Subgraph& graph, const Partition& partition) override;
  void Forget() override;

 private:
  Precision precision_;
  std::unique_ptr<cpu::ThreadPool> pool_;
  std::unique_ptr<cpu::WeightCache> weights_;
  std::unique_ptr<cpu::NodeBackend> node_backend_;
};

}  // namespace lissom
