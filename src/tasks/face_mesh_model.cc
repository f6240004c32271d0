#include "tasks/face_mesh_model.h"

#include <array>
#include <iterator>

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

}  // namespace

Result<FaceMeshModel> FaceMeshModel::Create(const FaceLandmarkerOptions& options) {
  FaceMeshModel mesh;
  const char* default_name =
      options.attention ? "face_landmark_with_attention.tflite" : "face_landmark.tflite";
  LISSOM_ASSIGN(mesh.model_, ImageModel::Load(options.landmark_model, default_name,
                                              "face landmark model", options));
  mesh.attention_ = mesh.model_.HasOutputs(
      {kMeshValues, PartValues(0), PartValues(1), PartValues(2), PartValues(3), PartValues(4), 1});
  if (!mesh.attention_ && !mesh.model_.HasOutputs({kMeshValues, 1})) return mesh.model_.WrongKind();
  return mesh;
}

int FaceMeshModel::landmark_count() const {
  return attention_ ? vision::kFaceMeshPointsWithIrises : vision::kFaceMeshPoints;
}

Result<float> FaceMeshModel::Run(const vision::ImageView& image, const vision::Region& region,
                                 std::span<vision::Landmark> landmarks) {
  LISSOM_TRY(model_.Run(image, region, {}));
  const vision::LandmarkDecodeOptions decoding = {.input_size = model_.input_size()};
  int output = 0;
  LISSOM_TRY(
      DecodeLandmarks(model_.output(output++), decoding, landmarks.first(vision::kFaceMeshPoints)));
  if (attention_) {
    std::array<vision::Landmark, std::size(kLips)> buffer;  // The largest part.
    for (const Refinement& part : kParts) {
      const auto points = std::span(buffer).first(part.indices.size());
      LISSOM_TRY(DecodeLandmarks(model_.output(output++), decoding, points));
      LISSOM_TRY(Refine(points, part, landmarks));
    }
  }
  Project(region, landmarks, image.upright_size());
  return vision::Sigmoid(model_.output(output)[0]);
}

}  // namespace lissom
