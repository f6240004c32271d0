#pragma once

#include <optional>

#include "lissom/base/precision.h"
#include "lissom/host/gpu_session.h"
#include "lissom/vision_gl/texture_cropper.h"

namespace lissom {

// What a task's models share: they run, and crop textures, in one GL context.
class ModelGpu : public GpuSession {
 public:
  ModelGpu(const GpuOptions& options, Precision precision)
      : GpuSession(options), precision_(precision) {}

  Precision precision() const { return precision_; }

  // For the calling thread's textures. The context may be a new one afterwards.
  Result<vision::TextureCropper*> Cropper() {
    LISSOM_TRY(FollowThread().WithContext("cannot read the image's texture"));
    if (!cropper_ || cropper_->context() != options().context) cropper_.emplace(options().context);
    return &*cropper_;
  }

 private:
  Precision precision_;
  std::optional<vision::TextureCropper> cropper_;
};

}  // namespace lissom
