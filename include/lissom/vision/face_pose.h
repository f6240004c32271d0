// Where a head is and which way it faces, from its landmarks.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "lissom/vision/geometry.h"
#include "lissom/vision/landmarks.h"

namespace lissom::vision {

// The camera is MediaPipe's: at the origin, with x to the right, y up, looking along -z, and a
// vertical field of view of 63 degrees.
struct FacePose {
  // From the canonical face to the camera, in centimetres. Row by row, so the translation is in
  // elements 3, 7 and 11.
  std::array<float, 16> transform = {};
  // Its rotation is Ry(yaw) Rx(pitch) Rz(roll). Positive angles turn the face to the image's right,
  // tip it down, and tilt it anticlockwise in the image.
  float yaw_degrees = 0;
  float pitch_degrees = 0;
  float roll_degrees = 0;
};

// A point of the canonical face, in centimetres, and how much it counts in the fit.
struct CanonicalPoint {
  int32_t landmark = 0;  // Under kFaceMeshPoints.
  float weight = 0;
  std::array<float, 3> position = {};
};

// Fits `canonical` to the mesh in `landmarks`. Gives nothing for a mesh that has no extent.
std::optional<FacePose> EstimateFacePose(std::span<const CanonicalPoint> canonical,
                                         std::span<const Landmark> landmarks, Size image);

// The mean distance from the camera to the eyes, given that an iris is 11.8 mm wide. Gives nothing
// without irises.
std::optional<float> IrisDistanceCm(std::span<const Landmark> landmarks, Size image,
                                    float focal_length_px);

}  // namespace lissom::vision
