// The whole face task as one node.
#include "lissom/tasks/face_landmarker.h"

#include "calculators/face_support.h"
#include "calculators/node_gpu.h"
#include "lissom/vision/face_mesh.h"
#include "mediapipe/calculators/face_landmarker.pb.h"

namespace lissom::calculators {
namespace {

using mediapipe::ClassificationList;
using NodeOptions = mediapipe::FaceLandmarkerCalculatorOptions;

static_assert(NodeOptions::VIDEO == static_cast<int>(FaceMode::kVideo));
static_assert(NodeOptions::GROUP == static_cast<int>(FaceSearch::kGroup));

constexpr std::pair<std::string_view, float vision::FacePose::*> kAngles[] = {
    {"YAW", &vision::FacePose::yaw_degrees},
    {"PITCH", &vision::FacePose::pitch_degrees},
    {"ROLL", &vision::FacePose::roll_degrees}};

bool WantsPose(CalculatorContext* cc) {
  return cc->Outputs().HasTag("TRANSFORMS") || std::ranges::any_of(kAngles, [&](const auto& angle) {
           return cc->Outputs().HasTag(angle.first);
         });
}

absl::StatusOr<FaceLandmarkerOptions> ReadOptions(CalculatorContext* cc) {
  const auto& from = cc->Options<NodeOptions>();
  FaceLandmarkerOptions options = {.mode = static_cast<FaceMode>(from.mode()),
                                   .search = static_cast<FaceSearch>(from.search()),
                                   .iris_pass = from.iris_pass(),
                                   .blendshapes = cc->Outputs().HasTag("BLENDSHAPES"),
                                   .transform = WantsPose(cc),
                                   .focal_length_px = from.focal_length_px()};
  if (from.has_max_faces()) options.max_faces = from.max_faces();
  if (from.has_attention()) options.attention = from.attention();
  if (from.has_smoothing()) options.smoothing = from.smoothing();
  if (from.has_min_detection_score()) options.min_detection_score = from.min_detection_score();
  if (from.has_min_presence_score()) options.min_presence_score = from.min_presence_score();
  if (from.has_same_face_overlap()) options.same_face_overlap = from.same_face_overlap();
  ApplyInferenceSettings(cc, options);
  const auto find = [&](const std::string& path) -> absl::StatusOr<std::string> {
    return path.empty() ? path : FindFile(cc, path);
  };
  MP_ASSIGN_OR_RETURN(options.bundle, find(from.bundle()));
  MP_ASSIGN_OR_RETURN(options.detector_model, find(from.detector_model()));
  MP_ASSIGN_OR_RETURN(options.landmark_model, find(from.landmark_model()));
  MP_ASSIGN_OR_RETURN(options.iris_model, find(from.iris_model()));
  MP_ASSIGN_OR_RETURN(options.blendshape_model, find(from.blendshape_model()));
  return options;
}

ClassificationList ToClassifications(const Face& face) {
  ClassificationList list;
  for (int index = 0; index < kBlendshapeCount; ++index) {
    mediapipe::Classification& shape = *list.add_classification();
    shape.set_index(index);
    shape.set_score(face.blendshapes[index]);
    shape.set_label(BlendshapeNames()[index]);
  }
  return list;
}

// Each output is a vector with an element for each face. With no face, only their bounds move.
class FaceLandmarkerCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    MP_RETURN_IF_ERROR(NodeGpu::DeclareImageInput(cc));
    Accept<NormalizedRect>(cc->Inputs(), "NORM_RECT");
    Accept<std::vector<NormalizedLandmarkList>>(cc->Outputs(), "NORM_LANDMARKS");
    Accept<std::vector<int64_t>>(cc->Outputs(), "IDS");
    Accept<std::vector<ClassificationList>>(cc->Outputs(), "BLENDSHAPES");
    Accept<std::vector<Matrix4>>(cc->Outputs(), "TRANSFORMS");
    for (const auto& angle : kAngles) Accept<std::vector<float>>(cc->Outputs(), angle.first);
    Accept<std::vector<float>>(cc->Outputs(), "DISTANCES_CM");
    cc->UseService(kInferenceService).Optional();
    return DeclareSynchronous<NodeOptions>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    MP_ASSIGN_OR_RETURN(FaceLandmarkerOptions options, ReadOptions(cc));
    options.gpu = gpu_.OptionsForModels(cc, cc->Inputs().HasTag("IMAGE_GPU"));
    MP_ASSIGN_OR_RETURN(landmarker_, FaceLandmarker::Create(options));
    gpu_.ReportFallback(cc, landmarker_->gpu_status());
    LISSOM_REQUIRE(!options.blendshapes || landmarker_->has_blendshapes(),
                   "BLENDSHAPES needs a bundle or a blendshape_model, and 478 landmarks");
    LISSOM_REQUIRE(!options.transform || landmarker_->has_transform(),
                   "TRANSFORMS, YAW, PITCH and ROLL need a bundle");
    LISSOM_REQUIRE(!cc->Outputs().HasTag("DISTANCES_CM") ||
                       (options.focal_length_px > 0 &&
                        landmarker_->landmark_count() == vision::kFaceMeshPointsWithIrises),
                   "DISTANCES_CM needs focal_length_px, and 478 landmarks");
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    const Packet& input = ImageInput(cc);
    if (input.IsEmpty()) return absl::OkStatus();
    MP_ASSIGN_OR_RETURN(const vision::ImageView image, ViewOf(input));
    FaceFrameOptions frame = {.timestamp_us = cc->InputTimestamp().Value()};
    if (const auto* rect = Find<NormalizedRect>(cc->Inputs(), "NORM_RECT")) {
      frame.search_region = RegionOf(*rect);
    }
    MP_ASSIGN_OR_RETURN(const std::span<const Face> faces, landmarker_->Process(image, frame));

    SendEach(cc, "NORM_LANDMARKS", faces, LandmarksOf);
    SendEach(cc, "IDS", faces, [](const Face& face) { return face.id; });
    SendEach(cc, "BLENDSHAPES", faces, ToClassifications);
    // Zeros stand for what could not be measured, so that the vectors stay in step.
    const auto pose = [](const Face& face) { return face.pose.value_or(vision::FacePose{}); };
    SendEach(cc, "TRANSFORMS", faces, [&](const Face& face) { return pose(face).transform; });
    for (const auto& angle : kAngles) {
      SendEach(cc, angle.first, faces, [&](const Face& face) { return pose(face).*angle.second; });
    }
    SendEach(cc, "DISTANCES_CM", faces,
             [](const Face& face) { return face.distance_cm.value_or(0); });
    return absl::OkStatus();
  }

 private:
  NodeGpu gpu_;
  std::unique_ptr<FaceLandmarker> landmarker_;
};
REGISTER_CALCULATOR(FaceLandmarkerCalculator);

}  // namespace
}  // namespace lissom::calculators
