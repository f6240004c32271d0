// From a single-shot detector's tensors to boxes: anchors, decoding and suppression.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "lissom/base/result.h"
#include "lissom/vision/geometry.h"

namespace lissom::vision {

// In normalised tensor coordinates.
struct Anchor {
  float center_x = 0;
  float center_y = 0;
  float width = 1;
  float height = 1;
};

inline constexpr int64_t kMaxAnchors = 1 << 22;

// The fields of MediaPipe's SsdAnchorsCalculatorOptions.
struct AnchorOptions {
  Size input_size;
  // One per layer. Neighbouring layers with equal strides share a grid.
  std::vector<int32_t> strides;
  // One per layer, or empty for the input size over the stride, rounded up.
  std::vector<Size> feature_map_sizes;
  float min_scale = 1;
  float max_scale = 1;
  float offset_x = 0.5F;
  float offset_y = 0.5F;
  std::vector<float> aspect_ratios = {1};
  // Above 0, each layer gains an anchor with a scale between its own and the next layer's.
  float interpolated_scale_aspect_ratio = 1;
  bool reduce_boxes_in_lowest_layer = false;
  bool fixed_anchor_size = false;
};

// Ordered by grid, row, column and anchor.
Result<std::vector<Anchor>> GenerateAnchors(const AnchorOptions& options);

struct Detection {
  static constexpr int kMaxKeypoints = 24;

  Box box;
  float score = 0;
  int32_t label = 0;
  // The anchor it was decoded from. Suppression keeps the best box's, so callers can use any index.
  int32_t index = 0;
  int32_t keypoint_count = 0;
  std::array<Point, kMaxKeypoints> keypoints = {};
};

// How a row of the box tensor starts. Keypoints have y first only in kYxhw.
enum class BoxFormat : uint8_t { kYxhw, kXywh, kXyxy };

// The fields of MediaPipe's TensorsToDetectionsCalculatorOptions.
struct DecodeOptions {
  int32_t classes = 1;
  int32_t values_per_box = 4;
  int32_t box_offset = 0;
  int32_t keypoint_offset = 4;
  int32_t keypoints = 0;
  int32_t values_per_keypoint = 2;
  BoxFormat box_format = BoxFormat::kYxhw;
  float x_scale = 1;
  float y_scale = 1;
  float width_scale = 1;
  float height_scale = 1;
  bool exponential_size = false;
  bool sigmoid_score = false;
  float score_clip = std::numeric_limits<float>::infinity();  // Before the sigmoid.
  float min_score = -std::numeric_limits<float>::infinity();  // Inclusive.
  bool flip_vertically = false;
  std::vector<int32_t> ignored_classes;
};

// Replaces `detections` with each anchor's best class, if it scores enough. Drops boxes with a
// negative size or a value that is not finite. Allocates only to grow `detections`.
Status DecodeDetections(std::span<const float> boxes, std::span<const float> scores,
                        std::span<const Anchor> anchors, const DecodeOptions& options,
                        std::vector<Detection>& detections);

struct SuppressionOptions {
  // A box that overlaps a better one by more than this is suppressed.
  float max_overlap = 0.3F;
  Overlap overlap = Overlap::kIntersectionOverUnion;
  // Moves each survivor to the score-weighted mean of itself and the boxes it suppressed.
  bool weighted = false;
  bool per_label = false;  // Boxes suppress only those with the same label.
  float min_score = -std::numeric_limits<float>::infinity();  // For survivors; inclusive.
  int32_t max_detections = -1;                                // Negative for no limit.
};

// Non-maximum suppression in place, leaving the best first. Allocates nothing.
void Suppress(std::vector<Detection>& detections, const SuppressionOptions& options);

// Maps the keypoints, and makes the box the one that encloses its mapped corners.
void Project(const Affine& map, Detection& detection);

}  // namespace lissom::vision
