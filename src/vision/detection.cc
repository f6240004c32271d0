#include "lissom/vision/detection.h"

#include <algorithm>
#include <cmath>

#include "lissom/vision/landmarks.h"

namespace lissom::vision {
namespace {

Status CheckLayout(const DecodeOptions& options) {
  LISSOM_ENSURE(options.classes > 0, "the class count must be positive, not {}", options.classes);
  LISSOM_ENSURE(
      options.box_offset >= 0 && int64_t{options.box_offset} + 4 <= options.values_per_box,
      "a box at offset {} does not fit in {} values", options.box_offset, options.values_per_box);
  LISSOM_ENSURE(options.x_scale != 0 && options.y_scale != 0 && options.width_scale != 0 &&
                    options.height_scale != 0,
                "the x, y, width and height scales must not be 0");
  LISSOM_ENSURE(options.score_clip >= 0, "the score clip must be at least 0, not {}",
                options.score_clip);
  if (options.keypoints == 0) return OkStatus();
  LISSOM_ENSURE(options.keypoints > 0 && options.keypoints <= Detection::kMaxKeypoints,
                "a detection has from 0 to {} keypoints, not {}", Detection::kMaxKeypoints,
                options.keypoints);
  LISSOM_ENSURE(options.values_per_keypoint >= 2, "a keypoint needs 2 values, not {}",
                options.values_per_keypoint);
  const int64_t keypoint_values = int64_t{options.keypoints} * options.values_per_keypoint;
  LISSOM_ENSURE(options.keypoint_offset >= 0 &&
                    options.keypoint_offset + keypoint_values <= options.values_per_box,
                "{} keypoints at offset {} do not fit in {} values", options.keypoints,
                options.keypoint_offset, options.values_per_box);
  return OkStatus();
}

// The class with the highest raw score, or -1 if all are ignored or NaN.
int32_t BestClass(std::span<const float> scores, const DecodeOptions& options) {
  int32_t best = -1;
  for (int32_t label = 0; label < options.classes; ++label) {
    const bool better = best < 0 ? !std::isnan(scores[label]) : scores[label] > scores[best];
    if (better && std::ranges::count(options.ignored_classes, label) == 0) best = label;
  }
  return best;
}

// Fills in the box and keypoints. False if they are unusable.
bool DecodeGeometry(const float* row, const Anchor& anchor, const DecodeOptions& options,
                    Detection& detection) {
  const auto pair = [&](const float* values) {
    return options.box_format == BoxFormat::kYxhw ? Point{values[1], values[0]}
                                                  : Point{values[0], values[1]};
  };
  bool finite = true;
  const auto place = [&](Point offset) {
    const float x = offset.x / options.x_scale * anchor.width + anchor.center_x;
    const float y = offset.y / options.y_scale * anchor.height + anchor.center_y;
    finite = finite && std::isfinite(x) && std::isfinite(y);
    return Point{x, options.flip_vertically ? 1 - y : y};
  };
  const auto length = [&](float value) {
    return options.exponential_size ? std::exp(value) : value;
  };

  Point offset = pair(row + options.box_offset);
  Point size = pair(row + options.box_offset + 2);
  if (options.box_format == BoxFormat::kXyxy) {
    // The row holds the distances from the anchor to the four sides.
    const Point before = offset;
    offset = {(size.x - before.x) / 2, (size.y - before.y) / 2};
    size = {size.x + before.x, size.y + before.y};
  }
  const Point center = place(offset);
  const float width = length(size.x / options.width_scale) * anchor.width;
  const float height = length(size.y / options.height_scale) * anchor.height;
  detection.box = BoxFromRegion({center.x, center.y, width, height});
  detection.keypoint_count = options.keypoints;
  for (int32_t k = 0; k < options.keypoints; ++k) {
    detection.keypoints[k] =
        place(pair(row + options.keypoint_offset + k * options.values_per_keypoint));
  }
  return finite && width >= 0 && height >= 0 && std::isfinite(width + height);
}

// A running score-weighted mean of detections.
class WeightedMean {
 public:
  explicit WeightedMean(const Detection& best) : mean_(best), weight_(best.score) {}

  void Add(const Detection& other) {
    if (!(other.score > 0)) return;
    weight_ += other.score;
    const float share = other.score / weight_;
    const auto blend = [share](float& mean, float value) { mean += (value - mean) * share; };
    blend(mean_.box.left, other.box.left);
    blend(mean_.box.top, other.box.top);
    blend(mean_.box.right, other.box.right);
    blend(mean_.box.bottom, other.box.bottom);
    for (int32_t k = 0; k < std::min(mean_.keypoint_count, other.keypoint_count); ++k) {
      blend(mean_.keypoints[k].x, other.keypoints[k].x);
      blend(mean_.keypoints[k].y, other.keypoints[k].y);
    }
  }

  const Detection& mean() const { return mean_; }

 private:
  Detection mean_;
  float weight_;
};

}  // namespace

Status DecodeDetections(std::span<const float> boxes, std::span<const float> scores,
                        std::span<const Anchor> anchors, const DecodeOptions& options,
                        std::vector<Detection>& detections) {
  LISSOM_TRY(CheckLayout(options));
  const uint64_t count = anchors.size();
  LISSOM_ENSURE(boxes.size() == count * options.values_per_box,
                "the box tensor has {} values, not {} for each of {} anchors", boxes.size(),
                options.values_per_box, count);
  LISSOM_ENSURE(scores.size() == count * options.classes,
                "the score tensor has {} values, not {} for each of {} anchors", scores.size(),
                options.classes, count);

  detections.clear();
  for (size_t index = 0; index < anchors.size(); ++index) {
    const auto class_scores = scores.subspan(index * options.classes, options.classes);
    const int32_t label = BestClass(class_scores, options);
    if (label < 0) continue;
    float score = class_scores[label];
    if (options.sigmoid_score) {
      score = Sigmoid(std::clamp(score, -options.score_clip, options.score_clip));
    }
    if (score < options.min_score) continue;
    Detection detection = {.score = score, .label = label, .index = static_cast<int32_t>(index)};
    if (DecodeGeometry(&boxes[index * options.values_per_box], anchors[index], options,
                       detection)) {
      detections.push_back(detection);
    }
  }
  return OkStatus();
}

void Suppress(std::vector<Detection>& detections, const SuppressionOptions& options) {
  std::erase_if(detections, [](const Detection& d) { return std::isnan(d.score); });
  std::sort(detections.begin(), detections.end(), [](const Detection& a, const Detection& b) {
    return a.score != b.score ? a.score > b.score : a.index < b.index;
  });

  auto best = detections.begin();
  auto end = detections.end();
  for (; best != end && best->score >= options.min_score &&
         best - detections.begin() != options.max_detections;
       ++best) {
    WeightedMean cluster(*best);
    end = std::remove_if(best + 1, end, [&](const Detection& other) {
      if (options.per_label && other.label != best->label) return false;
      // MediaPipe's two algorithms pass the boxes in opposite orders.
      const float overlap = options.weighted ? OverlapOf(other.box, best->box, options.overlap)
                                             : OverlapOf(best->box, other.box, options.overlap);
      const bool suppressed = overlap > options.max_overlap;
      if (suppressed && options.weighted) cluster.Add(other);
      return suppressed;
    });
    *best = cluster.mean();
  }
  detections.erase(best, detections.end());
}

void Project(const Affine& map, Detection& detection) {
  const auto corner = [&](float x, float y) {
    const Point mapped = map({x, y});
    return Box{mapped.x, mapped.y, mapped.x, mapped.y};
  };
  const Box box = detection.box;
  detection.box = Enclose(Enclose(corner(box.left, box.top), corner(box.right, box.top)),
                          Enclose(corner(box.left, box.bottom), corner(box.right, box.bottom)));
  for (int32_t k = 0; k < detection.keypoint_count; ++k) {
    detection.keypoints[k] = map(detection.keypoints[k]);
  }
}

}  // namespace lissom::vision
