// Head pose, iris distance, smoothing and image copies.
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "lissom/vision/face_mesh.h"
#include "lissom/vision/face_pose.h"
#include "lissom/vision/image_copy.h"
#include "lissom/vision/one_euro.h"
#include "support/status_checks.h"

namespace lissom::vision {
namespace {

constexpr float kDegree = std::numbers::pi_v<float> / 180;
constexpr Size kImage = {640, 480};

// Turns a point anticlockwise about one axis.
void Turn(std::array<float, 3>& point, int axis, float degrees) {
  float& a = point[(axis + 1) % 3];
  float& b = point[(axis + 2) % 3];
  const float cos = std::cos(degrees * kDegree);
  const float sin = std::sin(degrees * kDegree);
  std::tie(a, b) = std::pair(cos * a - sin * b, sin * a + cos * b);
}

TEST(FacePose, RecoversThePoseOfAProjectedHead) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> centimetres(-6, 6);
  std::vector<CanonicalPoint> head(kFaceMeshPoints);
  for (int i = 0; i < kFaceMeshPoints; ++i) {
    head[i] = {
        i, 1.0F + i % 3, {centimetres(random), centimetres(random), centimetres(random) / 2}};
  }
  const float focal = kImage.height / 2.0F / std::tan(31.5F * kDegree);
  for (const auto& [yaw, pitch, roll] :
       {std::array<float, 3>{0, 0, 0}, {40, -20, 10}, {-60, 30, 179}}) {
    std::vector<Landmark> landmarks;
    for (const CanonicalPoint& point : head) {
      std::array<float, 3> p = point.position;
      Turn(p, 2, roll);
      Turn(p, 0, pitch);
      Turn(p, 1, yaw);
      const float depth = 60 - p[2];
      landmarks.push_back({0.5F + (p[0] + 8) * focal / depth / kImage.width,
                           0.5F - (p[1] - 5) * focal / depth / kImage.height,
                           -p[2] * focal / 60 / kImage.width});
    }
    const std::optional<FacePose> found = EstimateFacePose(head, landmarks, kImage);
    ASSERT_TRUE(found.has_value());
    const FacePose pose = found.value_or(FacePose{});
    EXPECT_NEAR(pose.yaw_degrees, yaw, 0.2);
    EXPECT_NEAR(pose.pitch_degrees, pitch, 0.2);
    EXPECT_NEAR(pose.roll_degrees, roll, 0.2);
    EXPECT_NEAR(pose.transform[3], 8, 0.1);
    EXPECT_NEAR(pose.transform[7], -5, 0.1);
    EXPECT_NEAR(pose.transform[11], -60, 0.3);
  }
  EXPECT_FALSE(EstimateFacePose(head, std::vector<Landmark>(kFaceMeshPoints), kImage));
  EXPECT_FALSE(EstimateFacePose({}, std::vector<Landmark>(kFaceMeshPoints), kImage));
  EXPECT_FALSE(EstimateFacePose(head, {}, kImage));
}

TEST(IrisDistance, FollowsThePinholeCamera) {
  std::vector<Landmark> landmarks(kFaceMeshPoints);
  EXPECT_FALSE(IrisDistanceCm(landmarks, {1000, 500}, 400));
  // Irises of 10 pixels, 300 pixels off the axis, so that the ray is 500 pixels long.
  for (const float x : {0.2F, 0.8F}) {
    landmarks.insert(landmarks.end(),
                     {{x, 0.5F}, {x + 0.005F, 0.5F}, {x, 0.49F}, {x - 0.005F, 0.5F}, {x, 0.51F}});
  }
  EXPECT_NEAR(IrisDistanceCm(landmarks, {1000, 500}, 400).value_or(0), 59, 0.01);
  EXPECT_FALSE(IrisDistanceCm(landmarks, {1000, 500}, 0));
}

TEST(LandmarkSmoother, FollowsTheOneEuroEquations) {
  // At 1 / (2 pi) s a frame, a cutoff of c Hz has the gain c / (c + 1). A step of a tenth of the
  // object's size is then a speed of 0.2 pi, of which half passes.
  constexpr float kSeconds = 0.5F / std::numbers::pi_v<float>;
  constexpr float kSpeed = 0.1F * std::numbers::pi_v<float>;
  // Cutoffs of 1 + 2 Hz, and of 1 + 1 Hz.
  for (const auto& [noise_speed, gain] : {std::pair(0.0F, 0.75F), std::pair(kSpeed, 2.0F / 3)}) {
    LandmarkSmoother smoother(2, {1, 2 / kSpeed, 1, noise_speed});
    std::vector<Landmark> points = {{0, 0, 0}, {1, 1, 0}};
    smoother.Apply(points, {100, 100}, kSeconds);
    EXPECT_EQ(points[1].x, 1);
    points = {{0.1F, 0, 0}, {1.1F, 1, 0}};
    smoother.Apply(points, {100, 100}, kSeconds);
    EXPECT_NEAR(points[0].x, 0.1 * gain, 1e-6);
    EXPECT_EQ(points[1].y, 1);
    smoother.Reset();
    points[0].x = 0.5F;
    smoother.Apply(points, {100, 100}, kSeconds);
    EXPECT_EQ(points[0].x, 0.5F);
  }
}

TEST(CopyImage, PacksTheRowsOfEachPlane) {
  const uint8_t bytes[] = {1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 10};
  // Bottom-up luma, and interleaved chroma.
  const ImageView image = {PixelFormat::kYuv420,
                           3,
                           2,
                           {{{bytes + 4, -4}, {bytes + 8, 4, 2}, {bytes + 9, 4, 2}}},
                           Rotation::k90};
  std::vector<uint8_t> storage;
  const ImageView copy = CopyImage(image, storage);
  EXPECT_OK(Validate(copy));
  EXPECT_EQ(storage, (std::vector<uint8_t>{4, 5, 6, 1, 2, 3, 7, 8, 9, 8, 9, 10}));
  EXPECT_EQ(copy.planes[2].data, &storage[9]);
  EXPECT_EQ(copy.planes[2].pixel_stride, 2);
  EXPECT_EQ(copy.rotation, Rotation::k90);
}

}  // namespace
}  // namespace lissom::vision
