// The topology of MediaPipe's face mesh. Left and right are the subject's own, so in an unmirrored
// photo the right eye (points 33 and 133) is on the left.
#pragma once

#include <array>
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

// The points around each eye that the attention and iris models refine, in their order.
// clang-format off
inline constexpr int32_t kRightEyeRegion[] = {
    33, 7, 163, 144, 145, 153, 154, 155, 133, 246, 161, 160, 159, 158, 157, 173,
    130, 25, 110, 24, 23, 22, 26, 112, 243, 247, 30, 29, 27, 28, 56, 190,
    226, 31, 228, 229, 230, 231, 232, 233, 244, 113, 225, 224, 223, 222, 221, 189,
    35, 124, 46, 53, 52, 65, 143, 111, 117, 118, 119, 120, 121, 128, 245,
    156, 70, 63, 105, 66, 107, 55, 193};
inline constexpr int32_t kLeftEyeRegion[] = {
    263, 249, 390, 373, 374, 380, 381, 382, 362, 466, 388, 387, 386, 385, 384, 398,
    359, 255, 339, 254, 253, 252, 256, 341, 463, 467, 260, 259, 257, 258, 286, 414,
    446, 261, 448, 449, 450, 451, 452, 453, 464, 342, 445, 444, 443, 442, 441, 413,
    265, 353, 276, 283, 282, 295, 372, 340, 346, 347, 348, 349, 350, 357, 465,
    383, 300, 293, 334, 296, 336, 285, 417};
// clang-format on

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

// The triangles of the mesh, anticlockwise as seen from the front. The eyes and the mouth are open.
using Triangle = std::array<uint16_t, 3>;
std::span<const Triangle> FaceTriangles();

// Draws the tessellation, contours and any irises, with lines that suit the size of the face.
// `image` is upright.
void DrawFaceMesh(const MutableImage& image, std::span<const Landmark> landmarks);

}  // namespace lissom::vision
