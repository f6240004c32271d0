// The topology of MediaPipe's face mesh. Left and right are the subject's own, so in an unmirrored
// photo the right eye (points 33 and 133) is on the left.
#pragma once

#include <cstdint>
#include <span>

#include "lissom/vision/draw.h"
#include "lissom/vision/image.h"
#include "lissom/vision/landmarks.h"

namespace lissom::vision {

inline constexpr int kFaceMeshPoints = 468;
// The mesh, then the right iris and the left iris: each a centre and four points on its rim.
inline constexpr int kIrisPoints = 5;
inline constexpr int kFaceMeshPointsWithIrises = kFaceMeshPoints + 2 * kIrisPoints;
inline constexpr int kRightEyeOuterCorner = 33;
inline constexpr int kLeftEyeOuterCorner = 263;

enum class FacePart : uint8_t {
  kTessellation,  // Every edge of the mesh, once.
  kOval,
  kLips,
  kLeftEye,
  kLeftEyebrow,
  kLeftIris,
  kRightEye,
  kRightEyebrow,
  kRightIris,
};

std::span<const Connection> FaceConnections(FacePart part);

// Draws the tessellation, contours and any irises, with lines that suit the size of the face.
// `image` is upright.
void DrawFaceMesh(const MutableImage& image, std::span<const Landmark> landmarks);

}  // namespace lissom::vision
