// The face mesh as one node, for graphs that bring no config of this name.
#include <algorithm>

#include "calculators/face_support.h"
#include "calculators/node_gpu.h"
#include "lissom/tasks/face_landmarker.h"

namespace lissom::calculators {
namespace {

NormalizedRect ToRect(const vision::Region& region) {
  NormalizedRect rect;
  SetPlace(region, rect);
  rect.set_rotation(region.rotation);
  return rect;
}

// Has the ports of MediaPipe's subgraph. An output with nothing to report only moves its bound.
class FaceLandmarkFront : public CalculatorBase {
 public:
  explicit FaceLandmarkFront(bool wants_gpu) : wants_gpu_(wants_gpu) {}

  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("IMAGE").SetOneOf<ImageFrame, Image, GpuBuffer>();
    NodeGpu::Declare(cc);
    Accept<int>(cc->InputSidePackets(), "NUM_FACES");
    Accept<bool>(cc->InputSidePackets(), "USE_PREV_LANDMARKS");
    Accept<bool>(cc->InputSidePackets(), "WITH_ATTENTION");
    Accept<std::vector<NormalizedLandmarkList>>(cc->Outputs(), "LANDMARKS");
    Accept<Detections>(cc->Outputs(), "DETECTIONS");
    Accept<std::vector<NormalizedRect>>(cc->Outputs(), "ROIS_FROM_LANDMARKS");
    Accept<std::vector<NormalizedRect>>(cc->Outputs(), "ROIS_FROM_DETECTIONS");
    cc->UseService(kInferenceService).Optional();
    cc->SetTimestampOffset(0);
    return absl::OkStatus();
  }

  absl::Status Open(CalculatorContext* cc) override {
    FaceLandmarkerOptions options{.attention = false, .smoothing = false};
    Update(options.max_faces, cc->InputSidePackets(), "NUM_FACES");
    bool tracking = true;
    Update(tracking, cc->InputSidePackets(), "USE_PREV_LANDMARKS");
    if (!tracking) options.mode = FaceMode::kImage;
    Update(options.attention, cc->InputSidePackets(), "WITH_ATTENTION");
    ApplyInferenceSettings(cc, options);
    MP_ASSIGN_OR_RETURN(
        options.detector_model,
        FindFile(cc, "mediapipe/modules/face_detection/face_detection_short_range.tflite"));
    MP_ASSIGN_OR_RETURN(
        options.landmark_model,
        FindFile(cc, options.attention
                         ? "mediapipe/modules/face_landmark/face_landmark_with_attention.tflite"
                         : "mediapipe/modules/face_landmark/face_landmark.tflite"));
    options.gpu = gpu_.OptionsForModels(cc, wants_gpu_);
    MP_ASSIGN_OR_RETURN(landmarker_, FaceLandmarker::Create(options));
    gpu_.ReportFallback(cc, landmarker_->gpu_status());
    max_faces_ = options.max_faces;
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    MP_ASSIGN_OR_RETURN(const vision::ImageView image, ViewOf(cc->Inputs().begin()->Value()));
    MP_ASSIGN_OR_RETURN(const std::span<const Face> faces, landmarker_->Process(image));
    SendEach(cc, "LANDMARKS", faces, LandmarksOf);
    SendEach(cc, "ROIS_FROM_LANDMARKS", faces,
             [](const Face& face) { return ToRect(face.next_region); });
    const size_t detected = std::min(landmarker_->detections().size(), max_faces_);
    SendEach(cc, "DETECTIONS", landmarker_->detections().first(detected), ToDetection);
    SendEach(cc, "ROIS_FROM_DETECTIONS", landmarker_->detection_regions().first(detected), ToRect);
    return absl::OkStatus();
  }

 private:
  bool wants_gpu_;
  NodeGpu gpu_;
  std::unique_ptr<FaceLandmarker> landmarker_;
  size_t max_faces_ = 1;
};

struct FaceLandmarkFrontCpu : FaceLandmarkFront {
  FaceLandmarkFrontCpu() : FaceLandmarkFront(/*wants_gpu=*/false) {}
};
REGISTER_CALCULATOR(FaceLandmarkFrontCpu);

struct FaceLandmarkFrontGpu : FaceLandmarkFront {
  FaceLandmarkFrontGpu() : FaceLandmarkFront(/*wants_gpu=*/true) {}
};
REGISTER_CALCULATOR(FaceLandmarkFrontGpu);

}  // namespace
}  // namespace lissom::calculators
