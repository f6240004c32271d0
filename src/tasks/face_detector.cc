#include "tasks/face_detector.h"

namespace lissom {
namespace {

constexpr vision::Size kInputSize = {128, 128};
constexpr int32_t kKeypoints = 6;
constexpr int32_t kValuesPerBox = 4 + 2 * kKeypoints;

}  // namespace

Result<FaceDetector> FaceDetector::Create(const FaceLandmarkerOptions& options) {
  FaceDetector detector;
  LISSOM_ASSIGN(detector.model_,
                ImageModel::Load(options.detector_model, "face_detection_short_range.tflite",
                                 "short-range face detector", options));
  LISSOM_ASSIGN(detector.anchors_, vision::GenerateAnchors({.input_size = kInputSize,
                                                            .strides = {8, 16, 16, 16},
                                                            .fixed_anchor_size = true}));
  const auto anchors = static_cast<int32_t>(detector.anchors_.size());
  if (detector.model_.input_size() != kInputSize ||
      !detector.model_.HasOutputs({anchors * kValuesPerBox, anchors})) {
    return detector.model_.WrongKind();
  }
  detector.decoding_ = {.values_per_box = kValuesPerBox,
                        .keypoints = kKeypoints,
                        .box_format = vision::BoxFormat::kXywh,
                        .x_scale = kInputSize.width,
                        .y_scale = kInputSize.height,
                        .width_scale = kInputSize.width,
                        .height_scale = kInputSize.height,
                        .sigmoid_score = true,
                        .score_clip = 100,
                        .min_score = options.min_detection_score};
  return detector;
}

Status FaceDetector::Detect(const vision::ImageView& image, vision::Region region,
                            std::vector<vision::Detection>& detections) {
  const vision::Size size = image.upright_size();
  PadToAspect(region, size, kInputSize);
  LISSOM_TRY(model_.Run(image, region, {.border = vision::Border::kZero, .range_min = -1}));
  LISSOM_TRY(DecodeDetections(model_.output(0), model_.output(1), anchors_, decoding_, detections));
  Suppress(detections, {.max_overlap = 0.3F, .weighted = true});
  const vision::Affine to_image = RegionToImage(region, size);
  for (vision::Detection& detection : detections) Project(to_image, detection);
  return OkStatus();
}

}  // namespace lissom
