#include "lissom/host/gpu_session.h"

#include "backends/gles/has_gpu.h"
#include "lissom/backends/gles/context.h"

namespace lissom {

Status GpuSession::Open() {
  if (options_.use == GpuUse::kOff) return OkStatus();
  // The thread may have no context, or one that has nothing to do with these models.
  if (kHasGpu) static_cast<void>(FollowThread());
  const Result<std::shared_ptr<gles::Context>> context = OpenGpu(options_);
  if (!kHasGpu || !context.ok()) return FallBack(context.status());
  options_.context = *context;
  return OkStatus();
}

Status GpuSession::FollowThread() {
  if (!follows_thread_) return OkStatus();
  void* const current = gles::Context::CurrentEglContext();
  if (current == nullptr && shared_with_ == nullptr) {
    return FailedPrecondition("no EGL context is current on this thread");
  }
  if (current == nullptr || current == shared_with_) return OkStatus();
  LISSOM_ASSIGN(options_.context, gles::Context::CreateShared());
  options_.context->SetCacheDirectory(options_.cache_directory);
  shared_with_ = current;
  return OkStatus();
}

Status GpuSession::FallBack(const Status& cause) {
  if (cause.ok() || options_.use == GpuUse::kRequired) return cause;
  options_.use = GpuUse::kOff;
  status_ = cause;
  return OkStatus();
}

}  // namespace lissom
