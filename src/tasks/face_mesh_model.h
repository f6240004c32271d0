#pragma once

#include <span>

#include "lissom/vision/landmarks.h"
#include "tasks/image_model.h"

namespace lissom {

// MediaPipe's face landmark model, with or without attention.
class FaceMeshModel {
 public:
  static Result<FaceMeshModel> Create(const FaceLandmarkerOptions& options);

  // Fills landmark_count() `landmarks`, in the image's coordinates, and returns how likely it is
  // that `region` holds a face.
  Result<float> Run(const vision::ImageView& image, const vision::Region& region,
                    std::span<vision::Landmark> landmarks);

  int landmark_count() const;
  ImageModel& model() { return model_; }

 private:
  ImageModel model_;
  bool attention_ = false;
};

}  // namespace lissom
