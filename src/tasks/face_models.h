#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lissom/tasks/face_landmarker.h"
#include "tasks/task_model.h"

namespace lissom {

class ModelGpu;

// The files that a set of options asks for: each from its own option, or else from the bundle, or
// else the default.
struct FaceModels {
  static Result<FaceModels> Open(const FaceLandmarkerOptions& options);

  NamedModel detector;
  NamedModel mesh;
  bool detector_is_bundled = false;
  std::optional<NamedModel> iris;
  std::optional<NamedModel> blendshapes;
  std::vector<vision::CanonicalPoint> canonical_face;  // Empty for no transform.
  std::shared_ptr<ModelGpu> gpu;                       // Open leaves it null.
};

}  // namespace lissom
