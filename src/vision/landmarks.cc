#include "lissom/vision/landmarks.h"

#include <algorithm>
#include <cmath>

namespace lissom::vision {
namespace {

Status CheckIndices(std::span<const int32_t> indices, size_t count) {
  for (const int32_t index : indices) {
    LISSOM_ENSURE(index >= 0 && static_cast<size_t>(index) < count,
                  "landmark index {} is out of range for {} landmarks", index, count);
  }
  return OkStatus();
}

}  // namespace

float Sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

Status DecodeLandmarks(std::span<const float> values, const LandmarkDecodeOptions& options,
                       std::span<Landmark> landmarks) {
  LISSOM_ENSURE(!landmarks.empty() && values.size() >= landmarks.size(),
                "{} values cannot hold {} landmarks", values.size(), landmarks.size());
  const Size input = options.input_size;
  LISSOM_ENSURE(input.width > 0 && input.height > 0, "the model's input size is {}x{}", input.width,
                input.height);
  LISSOM_ENSURE(options.z_divisor != 0, "the z divisor must not be 0");

  const size_t stride = values.size() / landmarks.size();
  const float x_scale = 1.0F / input.width;
  const float y_scale = 1.0F / input.height;
  const float z_scale = x_scale / options.z_divisor;
  const float* row = values.data();
  for (Landmark& landmark : landmarks) {
    const float x = row[0] * x_scale;
    const float y = stride > 1 ? row[1] * y_scale : 0;
    landmark = {options.flip_horizontally ? 1 - x : x, options.flip_vertically ? 1 - y : y,
                stride > 2 ? row[2] * z_scale : 0};
    row += stride;
  }
  return OkStatus();
}

Status Refine(std::span<const Landmark> part, const Refinement& refinement,
              std::span<Landmark> landmarks) {
  using Depth = Refinement::Depth;
  LISSOM_ENSURE(part.size() == refinement.indices.size(), "there are {} indices for {} landmarks",
                refinement.indices.size(), part.size());
  LISSOM_TRY(CheckIndices(refinement.indices, landmarks.size()));

  double average = 0;
  if (refinement.depth == Depth::kAverage) {
    LISSOM_ENSURE(!refinement.average_of.empty(), "there are no landmarks to average z over");
    LISSOM_TRY(CheckIndices(refinement.average_of, landmarks.size()));
    for (const int32_t index : refinement.average_of) average += landmarks[index].z;
    average /= static_cast<double>(refinement.average_of.size());
  }
  for (size_t i = 0; i < part.size(); ++i) {
    Landmark& target = landmarks[refinement.indices[i]];
    target.x = part[i].x;
    target.y = part[i].y;
    if (refinement.depth == Depth::kCopy) target.z = part[i].z;
    if (refinement.depth == Depth::kAverage) target.z = static_cast<float>(average);
  }
  return OkStatus();
}

void Project(const Affine& map, float z_scale, std::span<Landmark> landmarks) {
  for (Landmark& landmark : landmarks) {
    const Point point = map({landmark.x, landmark.y});
    landmark = {point.x, point.y, landmark.z * z_scale};
  }
}

void Project(const Region& region, std::span<Landmark> landmarks, Size image) {
  if (image != Size{}) return Project(RegionToImage(region, image), region.width, landmarks);
  // Turn the unit square, then stretch it.
  const Affine turn =
      RegionToImage({.center_x = 0, .center_y = 0, .rotation = region.rotation}, {1, 1});
  const float w = region.width;
  const float h = region.height;
  Project({w * turn.xx, w * turn.xy, w * turn.x0 + region.center_x,  //
           h * turn.yx, h * turn.yy, h * turn.y0 + region.center_y},
          w, landmarks);
}

Box BoundingBox(std::span<const Landmark> landmarks) {
  if (landmarks.empty()) return {};
  Box box = {landmarks[0].x, landmarks[0].y, landmarks[0].x, landmarks[0].y};
  for (const Landmark& point : landmarks) box = Enclose(box, {point.x, point.y, point.x, point.y});
  return box;
}

}  // namespace lissom::vision
