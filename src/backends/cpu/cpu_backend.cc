#include "lissom/backends/cpu_backend.h"

namespace lissom {

bool CpuBackend::Supports(const Subgraph& /*graph*/, int /*node*/) { return false; }

Result<BackendKernel*> CpuBackend::Compile(Subgraph& /*graph*/, const Partition& /*partition*/) {
  return Unsupported("the CPU backend has no kernels yet");
}

}  // namespace lissom
