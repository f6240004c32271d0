// The entry points of a build with LISSOM_BUILD_GPU=OFF.
#ifdef LISSOM_NO_GPU

#include "lissom/backends/gles/context.h"
#include "lissom/backends/gpu_backend.h"

namespace lissom {
namespace {

Status NoGpu() { return Unsupported("no usable GPU: this build has no GPU backend"); }

}  // namespace

Result<std::shared_ptr<gles::Context>> gles::Context::CreateHeadless() { return NoGpu(); }
Result<std::shared_ptr<gles::Context>> gles::Context::FromCurrent() { return NoGpu(); }
Result<std::shared_ptr<gles::Context>> gles::Context::CreateShared(void*, void*) { return NoGpu(); }
void* gles::Context::CurrentEglContext() { return nullptr; }

Result<std::shared_ptr<gles::Context>> OpenGpu(const GpuOptions&) { return NoGpu(); }
Result<std::unique_ptr<GpuBackend>> GpuBackend::Create(const GpuOptions&, Precision) {
  return NoGpu();
}

}  // namespace lissom

#endif
