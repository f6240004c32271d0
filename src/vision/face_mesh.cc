#include "lissom/vision/face_mesh.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>
#include <vector>

#include "vision/face_triangles.h"

namespace lissom::vision {
namespace {

std::vector<Connection> TriangleEdges() {
  std::vector<std::pair<uint16_t, uint16_t>> pairs;
  for (const auto& corners : FaceTriangles()) {
    for (int i = 0; i < 3; ++i) pairs.emplace_back(std::minmax(corners[i], corners[(i + 1) % 3]));
  }
  std::sort(pairs.begin(), pairs.end());
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  std::vector<Connection> edges;
  edges.reserve(pairs.size());
  for (const auto& [from, to] : pairs) edges.push_back({from, to});
  return edges;
}

std::vector<Connection> Paths(std::initializer_list<std::initializer_list<uint16_t>> paths) {
  std::vector<Connection> edges;
  for (const auto& path : paths) {
    for (const uint16_t* point = path.begin() + 1; point != path.end(); ++point) {
      edges.push_back({point[-1], point[0]});
    }
  }
  return edges;
}

// The circle through the four points that follow an iris's centre.
void DrawIris(const MutableImage& image, std::span<const Landmark> iris, const Pen& pen) {
  const Point center = {iris[0].x * image.width, iris[0].y * image.height};
  float radius = 0;
  for (const Landmark& rim : iris.subspan(1)) {
    radius += std::hypot(rim.x * image.width - center.x, rim.y * image.height - center.y) / 4;
  }
  DrawOval(image, {BoxFromRegion({center.x, center.y, 2 * radius, 2 * radius})}, pen);
}

}  // namespace

std::span<const Connection> FaceConnections(FacePart part) {
  // In the order of FacePart.
  static const std::vector<Connection> kParts[] = {
      TriangleEdges(),
      Paths({{10,  338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397,
              365, 379, 378, 400, 377, 152, 148, 176, 149, 150, 136, 172, 58,
              132, 93,  234, 127, 162, 21,  54,  103, 67,  109, 10}}),
      Paths({{61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291},
             {61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291},
             {78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308},
             {78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308}}),
      Paths({{263, 249, 390, 373, 374, 380, 381, 382, 362},
             {263, 466, 388, 387, 386, 385, 384, 398, 362}}),
      Paths({{276, 283, 282, 295, 285}, {300, 293, 334, 296, 336}}),
      Paths({{474, 475, 476, 477, 474}}),
      Paths({{33, 7, 163, 144, 145, 153, 154, 155, 133},
             {33, 246, 161, 160, 159, 158, 157, 173, 133}}),
      Paths({{46, 53, 52, 65, 55}, {70, 63, 105, 66, 107}}),
      Paths({{469, 470, 471, 472, 469}}),
  };
  const auto index = static_cast<size_t>(part);
  if (index >= std::size(kParts)) return {};
  return kParts[index];
}

std::span<const Triangle> FaceTriangles() { return kFaceTriangles; }

void DrawFaceMesh(const MutableImage& image, std::span<const Landmark> landmarks) {
  constexpr Color kMesh = {225, 235, 240, 150};
  constexpr Color kOutline = {255, 255, 255};
  constexpr Color kRightSide = {255, 80, 80};
  constexpr Color kLeftSide = {70, 235, 110};
  constexpr Color kIris = {70, 200, 255};
  constexpr std::pair<FacePart, Color> kContours[] = {
      {FacePart::kOval, kOutline},       {FacePart::kLips, kOutline},
      {FacePart::kRightEye, kRightSide}, {FacePart::kRightEyebrow, kRightSide},
      {FacePart::kLeftEye, kLeftSide},   {FacePart::kLeftEyebrow, kLeftSide},
  };

  const Box box = BoundingBox(landmarks);
  const float face_size = std::max(box.width() * image.width, box.height() * image.height);
  DrawConnections(image, landmarks, FaceConnections(FacePart::kTessellation),
                  {kMesh, std::max(face_size / 350, 0.4F)});
  const float thickness = std::max(face_size / 150, 1.0F);
  for (const auto& [part, color] : kContours) {
    DrawConnections(image, landmarks, FaceConnections(part), {color, thickness});
  }
  if (landmarks.size() < kFaceMeshPointsWithIrises) return;
  DrawIris(image, landmarks.subspan(kFaceMeshPoints, kIrisPoints), {kIris, thickness});
  DrawIris(image, landmarks.subspan(kFaceMeshPoints + kIrisPoints, kIrisPoints),
           {kIris, thickness});
}

}  // namespace lissom::vision
