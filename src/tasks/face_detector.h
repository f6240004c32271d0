#pragma once

#include <vector>

#include "lissom/vision/detection.h"
#include "tasks/face_models.h"
#include "tasks/image_model.h"

namespace lissom {

// MediaPipe's short-range or full-range face detector.
class FaceDetector {
 public:
  static Result<FaceDetector> Create(const FaceModels& models,
                                     const FaceLandmarkerOptions& options);

  // Replaces `detections` with the faces in `region`, best first, in the image's coordinates. The
  // first two keypoints are the eyes. Does not allocate if there is room for max_detections().
  Status Detect(const vision::ImageView& image, const vision::Region& region,
                std::vector<vision::Detection>& detections);

  size_t max_detections() const { return anchors_.size(); }
  ImageModel& model() { return model_; }

 private:
  // One inference. Leaves the detections in the coordinates of `square`.
  Status Look(const vision::ImageView& image, const vision::Region& square,
              std::vector<vision::Detection>& detections);
  // Adds the faces in a grid of `side`-pixel tiles over `region`.
  Status SearchTiles(const vision::ImageView& image, const vision::Region& region, float side,
                     std::vector<vision::Detection>& detections);
  // Whether the model finds the face again in a close-up. Among many tiles, some pattern always
  // looks like a face in one.
  Result<bool> HoldsUp(const vision::ImageView& image, const vision::Detection& face);

  ImageModel model_;
  std::vector<vision::Anchor> anchors_;
  vision::DecodeOptions decoding_;
  float max_overlap_ = 0;
  bool tiled_ = false;
  std::vector<vision::Detection> in_tile_;
};

}  // namespace lissom
