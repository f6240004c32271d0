#pragma once

#include <memory>

#include "lissom/backends/gpu_options.h"

namespace lissom {

// One GL context for a front end's models and for what its caller hands over. Unless the options
// name a context, it shares with the one that is current on the calling thread, or is headless.
class GpuSession {
 public:
  explicit GpuSession(const GpuOptions& options)
      : options_(options), follows_thread_(options.context == nullptr) {}

  // Opens the GPU for inference. Fails only if it is required and there is none.
  Status Open();
  // Makes sure that the context sees the calling thread's textures and buffers, which replaces it
  // if the thread is in a context that it was not in last time.
  Status FollowThread();

  // For the models. `use` is kOff after a fall back to the CPU, and `context` may be null then.
  const GpuOptions& options() const { return options_; }
  // Why inference fell back; success if it did not.
  const Status& status() const { return status_; }
  // Returns `cause` if the GPU is required; otherwise turns inference on it off. Does nothing if
  // `cause` is success.
  Status FallBack(const Status& cause);

 private:
  GpuOptions options_;
  Status status_;
  bool follows_thread_;
  void* shared_with_ = nullptr;  // An EGLContext.
};

}  // namespace lissom
