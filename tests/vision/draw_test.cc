#include "lissom/vision/draw.h"

#include <gtest/gtest.h>

#include <limits>
#include <numbers>
#include <numeric>
#include <random>
#include <vector>

#include "lissom/vision/face_mesh.h"

namespace lissom::vision {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr Color kWhite = {255, 255, 255};

// The area in pixels that `draw` covers on a 100x100 image.
template <typename Draw>
double AreaOf(const Draw& draw) {
  std::vector<uint8_t> pixels(100 * 100);
  draw(MutableImage{PixelFormat::kGray, 100, 100, pixels.data()});
  return std::accumulate(pixels.begin(), pixels.end(), 0.0) / 255;
}

TEST(Draw, CoversTheAreaOfEachShape) {
  const auto line = [](Point from, Point to, float thickness) {
    return AreaOf([&](auto image) { DrawLine(image, from, to, {kWhite, thickness}); });
  };
  EXPECT_NEAR(line({10, 20}, {70, 65}, 4), 75 * 4 + kPi * 4, 1);
  EXPECT_NEAR(line({-1e6F, 30.3F}, {1e6F, 30.3F}, 0.5F), 50, 0.5);
  EXPECT_NEAR(AreaOf([](auto image) { DrawPoint(image, {0, 50}, 20, kWhite); }), kPi * 200, 1);

  const auto figure = [](auto* draw, bool filled) {
    return AreaOf([&](auto image) { draw(image, {{20, 35, 80, 65}, 0.7F, filled}, {kWhite, 3}); });
  };
  EXPECT_NEAR(figure(DrawRectangle, true), 60 * 30, 2);
  EXPECT_NEAR(figure(DrawRectangle, false), 63 * 33 - 57 * 27, 2);
  EXPECT_NEAR(figure(DrawOval, true), kPi * 30 * 15, 2);
  EXPECT_NEAR(figure(DrawOval, false), 145.33 * 3, 4);  // The perimeter, by Ramanujan's formula.
}

TEST(Draw, TurnsFiguresClockwise) {
  std::vector<uint8_t> pixels(20 * 20);
  DrawRectangle({PixelFormat::kGray, 20, 20, pixels.data()}, {{0, 8, 20, 12}, kPi / 4, true},
                {kWhite});
  EXPECT_EQ(pixels[15 * 20 + 15], 255);
  EXPECT_EQ(pixels[4 * 20 + 15], 0);
}

TEST(Draw, BlendsInTheImagesChannelOrder) {
  std::vector<uint8_t> pixels(8, 100);
  DrawPoint({PixelFormat::kBgra, 2, 1, pixels.data()}, {1.5F, 0.5F}, 0.5F, {200, 100, 0, 51});
  EXPECT_EQ(pixels, (std::vector<uint8_t>{100, 100, 100, 100, 80, 100, 120, 131}));
}

TEST(Draw, StaysInsideTheImageWhateverTheCoordinates) {
  using Limits = std::numeric_limits<float>;
  const float values[] = {0,
                          3.5F,
                          -7,
                          1e-40F,
                          3e9F,
                          -3e9F,
                          Limits::max(),
                          Limits::lowest(),
                          Limits::infinity(),
                          Limits::quiet_NaN()};
  std::mt19937 random(1);
  const auto any = [&] { return values[random() % std::size(values)]; };
  // The image is the middle 6x6 pixels.
  std::vector<uint8_t> pixels(8 * 8);
  const MutableImage image = {PixelFormat::kGray, 6, 6, pixels.data() + 6 * 8 + 1, -8};
  for (int i = 0; i < 5000; ++i) {
    const Figure figure = {{any(), any(), any(), any()}, any(), i % 2 == 0};
    const Pen pen = {kWhite, any()};
    DrawLine(image, {any(), any()}, {any(), any()}, pen);
    DrawRectangle(image, figure, pen);
    DrawOval(image, figure, pen);
  }
  for (size_t count = 0; count <= kFaceMeshPointsWithIrises; count += 239) {
    std::vector<Landmark> points(count);
    for (Landmark& point : points) point = {any(), any()};
    DrawFaceMesh(image, points);
  }
  DrawPoint({}, {}, 5, kWhite);
  for (int i = 0; i < 8 * 8; ++i) {
    const bool border = i < 8 || i >= 7 * 8 || i % 8 == 0 || i % 8 == 7;
    EXPECT_EQ(pixels[i], border ? 0 : 255) << i;
  }
}

// Euler's formula for a disc with three holes: points - edges + triangles = -2.
TEST(FaceMesh, IsASurfaceWithThreeHoles) {
  const auto edges = [](FacePart part) { return std::ssize(FaceConnections(part)); };
  const int64_t inner_lips = edges(FacePart::kLips) / 2;
  const int64_t rims =
      edges(FacePart::kOval) + edges(FacePart::kLeftEye) + edges(FacePart::kRightEye) + inner_lips;
  const int64_t triangles = (2 * edges(FacePart::kTessellation) - rims) / 3;
  EXPECT_EQ(kFaceMeshPoints - edges(FacePart::kTessellation) + triangles, -2);
}

}  // namespace
}  // namespace lissom::vision
