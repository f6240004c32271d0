#include "lissom/backends/gpu_backend.h"

namespace lissom {

Result<std::unique_ptr<GpuBackend>> GpuBackend::Create(const GpuOptions& options, Precision) {
  LISSOM_TRY(OpenGpu(options).status());
  return Unsupported("no usable GPU: the backend has no shaders yet");
}

}  // namespace lissom
