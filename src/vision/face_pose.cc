#include "lissom/vision/face_pose.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lissom/vision/face_mesh.h"

namespace lissom::vision {
namespace {

using Vector = std::array<double, 3>;
using Matrix = std::array<Vector, 3>;
using Quaternion = std::array<double, 4>;  // The real part first.

constexpr double kDegree = std::numbers::pi / 180;
constexpr double kVerticalFieldOfView = 63 * kDegree;

struct Similarity {
  Matrix rotation = {};
  double scale = 0;
  Vector translation = {};
};

// The eigenvector of a symmetric matrix's largest eigenvalue. Once no eigenvalue is negative,
// repeated squaring leaves a multiple of it in every row.
Quaternion TopEigenvector(std::array<Quaternion, 4> matrix) {
  constexpr int kSquarings = 16;
  double bound = 0;
  for (const Quaternion& row : matrix) {
    for (const double value : row) bound += value * value;
  }
  for (int i = 0; i < 4; ++i) matrix[i][i] += std::sqrt(bound);
  for (int step = 0; step < kSquarings; ++step) {
    const double trace = matrix[0][0] + matrix[1][1] + matrix[2][2] + matrix[3][3];
    const double scale = 1 / (trace * trace);
    std::array<Quaternion, 4> square = {};
    for (int i = 0; i < 4; ++i) {
      for (int k = 0; k < 4; ++k) {
        for (int j = 0; j < 4; ++j) square[i][j] += matrix[i][k] * matrix[k][j] * scale;
      }
    }
    matrix = square;
  }
  int best = 0;
  for (int i = 1; i < 4; ++i) best = matrix[i][i] > matrix[best][best] ? i : best;
  return matrix[best];
}

// The rotation that best takes centred points a to b, given m[i][j], the sum of a[i] * b[j]. This
// is Horn's quaternion method (1987), which cannot give a reflection.
Matrix BestRotation(const Matrix& m) {
  const double trace = m[0][0] + m[1][1] + m[2][2];
  std::array<Quaternion, 4> form = {{{trace}}};
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    form[0][i + 1] = form[i + 1][0] = m[j][k] - m[k][j];
    form[j + 1][k + 1] = form[k + 1][j + 1] = m[j][k] + m[k][j];
    form[i + 1][i + 1] = 2 * m[i][i] - trace;
  }
  const auto [w, x, y, z] = TopEigenvector(form);
  const double s = 2 / (w * w + x * x + y * y + z * z);
  return {{{1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)},
           {s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)},
           {s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)}}};
}

// The weighted least-squares map from the canonical points to `target(landmark index)`.
template <typename Target>
Similarity Fit(std::span<const CanonicalPoint> canonical, const Target& target) {
  double total = 0;
  for (const CanonicalPoint& point : canonical) total += point.weight;
  Vector from_mean = {};
  for (const CanonicalPoint& point : canonical) {
    for (int i = 0; i < 3; ++i) from_mean[i] += point.weight / total * point.position[i];
  }
  Similarity fit;
  Matrix products = {};
  double spread = 0;
  for (const CanonicalPoint& point : canonical) {
    const Vector to = target(point.landmark);
    for (int i = 0; i < 3; ++i) {
      const double from = point.position[i] - from_mean[i];
      spread += point.weight * from * from;
      for (int j = 0; j < 3; ++j) products[i][j] += point.weight * from * to[j];
      fit.translation[i] += point.weight / total * to[i];
    }
  }
  fit.rotation = BestRotation(products);
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) fit.scale += fit.rotation[j][i] * products[i][j] / spread;
  }
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) fit.translation[i] -= fit.scale * fit.rotation[i][j] * from_mean[j];
  }
  return fit;
}

FacePose ToPose(const Similarity& fit) {
  const Matrix& r = fit.rotation;
  const auto degrees = [](double radians) { return static_cast<float>(radians / kDegree); };
  FacePose pose = {.yaw_degrees = degrees(std::atan2(r[0][2], r[2][2])),
                   .pitch_degrees = degrees(std::atan2(-r[1][2], std::hypot(r[1][0], r[1][1]))),
                   .roll_degrees = degrees(std::atan2(r[1][0], r[1][1]))};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) pose.transform[4 * i + j] = static_cast<float>(fit.scale * r[i][j]);
    pose.transform[4 * i + 3] = static_cast<float>(fit.translation[i]);
  }
  pose.transform[15] = 1;
  return pose;
}

}  // namespace

std::optional<FacePose> EstimateFacePose(std::span<const CanonicalPoint> canonical,
                                         std::span<const Landmark> landmarks, Size image) {
  const auto is_in_mesh = [](const CanonicalPoint& point) {
    return point.landmark >= 0 && point.landmark < kFaceMeshPoints;
  };
  if (landmarks.size() < kFaceMeshPoints || !std::ranges::all_of(canonical, is_in_mesh)) {
    return std::nullopt;
  }
  // The picture's size on a plane 1 cm from the camera.
  const double height = 2 * std::tan(kVerticalFieldOfView / 2);
  const double width = height * image.width / image.height;
  double mean_z = 0;
  for (const Landmark& point : landmarks.first(kFaceMeshPoints)) mean_z += point.z;
  mean_z /= kFaceMeshPoints;

  const auto on_plane = [&](int32_t index) -> Vector {
    const Landmark& point = landmarks[index];
    return {(point.x - 0.5) * width, (0.5 - point.y) * height, -(point.z - mean_z) * width};
  };
  // Moves the points back along their rays, to where a face that looks `scale` times its real size
  // would be.
  const auto in_space = [&](double scale) {
    return [&on_plane, scale](int32_t index) -> Vector {
      const auto [x, y, z] = on_plane(index);
      const double depth = (1 - z) / scale;
      return {x * depth, y * depth, -depth};
    };
  };
  double scale = Fit(canonical, on_plane).scale;
  if (!(scale > 1e-6)) return std::nullopt;
  scale *= Fit(canonical, in_space(scale)).scale;  // Corrects it for perspective.
  const Similarity fit = Fit(canonical, in_space(scale));
  return std::isfinite(fit.scale) ? std::optional(ToPose(fit)) : std::nullopt;
}

std::optional<float> IrisDistanceCm(std::span<const Landmark> landmarks, Size image,
                                    float focal_length_px) {
  constexpr float kIrisCm = 1.18F;
  if (landmarks.size() < kFaceMeshPointsWithIrises) return std::nullopt;
  const auto pixels_between = [&](const Landmark& a, const Landmark& b) {
    return std::hypot((a.x - b.x) * image.width, (a.y - b.y) * image.height);
  };
  float mean = 0;
  for (const int first : {kFaceMeshPoints, kFaceMeshPoints + kIrisPoints}) {
    const auto iris = landmarks.subspan(first, kIrisPoints);
    const float diameter =
        (pixels_between(iris[1], iris[3]) + pixels_between(iris[2], iris[4])) / 2;
    const float ray = std::hypot(focal_length_px, pixels_between(iris[0], {0.5F, 0.5F}));
    mean += kIrisCm * ray / diameter / 2;
  }
  return focal_length_px > 0 && std::isfinite(mean) ? std::optional(mean) : std::nullopt;
}

}  // namespace lissom::vision
