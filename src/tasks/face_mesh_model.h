#pragma once

#include <optional>
#include <span>

#include "lissom/vision/landmarks.h"
#include "tasks/face_models.h"
#include "tasks/image_model.h"

namespace lissom {

// One of MediaPipe's face landmark models, and the iris model if that follows it.
class FaceMeshModel {
 public:
  static Result<FaceMeshModel> Create(const FaceModels& models,
                                      const FaceLandmarkerOptions& options);

  // Fills the first of landmark_count() `landmarks`, in the image's coordinates, and returns them
  // with how likely it is that `region` holds a face.
  struct Mesh {
    std::span<const vision::Landmark> points;
    float score = 0;
  };
  Result<Mesh> Run(const vision::ImageView& image, const vision::Region& region,
                   std::span<vision::Landmark> landmarks);
  // With an iris model, moves the points around the eyes and fills in the irises.
  Status RefineEyes(const vision::ImageView& image, std::span<vision::Landmark> landmarks);

  int landmark_count() const;
  ImageModel& model() { return model_; }
  Status SetThreads(int threads);

 private:
  ImageModel model_;
  std::optional<ImageModel> iris_;
  int first_output_points_ = 0;
  bool attention_ = false;
};

}  // namespace lissom
