#pragma once

#include <vector>

#include "lissom/vision/detection.h"
#include "tasks/image_model.h"

namespace lissom {

// MediaPipe's short-range face detector.
class FaceDetector {
 public:
  static Result<FaceDetector> Create(const FaceLandmarkerOptions& options);

  // Replaces `detections` with the faces in `region`, best first, in the image's coordinates. The
  // first two keypoints are the eyes. Does not allocate if there is room for max_detections().
  Status Detect(const vision::ImageView& image, vision::Region region,
                std::vector<vision::Detection>& detections);

  size_t max_detections() const { return anchors_.size(); }
  ImageModel& model() { return model_; }

 private:
  ImageModel model_;
  std::vector<vision::Anchor> anchors_;
  vision::DecodeOptions decoding_;
};

}  // namespace lissom
