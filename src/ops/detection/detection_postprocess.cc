// TFLite_Detection_PostProcess: decodes an SSD's boxes and suppresses those that overlap.
// Inputs: box encodings [1, N, 4 or more], scores [1, N, classes, after an optional background
// class], anchors [N, 4] as centre and size. Outputs, padded with zeros: boxes [1, D, 4], classes
// [1, D], scores [1, D], and the number of detections [1].

#include <cmath>

#include "ops/common/define.h"
#include "ops/common/flex_options.h"
#include "ops/common/quantization.h"
#include "ops/detection/box.h"
#include "ops/math/ranking.h"

namespace lissom::ops {
namespace {

enum Input { kEncodings, kScores, kAnchors };
enum Output { kOutBoxes, kOutClasses, kOutScores, kOutCount };

struct DetectionParams {
  int32_t max_detections;
  int32_t classes;
  int32_t classes_per_detection;
  int32_t detections_per_class;  // 0 suppresses across classes, by each anchor's best score.
  float min_score;
  float max_overlap;
  float scales[4];  // y, x, height, width.
  Affine quantization[3];
  int32_t anchors_scratch;
  int32_t classes_scratch;
  int32_t kept_scratch;
  LISSOM_FIELDS(max_detections, classes, classes_per_detection, detections_per_class, min_score,
                max_overlap, scales, quantization, anchors_scratch, classes_scratch, kept_scratch)
};

struct Kept {
  Box box;
  int32_t anchor;
};

class Detector {
 public:
  Detector(const DetectionParams& params, RunContext& context)
      : params_(params),
        context_(context),
        anchors_(context.input(kScores).shape[1]),
        columns_(context.input(kScores).shape[2]),
        boxes_(context.output(kOutBoxes).as<Box>()),
        classes_(context.output(kOutClasses).as<float>()),
        scores_(context.output(kOutScores).as<float>()) {}

  // Each detection takes `classes_per_detection` entries, best class first.
  Result<int32_t> DetectAcrossClasses() {
    LISSOM_ASSIGN(const auto kept, Suppress(0, params_.classes, params_.max_detections));
    int32_t first = 0;
    for (const auto& [box, anchor] : kept) {
      Ranking ranking(context_.scratch<Ranking::Entry>(params_.classes_scratch));
      for (int32_t label = 0; label < params_.classes; ++label) {
        ranking.Push(RankKey(Score(anchor, label)), label);
      }
      for (int32_t i = 0; i < params_.classes_per_detection && !ranking.empty(); ++i) {
        const int32_t label = ranking.Pop();
        Write(first + i, box, label, Score(anchor, label));
      }
      first += params_.classes_per_detection;
    }
    return static_cast<int32_t>(kept.size());
  }

  // Keeps the outputs sorted by score while each class's detections are inserted.
  Result<int32_t> DetectEachClass() {
    int32_t count = 0;
    for (int32_t label = 0; label < params_.classes; ++label) {
      LISSOM_ASSIGN(const auto kept, Suppress(label, label + 1, params_.detections_per_class));
      for (const auto& [box, anchor] : kept) {
        const float score = Score(anchor, label);
        if (count == params_.max_detections && score <= scores_[count - 1]) break;
        if (count < params_.max_detections) ++count;
        int32_t at = count - 1;
        for (; at > 0 && scores_[at - 1] < score; --at) {
          Write(at, boxes_[at - 1], classes_[at - 1], scores_[at - 1]);
        }
        Write(at, box, label, score);
      }
    }
    return count;
  }

 private:
  float Read(Input input, int32_t index) const {
    const Tensor& tensor = context_.input(input);
    if (tensor.type == DataType::kFloat32) return tensor.as<float>()[index];
    return params_.quantization[input].Dequantize(
        tensor.type == DataType::kInt8 ? tensor.as<int8_t>()[index] : tensor.as<uint8_t>()[index]);
  }

  float Score(int32_t anchor, int32_t label) const {
    return Read(kScores, anchor * columns_ + (columns_ - params_.classes) + label);
  }

  Box Decode(int32_t anchor) const {
    const int32_t first = anchor * context_.input(kEncodings).shape[2];
    float centre[2];
    float half[2];
    for (int axis = 0; axis < 2; ++axis) {
      const double size = Read(kAnchors, 4 * anchor + 2 + axis);
      const double shift = double{Read(kEncodings, first + axis)} / params_.scales[axis];
      const double growth = double{Read(kEncodings, first + 2 + axis)} / params_.scales[2 + axis];
      centre[axis] = static_cast<float>(shift * size + Read(kAnchors, 4 * anchor + axis));
      half[axis] = static_cast<float>(0.5 * std::exp(growth) * size);
    }
    return {centre[0] - half[0], centre[1] - half[1], centre[0] + half[0], centre[1] + half[1]};
  }

  // Greedy suppression by each anchor's best score among classes [first_label, end_label). Only the
  // boxes that it reaches are decoded.
  Result<std::span<const Kept>> Suppress(int32_t first_label, int32_t end_label, int32_t limit) {
    Ranking ranking(context_.scratch<Ranking::Entry>(params_.anchors_scratch));
    for (int32_t anchor = 0; anchor < anchors_; ++anchor) {
      float best = -INFINITY;
      for (int32_t label = first_label; label < end_label; ++label) {
        best = std::max(best, Score(anchor, label));
      }
      if (best >= params_.min_score) ranking.Push(RankKey(best), anchor);
    }
    auto* kept = context_.scratch<Kept>(params_.kept_scratch);
    int32_t count = 0;
    while (count < limit && !ranking.empty()) {
      LISSOM_TRY(context_.services().CheckCancelled());
      const int32_t anchor = ranking.Pop();
      const Box box = Decode(anchor);
      const auto hides = [&](const Kept& other) {
        return Overlap(other.box, box) > params_.max_overlap;
      };
      if (std::none_of(kept, kept + count, hides)) kept[count++] = {box, anchor};
    }
    return std::span<const Kept>(kept, count);
  }

  void Write(int32_t index, Box box, float label, float score) {
    boxes_[index] = box;
    classes_[index] = label;
    scores_[index] = score;
  }

  const DetectionParams& params_;
  RunContext& context_;
  int32_t anchors_;
  int32_t columns_;
  Box* boxes_;
  float* classes_;
  float* scores_;
};

Status ReadOptions(Bytes bytes, DetectionParams& params) {
  LISSOM_ASSIGN(const FlexOptions options, FlexOptions::Parse(bytes));
  params.max_detections = options.Int("max_detections");
  params.classes = options.Int("num_classes");
  params.classes_per_detection = options.Int("max_classes_per_detection");
  params.min_score = options.Float("nms_score_threshold");
  params.max_overlap = options.Float("nms_iou_threshold");
  float* scale = params.scales;
  for (const char* key : {"y_scale", "x_scale", "h_scale", "w_scale"}) {
    *scale = options.Float(key);
    LISSOM_ENSURE(*scale++ != 0, "{} is missing or 0", key);
  }
  LISSOM_ENSURE(
      params.max_detections >= 0 && params.classes > 0 && params.classes_per_detection > 0,
      "max_detections, num_classes or max_classes_per_detection is too small");
  LISSOM_ENSURE(params.max_overlap > 0 && params.max_overlap <= 1,
                "nms_iou_threshold is {}, not in (0, 1]", params.max_overlap);
  if (!options.Bool("use_regular_nms")) return OkStatus();
  params.detections_per_class =
      std::min(options.Int("detections_per_class", 100), params.max_detections);
  LISSOM_ENSURE(params.detections_per_class > 0, "no detections are allowed in a class");
  return OkStatus();
}

struct DetectionPostProcess {
  static constexpr TypeSet kTypes = TypeSet::Of<float, uint8_t, int8_t>();
  using Params = DetectionParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(3, 3, 4));
    LISSOM_TRY(ReadOptions(context.def().custom_options(), params));
    for (const Input input : {kEncodings, kScores, kAnchors}) {
      const Tensor& tensor = context.input(input);
      LISSOM_ENSURE(kTypes.Contains(tensor.type), "an input cannot be {}", tensor.type);
      if (tensor.type == DataType::kFloat32) continue;
      LISSOM_ASSIGN(params.quantization[input], AffineOf(tensor));
    }
    const Shape& encodings = context.input(kEncodings).shape;
    const Shape& scores = context.input(kScores).shape;
    const Shape& anchors = context.input(kAnchors).shape;
    const int32_t count = anchors.back(1);
    const int32_t background = scores.back() - params.classes;
    LISSOM_ENSURE(anchors == Shape({count, 4}) &&
                      encodings == Shape({1, count, encodings.back()}) && encodings.back() >= 4 &&
                      scores == Shape({1, count, scores.back()}) &&
                      (background == 0 || background == 1),
                  "boxes {}, scores {} and anchors {} do not fit each other and {} classes",
                  encodings, scores, anchors, params.classes);
    LISSOM_ASSIGN(params.anchors_scratch, context.ReserveScratch<Ranking::Entry>(count));
    LISSOM_ASSIGN(params.classes_scratch, context.ReserveScratch<Ranking::Entry>(params.classes));
    LISSOM_ASSIGN(params.kept_scratch,
                  context.ReserveScratch<Kept>(std::min(count, params.max_detections)));
    const int64_t entries = int64_t{params.max_detections} * params.classes_per_detection;
    LISSOM_TRY(context.SetOutput(kOutBoxes, DataType::kFloat32, {1, entries, 4}));
    LISSOM_TRY(context.SetOutput(kOutClasses, DataType::kFloat32, {1, entries}));
    LISSOM_TRY(context.SetOutput(kOutScores, DataType::kFloat32, {1, entries}));
    return context.SetOutput(kOutCount, DataType::kFloat32, {1});
  }

  static Status Run(const Params& params, RunContext& context) {
    for (const Output output : {kOutBoxes, kOutClasses, kOutScores}) {
      std::ranges::fill(context.output(output).values<float>(), 0.0F);
    }
    Detector detector(params, context);
    LISSOM_ASSIGN(const int32_t count, params.detections_per_class > 0
                                           ? detector.DetectEachClass()
                                           : detector.DetectAcrossClasses());
    *context.output(kOutCount).as<float>() = static_cast<float>(count);
    return OkStatus();
  }
};

}  // namespace

LISSOM_CUSTOM_OP(kDetectionPostProcess, DetectionPostProcess, "TFLite_Detection_PostProcess");

}  // namespace lissom::ops
