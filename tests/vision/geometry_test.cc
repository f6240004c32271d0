// Regions, detections and landmarks, against values worked out by hand.
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "lissom/vision/detection.h"
#include "lissom/vision/landmarks.h"
#include "support/status_checks.h"

namespace lissom::vision {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr Size kWide = {200, 100};

// Compares structs that hold only floats.
template <typename T>
::testing::AssertionResult Near(const T& actual, const T& expected) {
  using Floats = std::array<float, sizeof(T) / sizeof(float)>;
  const auto got = std::bit_cast<Floats>(actual);
  const auto wanted = std::bit_cast<Floats>(expected);
  for (size_t i = 0; i < got.size(); ++i) {
    if (!(std::abs(got[i] - wanted[i]) < 1e-5F)) {
      return ::testing::AssertionFailure() << "field " << i << " is " << got[i];
    }
  }
  return ::testing::AssertionSuccess();
}

TEST(Geometry, MeasuresOverlapInThreeWays) {
  const Box a = {0, 0, 2, 2};
  const Box b = {1, 1, 4, 3};
  EXPECT_FLOAT_EQ(OverlapOf(a, b), 1.0F / 9);
  EXPECT_FLOAT_EQ(OverlapOf(a, b, Overlap::kJaccard), 1.0F / 12);
  EXPECT_FLOAT_EQ(OverlapOf(a, b, Overlap::kModifiedJaccard), 1.0F / 6);
  EXPECT_EQ(OverlapOf(a, {3, 3, 4, 4}), 0);
  EXPECT_EQ(OverlapOf({}, {}), 0);
}

TEST(Geometry, MeasuresAnglesInPixels) {
  EXPECT_FLOAT_EQ(RotationBetween({0, 0}, {0.1F, 0.2F}, kWide), kPi / 4);
  EXPECT_NEAR(RotationBetween({0, 1}, {0, 0}, kWide, kPi / 2), 0, 1e-6);
  EXPECT_EQ(WrapAngle(kPi), -kPi);
  EXPECT_NEAR(WrapAngle(-4.5F * kPi), -kPi / 2, 1e-5);
}

TEST(Geometry, ShiftsAlongTheRegionThenSquaresAndScales) {
  using Square = RegionTransform::Square;
  const Region region = {0.5F, 0.5F, 0.2F, 0.2F, 0};  // 40 by 20 pixels.
  EXPECT_TRUE(Near(TransformRegion(region, kWide, {kPi / 2, 0.5F, 1, Square::kLongSide, 2, 1}),
                   {0.4F, 0.7F, 0.4F, 0.4F, kPi / 2}));
  EXPECT_TRUE(Near(TransformRegion(region, kWide, {.square = Square::kShortSide}),
                   {0.5F, 0.5F, 0.1F, 0.2F, 0}));
}

TEST(Geometry, AddsAndRemovesALetterbox) {
  Region region;
  const Letterbox padding = PadToAspect(region, kWide, {64, 64});
  EXPECT_TRUE(Near(region, {0.5F, 0.5F, 1, 2, 0}));
  EXPECT_TRUE(Near(padding, {0, 0.25F, 0, 0.25F}));
  EXPECT_TRUE(Near(LetterboxRemoval(padding)({0.1F, 0.75F}), {0.1F, 1}));
  region = {};
  EXPECT_TRUE(Near(PadToAspect(region, kWide, {80, 10}), {0.375F, 0, 0.375F, 0}));
}

TEST(Geometry, AssociationKeepsTheLaterRegion) {
  std::vector<Region> regions = {{0.2F, 0.2F, 0.2F, 0.2F}, {0.8F, 0.8F, 0.2F, 0.2F}};
  Associate({0.21F, 0.2F, 0.2F, 0.2F}, 0.5F, regions);
  ASSERT_EQ(regions.size(), 2U);
  EXPECT_EQ(regions[0].center_x, 0.8F);
  EXPECT_EQ(regions[1].center_x, 0.21F);
}

TEST(Anchors, MergesLayersWithEqualStrides) {
  const auto anchors = GenerateAnchors(
      {.input_size = {128, 128}, .strides = {8, 16, 16, 16}, .fixed_anchor_size = true});
  ASSERT_OK(anchors);
  ASSERT_EQ(anchors->size(), 896U);
  EXPECT_TRUE(Near((*anchors)[2], {1.5F / 16, 0.5F / 16, 1, 1}));
  EXPECT_TRUE(Near((*anchors)[512 + 8 * 6], {0.5F / 8, 1.5F / 8, 1, 1}));
}

TEST(Anchors, GivesTheLayoutOfMobileNetSsd) {
  const auto anchors = GenerateAnchors({.input_size = {300, 300},
                                        .strides = {16, 32, 64, 128, 256, 512},
                                        .min_scale = 0.2F,
                                        .max_scale = 0.95F,
                                        .aspect_ratios = {1, 2, 0.5F, 3, 0.3333F},
                                        .reduce_boxes_in_lowest_layer = true});
  ASSERT_OK(anchors);
  ASSERT_EQ(anchors->size(), 1917U);
  EXPECT_TRUE(Near((*anchors)[0], {0.5F / 19, 0.5F / 19, 0.1F, 0.1F}));
  EXPECT_TRUE(Near((*anchors)[1], {0.5F / 19, 0.5F / 19, 0.282843F, 0.141421F}));
  EXPECT_TRUE(Near(anchors->back(), {0.5F, 0.5F, 0.974679F, 0.974679F}));
}

TEST(Anchors, RefusesBadOptions) {
  EXPECT_ERROR(GenerateAnchors({.input_size = kWide}), "stride");
  EXPECT_ERROR(GenerateAnchors({.input_size = kWide, .strides = {0}}), "positive");
  EXPECT_ERROR(GenerateAnchors({.strides = {8}}), "input size");
  EXPECT_ERROR(GenerateAnchors({.input_size = {9000, 9000}, .strides = {1}}), "limit");
  EXPECT_ERROR(GenerateAnchors({.strides = {1, 2}, .feature_map_sizes = {kWide}}), "1 feature map");
}

TEST(Detections, DecodesEachBoxFormat) {
  const Anchor anchors[] = {{0.5F, 0.4F, 0.5F, 0.25F}};
  const float row[] = {1, 2, 4, 8, 2, 4};
  const float score[] = {0};
  std::vector<Detection> found;
  DecodeOptions options = {.values_per_box = 6, .keypoints = 1, .sigmoid_score = true};
  options.x_scale = options.y_scale = options.width_scale = options.height_scale = 10;
  const auto decode = [&](BoxFormat format) {
    options.box_format = format;
    EXPECT_OK(DecodeDetections(row, score, anchors, options, found));
    return found.at(0).box;
  };
  EXPECT_TRUE(Near(decode(BoxFormat::kYxhw), {0.4F, 0.375F, 0.8F, 0.475F}));
  EXPECT_TRUE(Near(found[0].keypoints[0], {0.7F, 0.45F}));
  EXPECT_EQ(found[0].score, 0.5F);
  EXPECT_TRUE(Near(decode(BoxFormat::kXyxy), {0.45F, 0.35F, 0.7F, 0.6F}));
  options.flip_vertically = true;
  EXPECT_TRUE(Near(decode(BoxFormat::kXywh), {0.45F, 0.45F, 0.65F, 0.65F}));
  EXPECT_TRUE(Near(found[0].keypoints[0], {0.6F, 0.5F}));
  options.exponential_size = true;
  EXPECT_FLOAT_EQ(decode(BoxFormat::kXywh).width(), 0.5F * std::exp(0.4F));
}

TEST(Detections, KeepsTheBestAllowedClassOfUsableBoxes) {
  const std::vector<Anchor> anchors(5);
  const float boxes[] = {0, 0, 1, 1, 0, 0, 1, 1, 0, 0, -1, 1, kNan, 0, 1, 1, 0, 0, 1, 1};
  const float scores[] = {9, 0.1F, 0.2F, 9, kNan, 0.5F, 0, 1, 1, 0, 1, 1, 0, kNan, kNan};
  DecodeOptions options = {.classes = 3, .min_score = 0.5F, .ignored_classes = {0}};
  std::vector<Detection> found;
  ASSERT_OK(DecodeDetections(boxes, scores, anchors, options, found));
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].index, 1);
  EXPECT_EQ(found[0].label, 2);

  EXPECT_ERROR(DecodeDetections(boxes, {}, anchors, options, found), "score tensor has 0");
  EXPECT_ERROR(DecodeDetections({}, scores, anchors, options, found), "box tensor has 0");
  options.keypoints = 1;
  EXPECT_ERROR(DecodeDetections(boxes, scores, anchors, options, found), "do not fit");
}

// Three boxes in a row, each overlapping the next by a third, and one far away.
std::vector<Detection> Suppressed(const SuppressionOptions& options) {
  std::vector<Detection> found = {{{1, 0, 3, 1}, 0.6F, 1, 0, 1, {Point{5, 0}}},
                                  {{9, 9, 10, 10}, 0.1F, 0, 1},
                                  {{0, 0, 2, 1}, kNan, 0, 2},
                                  {{0, 0, 2, 1}, 0.9F, 0, 3, 1, {Point{0, 5}}},
                                  {{2, 0, 4, 1}, 0.5F, 0, 4}};
  Suppress(found, options);
  return found;
}

std::vector<int> Survivors(const SuppressionOptions& options) {
  std::vector<int> indices;
  for (const Detection& detection : Suppressed(options)) indices.push_back(detection.index);
  return indices;
}

TEST(Detections, SuppressesOnlyByBoxesThatSurvive) {
  EXPECT_EQ(Survivors({}), (std::vector{3, 4, 1}));
  EXPECT_EQ(Survivors({.max_overlap = 0.34F}), (std::vector{3, 0, 4, 1}));
  EXPECT_EQ(Survivors({.per_label = true}), (std::vector{3, 0, 4, 1}));
  EXPECT_EQ(Survivors({.min_score = 0.5F}), (std::vector{3, 4}));
  EXPECT_EQ(Survivors({.max_detections = 1}), (std::vector{3}));
  EXPECT_TRUE(Near(Suppressed({})[0].box, {0, 0, 2, 1}));
}

TEST(Detections, WeightsAClusterByScore) {
  const std::vector<Detection> found = Suppressed({.weighted = true});
  ASSERT_EQ(found.size(), 3U);
  EXPECT_EQ(found[0].score, 0.9F);
  EXPECT_TRUE(Near(found[0].box, {0.4F, 0, 2.4F, 1}));
  EXPECT_TRUE(Near(found[0].keypoints[0], {2, 3}));
}

TEST(Detections, ProjectsCornersAndKeypoints) {
  Detection detection = {{0, 0, 1, 0.5F}, 1, 0, 0, 1, {Point{0, 0}}};
  Project(RegionToImage({0.5F, 0.5F, 0.2F, 0.2F, kPi / 2}, kWide), detection);
  EXPECT_TRUE(Near(detection.box, {0.5F, 0.3F, 0.55F, 0.7F}));
  EXPECT_TRUE(Near(detection.keypoints[0], {0.55F, 0.3F}));
}

TEST(Landmarks, DecodesAndProjects) {
  const float values[] = {50, 25, 20, 7, 200, 100, -40, 7};
  Landmark points[2];
  ASSERT_OK(DecodeLandmarks(values, {kWide, 2, true, false}, points));
  EXPECT_TRUE(Near(points[0], {0.75F, 0.25F, 0.05F}));
  EXPECT_TRUE(Near(BoundingBox(points), {0, 0.25F, 0.75F, 1}));
  EXPECT_ERROR(DecodeLandmarks({values, 1}, {}, points), "1 values cannot hold 2");

  const Region region = {0.5F, 0.5F, 0.2F, 0.2F, kPi / 2};
  Landmark exact[] = {{1, 0.5F, 1}};
  Landmark legacy[] = {{1, 0.5F, 1}};
  Project(region, exact, kWide);
  Project(region, legacy);
  EXPECT_TRUE(Near(exact[0], {0.5F, 0.7F, 0.2F}));
  EXPECT_TRUE(Near(legacy[0], {0.5F, 0.6F, 0.2F}));
}

TEST(Landmarks, RefinesWithEachDepthRule) {
  using Depth = Refinement::Depth;
  Landmark points[] = {{0, 0, 1}, {0, 0, 2}, {0, 0, 3}};
  const Landmark part[] = {{7, 8, 9}};
  const int32_t indices[] = {0, 1, 2, 3};
  ASSERT_OK(Refine(part, {{indices, 1}}, points));
  ASSERT_OK(Refine(part, {{indices + 1, 1}, Depth::kCopy}, points));
  ASSERT_OK(Refine(part, {{indices + 2, 1}, Depth::kAverage, {indices, 2}}, points));
  EXPECT_TRUE(Near(points[0], {7, 8, 1}));
  EXPECT_TRUE(Near(points[1], {7, 8, 9}));
  EXPECT_TRUE(Near(points[2], {7, 8, 5}));
  EXPECT_ERROR(Refine(part, {{indices + 3, 1}}, points), "index 3 is out of range");
  EXPECT_ERROR(Refine(part, {{indices, 1}, Depth::kAverage, indices}, points), "index 3");
  EXPECT_ERROR(Refine(part, {indices}, points), "4 indices for 1");
}

}  // namespace
}  // namespace lissom::vision
