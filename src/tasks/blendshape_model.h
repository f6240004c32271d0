#pragma once

#include <span>

#include "lissom/tasks/face_landmarker.h"
#include "tasks/task_model.h"

namespace lissom {

// MediaPipe's blendshape model, which reads landmarks and no pixels.
class BlendshapeModel {
 public:
  static Result<BlendshapeModel> Create(const NamedModel& file,
                                        const FaceLandmarkerOptions& options);

  // From 478 `landmarks` to kBlendshapeCount `scores`.
  Status Run(std::span<const vision::Landmark> landmarks, vision::Size image,
             std::span<float> scores);

  TaskModel& model() { return model_; }

 private:
  TaskModel model_;
};

}  // namespace lissom
