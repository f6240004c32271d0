#include "tasks/face_detector.h"

#include <algorithm>
#include <cmath>

namespace lissom {
namespace {

using vision::Detection;
using vision::Region;

constexpr int32_t kShortRangeSide = 128;
constexpr int32_t kFullRangeSide = 192;
constexpr int32_t kKeypoints = 6;
constexpr int32_t kValuesPerBox = 4 + 2 * kKeypoints;

// Each level's tiles are half as wide as the last's. A face that is too large for the overlap
// between one level's tiles is large enough to be seen by the level before.
constexpr int kTileLevels = 3;
constexpr float kTileOverlap = 0.25F;

vision::AnchorOptions AnchorsFor(vision::Size input) {
  if (input.width == kShortRangeSide) {
    return {.input_size = input, .strides = {8, 16, 16, 16}, .fixed_anchor_size = true};
  }
  return {.input_size = input,
          .strides = {4},
          .interpolated_scale_aspect_ratio = 0,
          .fixed_anchor_size = true};
}

// Evenly spaced tiles along one side of a region, in fractions of that side.
struct TileAxis {
  explicit TileAxis(float tile_size) : size(tile_size) {
    constexpr float kRounding = 1e-3F;  // Must not add a tile.
    const float steps = (1 - size) / (size * (1 - kTileOverlap)) - kRounding;
    if (steps > 0) count += static_cast<int>(std::ceil(steps));
  }

  float Center(int index) const {
    return count == 1 ? 0.5F : size / 2 + (1 - size) * index / (count - 1);
  }
  // Whether a span of this tile crosses into the next, which sees more of it.
  bool Cuts(int index, float low, float high) const {
    return (index > 0 && low < 0) || (index + 1 < count && high > 1);
  }

  float size;
  int count = 1;
};

}  // namespace

Result<FaceDetector> FaceDetector::Create(const FaceModels& models,
                                          const FaceLandmarkerOptions& options) {
  FaceDetector detector;
  LISSOM_ASSIGN(detector.model_,
                ImageModel::Load(models.detector, options, models.gpu,
                                 {.border = vision::Border::kZero, .range_min = -1}));
  const vision::Size input = detector.model_.input_size();
  if (input.width != input.height ||
      (input.width != kShortRangeSide && input.width != kFullRangeSide)) {
    return detector.model_.WrongKind();
  }
  LISSOM_ASSIGN(detector.anchors_, vision::GenerateAnchors(AnchorsFor(input)));
  const auto anchors = static_cast<int32_t>(detector.anchors_.size());
  if (!detector.model_.HasOutputs({anchors * kValuesPerBox, anchors})) {
    return detector.model_.WrongKind();
  }
  const auto scale = static_cast<float>(input.width);
  detector.decoding_ = {.values_per_box = kValuesPerBox,
                        .keypoints = kKeypoints,
                        .box_format = vision::BoxFormat::kXywh,
                        .x_scale = scale,
                        .y_scale = scale,
                        .width_scale = scale,
                        .height_scale = scale,
                        .sigmoid_score = true,
                        .score_clip = 100,
                        .min_score = options.min_detection_score};
  // As in MediaPipe's Tasks API and its legacy graphs. The threshold decides which boxes are
  // averaged.
  detector.max_overlap_ = models.detector_is_bundled ? 0.5F : 0.3F;
  detector.tiled_ = options.search == FaceSearch::kGroup;
  if (detector.tiled_) detector.in_tile_.reserve(anchors);
  return detector;
}

Status FaceDetector::Look(const vision::ImageView& image, const Region& square,
                          std::vector<Detection>& detections) {
  LISSOM_TRY(model_.Run(image, square));
  LISSOM_TRY(DecodeDetections(model_.output(0), model_.output(1), anchors_, decoding_, detections));
  Suppress(detections, {.max_overlap = max_overlap_, .weighted = true});
  return OkStatus();
}

Status FaceDetector::SearchTiles(const vision::ImageView& image, const Region& region, float side,
                                 std::vector<Detection>& detections) {
  const vision::Size size = image.upright_size();
  const vision::Affine place = RegionToImage(region, size);
  const TileAxis across(side / (region.width * size.width));
  const TileAxis down(side / (region.height * size.height));
  for (int row = 0; row < down.count; ++row) {
    for (int column = 0; column < across.count; ++column) {
      const vision::Point center = place({across.Center(column), down.Center(row)});
      const Region tile = {center.x, center.y, side / size.width, side / size.height,
                           region.rotation};
      LISSOM_TRY(Look(image, tile, in_tile_));
      for (Detection& found : in_tile_) {
        if (detections.size() == max_detections()) break;
        if (across.Cuts(column, found.box.left, found.box.right) ||
            down.Cuts(row, found.box.top, found.box.bottom)) {
          continue;
        }
        Project(RegionToImage(tile, size), found);
        detections.push_back(found);
      }
    }
  }
  return OkStatus();
}

Result<bool> FaceDetector::HoldsUp(const vision::ImageView& image, const Detection& face) {
  constexpr float kCloseUpInFaces = 4;
  constexpr float kSameBoxOverlap = 0.4F;
  const vision::Size size = image.upright_size();
  const Region close_up = TransformRegion(RegionFromBox(face.box), size,
                                          {.square = vision::RegionTransform::Square::kLongSide,
                                           .scale_x = kCloseUpInFaces,
                                           .scale_y = kCloseUpInFaces});
  if (!Validate(close_up).ok()) return false;
  LISSOM_TRY(Look(image, close_up, in_tile_));
  for (Detection& found : in_tile_) {
    Project(RegionToImage(close_up, size), found);
    if (OverlapOf(found.box, face.box) > kSameBoxOverlap) return true;
  }
  return false;
}

Status FaceDetector::Detect(const vision::ImageView& image, const Region& region,
                            std::vector<Detection>& detections) {
  const vision::Size size = image.upright_size();
  Region square = region;
  PadToAspect(square, size, model_.input_size());
  LISSOM_TRY(Look(image, square, detections));
  const vision::Affine to_image = RegionToImage(square, size);
  for (Detection& detection : detections) Project(to_image, detection);
  if (!tiled_) return OkStatus();

  float side = square.width * size.width;
  // Once the model has seen every pixel, smaller tiles add nothing.
  for (int level = 0; level < kTileLevels && side > model_.input_size().width; ++level) {
    side /= 2;
    LISSOM_TRY(SearchTiles(image, region, side, detections));
  }
  Suppress(detections, {.max_overlap = max_overlap_, .weighted = true});
  size_t kept = 0;
  for (const Detection& face : detections) {
    LISSOM_ASSIGN(const bool holds_up, HoldsUp(image, face));
    if (holds_up) detections[kept++] = face;
  }
  detections.resize(kept);
  return OkStatus();
}

}  // namespace lissom
