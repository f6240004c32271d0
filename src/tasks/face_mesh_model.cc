#include "tasks/face_mesh_model.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "lissom/vision/face_mesh.h"

namespace lissom {
namespace {

using vision::Refinement;

// Which points of the mesh the attention model's further outputs stand for.
// clang-format off
constexpr int32_t kLips[] = {
    61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 185, 40, 39, 37, 0, 267, 269, 270, 409,
    78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 191, 80, 81, 82, 13, 312, 311, 310, 415,
    76, 77, 90, 180, 85, 16, 315, 404, 320, 307, 306, 184, 74, 73, 72, 11, 302, 303, 304, 408,
    62, 96, 89, 179, 86, 15, 316, 403, 319, 325, 292, 183, 42, 41, 38, 12, 268, 271, 272, 407};
// clang-format on
constexpr int32_t kRightIris[] = {468, 469, 470, 471, 472};
constexpr int32_t kLeftIris[] = {473, 474, 475, 476, 477};
// Each eye's table starts with its lids, whose mean depth the iris gets.
constexpr size_t kEyelidPoints = 16;

// In the order of the outputs that follow the mesh. They hold only x and y.
constexpr Refinement kParts[] = {
    {kLips},
    {vision::kRightEyeRegion},
    {vision::kLeftEyeRegion},
    {kRightIris, Refinement::Depth::kAverage, {vision::kRightEyeRegion, kEyelidPoints}},
    {kLeftIris, Refinement::Depth::kAverage, {vision::kLeftEyeRegion, kEyelidPoints}},
};

constexpr int32_t kMeshValues = 3 * vision::kFaceMeshPoints;
constexpr int32_t PartValues(int part) { return 2 * std::ssize(kParts[part].indices); }

struct Eye {
  int32_t corners[2];  // From left to right in an upright face's picture.
  // The iris model knows only the eye on the picture's left, and sees the other in a mirror.
  bool mirrored;
  const Refinement& region;
  const Refinement& iris;
};
constexpr Eye kEyes[] = {{{33, 133}, false, kParts[1], kParts[3]},
                         {{362, 263}, true, kParts[2], kParts[4]}};
constexpr size_t kEyeRegionPoints = std::size(vision::kRightEyeRegion);

Status RefineEye(ImageModel& model, const vision::ImageView& image, const Eye& eye,
                 std::span<vision::Landmark> landmarks) {
  const vision::Size size = image.upright_size();
  const vision::Landmark corners[] = {landmarks[eye.corners[0]], landmarks[eye.corners[1]]};
  const float rotation =
      vision::RotationBetween({corners[0].x, corners[0].y}, {corners[1].x, corners[1].y}, size);
  vision::Region region = TransformRegion(
      RegionFromBox(BoundingBox(corners), rotation), size,
      {.square = vision::RegionTransform::Square::kLongSide, .scale_x = 2.3F, .scale_y = 2.3F});
  // In profile, an eye's corners can meet.
  region.width = std::max(region.width, 1.0F / size.width);
  region.height = std::max(region.height, 1.0F / size.height);
  LISSOM_TRY(model.Run(image, region, eye.mirrored));

  std::array<vision::Landmark, kEyeRegionPoints> buffer;
  int output = 0;
  for (const Refinement* part : {&eye.region, &eye.iris}) {
    const auto points = std::span(buffer).first(part->indices.size());
    LISSOM_TRY(DecodeLandmarks(
        model.output(output++),
        {.input_size = model.input_size(), .flip_horizontally = eye.mirrored}, points));
    Project(region, points, size);
    // The other models list both rims in the same direction.
    if (eye.mirrored && part == &eye.iris) std::swap(points[1], points[3]);
    LISSOM_TRY(Refine(points, *part, landmarks));
  }
  return OkStatus();
}

}  // namespace

Result<FaceMeshModel> FaceMeshModel::Create(const FaceModels& models,
                                            const FaceLandmarkerOptions& options) {
  FaceMeshModel mesh;
  LISSOM_ASSIGN(mesh.model_, ImageModel::Load(models.mesh, options, models.gpu));
  const ImageModel& model = mesh.model_;
  mesh.attention_ = model.HasOutputs(
      {kMeshValues, PartValues(0), PartValues(1), PartValues(2), PartValues(3), PartValues(4), 1});
  // A bundle's model may end with a score for the tongue, which MediaPipe ignores too.
  constexpr int32_t kAllValues = 3 * vision::kFaceMeshPointsWithIrises;
  if (mesh.attention_ || model.HasOutputs({kMeshValues, 1})) {
    mesh.first_output_points_ = vision::kFaceMeshPoints;
  } else if (model.HasOutputs({kAllValues, 1}) || model.HasOutputs({kAllValues, 1, 1})) {
    mesh.first_output_points_ = vision::kFaceMeshPointsWithIrises;
  } else {
    return model.WrongKind();
  }
  if (models.iris) {
    LISSOM_ASSIGN(mesh.iris_, ImageModel::Load(*models.iris, options, models.gpu));
    if (!mesh.iris_->HasOutputs({3 * kEyeRegionPoints, 3 * vision::kIrisPoints}))
      return mesh.iris_->WrongKind();
  }
  return mesh;
}

int FaceMeshModel::landmark_count() const {
  return attention_ || iris_ ? vision::kFaceMeshPointsWithIrises : first_output_points_;
}

Status FaceMeshModel::SetThreads(int threads) {
  LISSOM_TRY(model_.SetThreads(threads));
  return iris_ ? iris_->SetThreads(threads) : OkStatus();
}

Result<FaceMeshModel::Mesh> FaceMeshModel::Run(const vision::ImageView& image,
                                               const vision::Region& region,
                                               std::span<vision::Landmark> landmarks) {
  if (!attention_) landmarks = landmarks.first(first_output_points_);
  LISSOM_TRY(model_.Run(image, region));
  const vision::LandmarkDecodeOptions decoding = {.input_size = model_.input_size()};
  int output = 0;
  LISSOM_TRY(
      DecodeLandmarks(model_.output(output++), decoding, landmarks.first(first_output_points_)));
  if (attention_) {
    std::array<vision::Landmark, std::size(kLips)> buffer;  // The largest part.
    for (const Refinement& part : kParts) {
      const auto points = std::span(buffer).first(part.indices.size());
      LISSOM_TRY(DecodeLandmarks(model_.output(output++), decoding, points));
      LISSOM_TRY(Refine(points, part, landmarks));
    }
  }
  Project(region, landmarks, image.upright_size());
  return Mesh{landmarks, vision::Sigmoid(model_.output(output)[0])};
}

Status FaceMeshModel::RefineEyes(const vision::ImageView& image,
                                 std::span<vision::Landmark> landmarks) {
  if (!iris_) return OkStatus();
  for (const Eye& eye : kEyes) LISSOM_TRY(RefineEye(*iris_, image, eye, landmarks));
  return OkStatus();
}

}  // namespace lissom
