// From a landmark model's tensors to points in the image.
#pragma once

#include <cstdint>
#include <span>

#include "lissom/base/status.h"
#include "lissom/vision/geometry.h"

namespace lissom::vision {

// Normalised. z has the scale of x, and is smaller nearer the camera.
struct Landmark {
  float x = 0;
  float y = 0;
  float z = 0;
};

float Sigmoid(float logit);

struct LandmarkDecodeOptions {
  Size input_size = {1, 1};  // The model's input, in whose pixels the values are.
  float z_divisor = 1;       // z is divided by this as well as by the input's width.
  bool flip_horizontally = false;
  bool flip_vertically = false;
};

// `values` has an equal number for each landmark. The first three are x, y and z, or 0 if absent.
Status DecodeLandmarks(std::span<const float> values, const LandmarkDecodeOptions& options,
                       std::span<Landmark> landmarks);

// Where the points of one part go in a larger set.
struct Refinement {
  enum class Depth : uint8_t { kKeep, kCopy, kAverage };

  std::span<const int32_t> indices;  // One per point of the part.
  Depth depth = Depth::kKeep;
  std::span<const int32_t> average_of;  // For kAverage: the points of the set whose z is averaged.
};

// Overwrites points of `landmarks` with those of `part`. Changes nothing on failure.
Status Refine(std::span<const Landmark> part, const Refinement& refinement,
              std::span<Landmark> landmarks);

// Maps x and y, and multiplies z by `z_scale`.
void Project(const Affine& map, float z_scale, std::span<Landmark> landmarks);
// From the crop of `region` to the image, with z scaled by the region's width. The default size
// gives MediaPipe's legacy projection, which is exact for regions that are square in pixels.
void Project(const Region& region, std::span<Landmark> landmarks, Size image = {});

// An empty box at the origin when there are no landmarks.
Box BoundingBox(std::span<const Landmark> landmarks);

}  // namespace lissom::vision
