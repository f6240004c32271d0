// Calculators from a detector's tensors to labelled boxes in the image.
#include <algorithm>
#include <limits>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "calculators/support.h"
#include "mediapipe/calculators/geometry_options.pb.h"

namespace lissom::calculators {
namespace {

class SsdAnchorsCalculator : public CalculatorBase {
  using Options = SsdAnchorsCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->OutputSidePackets().Index(0).Set<std::vector<Anchor>>();
    const auto& options = cc->Options<Options>();
    const int layers = options.num_layers();
    const int maps = options.feature_map_width_size();
    LISSOM_REQUIRE(maps == options.feature_map_height_size() && (maps == 0 || maps == layers),
                   "`feature_map_width` and `feature_map_height` need one entry for each of the {} "
                   "layers",
                   layers);
    LISSOM_REQUIRE(options.strides_size() == layers, "`num_layers` is {}, but `strides` has {}",
                   layers, options.strides_size());
    return RefuseUnknownFields(options);
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<Options>();
    vision::AnchorOptions layout{
        .input_size = {options.input_size_width(), options.input_size_height()},
        .strides = {options.strides().begin(), options.strides().end()},
        .min_scale = options.min_scale(),
        .max_scale = options.max_scale(),
        .offset_x = options.anchor_offset_x(),
        .offset_y = options.anchor_offset_y(),
        .aspect_ratios = {options.aspect_ratios().begin(), options.aspect_ratios().end()},
        .interpolated_scale_aspect_ratio = options.interpolated_scale_aspect_ratio(),
        .reduce_boxes_in_lowest_layer = options.reduce_boxes_in_lowest_layer(),
        .fixed_anchor_size = options.fixed_anchor_size()};
    for (int i = 0; i < options.feature_map_width_size(); ++i) {
      layout.feature_map_sizes.push_back(
          {options.feature_map_width(i), options.feature_map_height(i)});
    }
    MP_ASSIGN_OR_RETURN(const std::vector<vision::Anchor> generated,
                        vision::GenerateAnchors(layout));
    std::vector<Anchor> anchors(generated.size());
    for (size_t i = 0; i < anchors.size(); ++i) {
      anchors[i].set_x_center(generated[i].center_x);
      anchors[i].set_y_center(generated[i].center_y);
      anchors[i].set_w(generated[i].width);
      anchors[i].set_h(generated[i].height);
    }
    cc->OutputSidePackets().Index(0).Set(MakePacket<std::vector<Anchor>>(std::move(anchors)));
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* /*cc*/) override { return absl::OkStatus(); }
};
REGISTER_CALCULATOR(SsdAnchorsCalculator);

// Decodes a box tensor and a score tensor against the ANCHORS side packet.
class TensorsToDetectionsCalculator : public CalculatorBase {
  using Options = TensorsToDetectionsCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("TENSORS").Set<Tensors>();
    cc->InputSidePackets().Tag("ANCHORS").Set<std::vector<Anchor>>();
    Accept<std::vector<int>>(cc->InputSidePackets(), "IGNORE_CLASSES");
    cc->Outputs().Tag("DETECTIONS").Set<Detections>();
    const auto& options = cc->Options<Options>();
    constexpr int kMaxClasses = 1 << 20;
    LISSOM_REQUIRE(options.num_classes() > 0 && options.num_classes() <= kMaxClasses,
                   "`num_classes` must be from 1 to {}", kMaxClasses);
    LISSOM_REQUIRE(options.max_results() != 0, "`max_results` cannot be 0");
    LISSOM_REQUIRE(options.allow_classes().empty() || options.ignore_classes().empty(),
                   "`allow_classes` and `ignore_classes` cannot both be set");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<Options>();
    for (const Anchor& anchor : cc->InputSidePackets().Tag("ANCHORS").Get<std::vector<Anchor>>()) {
      anchors_.push_back({anchor.x_center(), anchor.y_center(), anchor.w(), anchor.h()});
    }
    LISSOM_REQUIRE(std::ssize(anchors_) == options.num_boxes(),
                   "`num_boxes` is {}, but there are {} anchors", options.num_boxes(),
                   anchors_.size());
    decode_ = {
        .classes = options.num_classes(),
        .values_per_box = options.num_coords(),
        .box_offset = options.box_coord_offset(),
        .keypoint_offset = options.keypoint_coord_offset(),
        .keypoints = options.num_keypoints(),
        .values_per_keypoint = options.num_values_per_keypoint(),
        .box_format = BoxFormatOf(options),
        .x_scale = options.x_scale(),
        .y_scale = options.y_scale(),
        .width_scale = options.w_scale(),
        .height_scale = options.h_scale(),
        .exponential_size = options.apply_exponential_on_box_size(),
        .sigmoid_score = options.sigmoid_score(),
        .flip_vertically = options.flip_vertically(),
        .ignored_classes = {options.ignore_classes().begin(), options.ignore_classes().end()}};
    if (options.has_score_clipping_thresh()) decode_.score_clip = options.score_clipping_thresh();
    if (options.has_min_score_thresh()) decode_.min_score = options.min_score_thresh();
    Update(decode_.ignored_classes, cc->InputSidePackets(), "IGNORE_CLASSES");
    for (int id = 0; !options.allow_classes().empty() && id < decode_.classes; ++id) {
      if (std::ranges::count(options.allow_classes(), id) == 0) {
        decode_.ignored_classes.push_back(id);
      }
    }
    if (options.max_results() > 0) max_results_ = options.max_results();
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    const auto& tensors = cc->Inputs().Tag("TENSORS").Get<Tensors>();
    LISSOM_REQUIRE(tensors.size() == 2, "{} tensors came; only boxes and scores are supported",
                   tensors.size());
    MP_ASSIGN_OR_RETURN(const std::span<const float> boxes, FloatsOf(tensors, 0));
    MP_ASSIGN_OR_RETURN(const std::span<const float> scores, FloatsOf(tensors, 1));
    MP_RETURN_IF_ERROR(vision::DecodeDetections(boxes, scores, anchors_, decode_, decoded_));
    Detections detections(std::min(decoded_.size(), max_results_));
    std::transform(decoded_.begin(), decoded_.begin() + std::ssize(detections), detections.begin(),
                   ToDetection);
    Send(cc, "DETECTIONS", std::move(detections));
    return absl::OkStatus();
  }

 private:
  static vision::BoxFormat BoxFormatOf(const Options& options) {
    if (options.box_format() == Options::XYXY) return vision::BoxFormat::kXyxy;
    const bool x_first = options.box_format() == Options::UNSPECIFIED
                             ? options.reverse_output_order()
                             : options.box_format() == Options::XYWH;
    return x_first ? vision::BoxFormat::kXywh : vision::BoxFormat::kYxhw;
  }

  std::vector<vision::Anchor> anchors_;
  vision::DecodeOptions decode_;
  size_t max_results_ = std::numeric_limits<size_t>::max();
  std::vector<vision::Detection> decoded_;
};
REGISTER_CALCULATOR(TensorsToDetectionsCalculator);

// Keeps the best of overlapping detections, each with only its best label.
class NonMaxSuppressionCalculator : public CalculatorBase {
  using Options = NonMaxSuppressionCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    const auto& options = cc->Options<Options>();
    AcceptAll<Detections>(cc->Inputs(), "");
    cc->Outputs().Index(0).Set<Detections>();
    LISSOM_REQUIRE(cc->Inputs().NumEntries("") == options.num_detection_streams(),
                   "`num_detection_streams` is {}, but there are {}",
                   options.num_detection_streams(), cc->Inputs().NumEntries(""));
    LISSOM_REQUIRE(options.max_num_detections() != 0, "`max_num_detections` cannot be 0");
    LISSOM_REQUIRE(options.overlap_type() != Options::UNSPECIFIED_OVERLAP_TYPE,
                   "`overlap_type` cannot be UNSPECIFIED_OVERLAP_TYPE");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<Options>();
    rules_ = {.max_overlap = options.min_suppression_threshold(),
              .weighted = options.algorithm() == Options::WEIGHTED,
              .per_label = options.multiclass_nms(),
              .max_detections = options.max_num_detections()};
    if (options.overlap_type() == Options::JACCARD) rules_.overlap = vision::Overlap::kJaccard;
    if (options.overlap_type() == Options::MODIFIED_JACCARD) {
      rules_.overlap = vision::Overlap::kModifiedJaccard;
    }
    if (options.min_score_threshold() > 0) rules_.min_score = options.min_score_threshold();
    sends_empty_ = options.return_empty_detections();
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    originals_.clear();
    candidates_.clear();
    for (const InputStream& input : cc->Inputs()) {
      if (input.IsEmpty()) continue;
      for (const Detection& detection : input.Get<Detections>()) MP_RETURN_IF_ERROR(Add(detection));
    }
    if (candidates_.empty() && !sends_empty_) return absl::OkStatus();
    vision::Suppress(candidates_, rules_);
    Detections kept;
    for (const vision::Detection& survivor : candidates_) {
      Detection& detection = kept.emplace_back(*originals_[survivor.index]);
      const size_t best = BestLabel(detection);
      KeepOnly(best, *detection.mutable_score());
      KeepOnly(best, *detection.mutable_label());
      KeepOnly(best, *detection.mutable_label_id());
      if (rules_.weighted) {
        SetBox(survivor.box, *detection.mutable_location_data());
        SetKeypoints(survivor, *detection.mutable_location_data());
      }
    }
    Send(cc, "", std::move(kept));
    return absl::OkStatus();
  }

 private:
  static size_t BestLabel(const Detection& detection) {
    return std::ranges::max_element(detection.score()) - detection.score().begin();
  }

  template <typename T>
  static void KeepOnly(size_t index, std::vector<T>& values) {
    if (index >= values.size()) return;
    std::swap(values[0], values[index]);
    values.resize(1);
  }

  absl::Status Add(const Detection& detection) {
    const LocationData& location = detection.location_data();
    LISSOM_REQUIRE(detection.score_size() > 0, "a detection has no score");
    LISSOM_REQUIRE(
        originals_.empty() || location.format() == originals_[0]->location_data().format(),
        "boxes in pixels and relative boxes cannot be mixed");
    const size_t best = BestLabel(detection);
    const bool has_id = best < detection.label_id().size();
    LISSOM_REQUIRE(has_id || !rules_.per_label, "`multiclass_nms` needs detections with label ids");
    vision::Detection candidate{.box = BoxOf(location),
                                .score = detection.score()[best],
                                .label = has_id ? detection.label_id()[best] : 0,
                                .index = static_cast<int32_t>(originals_.size())};
    if (rules_.weighted) {
      LISSOM_REQUIRE(location.relative_keypoints_size() <= vision::Detection::kMaxKeypoints,
                     "a detection has {} keypoints; the limit for WEIGHTED is {}",
                     location.relative_keypoints_size(), vision::Detection::kMaxKeypoints);
      for (const auto& point : location.relative_keypoints()) {
        candidate.keypoints[candidate.keypoint_count++] = {point.x(), point.y()};
      }
    }
    originals_.push_back(&detection);
    candidates_.push_back(candidate);
    return absl::OkStatus();
  }

  vision::SuppressionOptions rules_;
  bool sends_empty_ = false;
  std::vector<const Detection*> originals_;
  std::vector<vision::Detection> candidates_;
};
REGISTER_CALCULATOR(NonMaxSuppressionCalculator);

// Sends each DETECTIONS input, mapped, on the output of the same index.
absl::Status SendMapped(CalculatorContext* cc, const vision::Affine& map) {
  for (int i = 0; i < cc->Inputs().NumEntries("DETECTIONS"); ++i) {
    const auto* input = Find<Detections>(cc->Inputs(), "DETECTIONS", i);
    if (input == nullptr) continue;
    Detections detections = *input;
    for (Detection& detection : detections) {
      LocationData& location = *detection.mutable_location_data();
      LISSOM_REQUIRE(location.has_relative_bounding_box(), "a detection has no relative box");
      vision::Detection mapped{.box = BoxOf(location)};
      vision::Project(map, mapped);
      SetBox(mapped.box, location);
      for (auto& keypoint : *location.mutable_relative_keypoints()) {
        const vision::Point point = map({keypoint.x(), keypoint.y()});
        keypoint.set_x(point.x);
        keypoint.set_y(point.y);
      }
    }
    Send(cc, "DETECTIONS", std::move(detections), i);
  }
  return absl::OkStatus();
}

class DetectionProjectionCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("PROJECTION_MATRIX").Set<Matrix4>();
    DeclarePairs<Detections>(cc, "DETECTIONS");
    cc->SetTimestampOffset(0);
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    const auto* matrix = Find<Matrix4>(cc->Inputs(), "PROJECTION_MATRIX");
    return matrix ? SendMapped(cc, AffineOf(*matrix)) : absl::OkStatus();
  }
};
REGISTER_CALCULATOR(DetectionProjectionCalculator);

class DetectionLetterboxRemovalCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("LETTERBOX_PADDING").Set<Padding>();
    DeclarePairs<Detections>(cc, "DETECTIONS");
    cc->SetTimestampOffset(0);
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    const auto* padding = Find<Padding>(cc->Inputs(), "LETTERBOX_PADDING");
    return padding ? SendMapped(cc, RemovalOf(*padding)) : absl::OkStatus();
  }
};
REGISTER_CALCULATOR(DetectionLetterboxRemovalCalculator);

class DetectionLabelIdToTextCalculator : public CalculatorBase {
  using Options = DetectionLabelIdToTextCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Index(0).Set<Detections>();
    cc->Outputs().Index(0).Set<Detections>();
    const auto& options = cc->Options<Options>();
    LISSOM_REQUIRE(!options.has_label_map_path() || options.label().empty(),
                   "`label_map_path` and `label` cannot both be set");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<Options>();
    keeps_ids_ = options.keep_label_id();
    labels_.assign(options.label().begin(), options.label().end());
    if (!options.has_label_map_path()) return absl::OkStatus();
    MP_ASSIGN_OR_RETURN(const std::string path, FindFile(cc, options.label_map_path()));
    MP_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
    const absl::string_view lines =
        absl::StripSuffix(absl::StripPrefix(text, "\xEF\xBB\xBF"), "\n");
    for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
      labels_.emplace_back(absl::StripSuffix(line, "\r"));
    }
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    Detections detections = cc->Inputs().Index(0).Get<Detections>();
    const auto is_known = [&](int id) { return id >= 0 && id < std::ssize(labels_); };
    for (Detection& detection : detections) {
      if (std::ranges::none_of(detection.label_id(), is_known)) continue;
      detection.clear_label();
      // An id without a name keeps its place, so that labels and scores stay in step.
      for (const int id : detection.label_id()) {
        detection.add_label(is_known(id) ? labels_[id] : std::to_string(id));
      }
      if (!keeps_ids_) detection.clear_label_id();
    }
    Send(cc, "", std::move(detections));
    return absl::OkStatus();
  }

 private:
  std::vector<std::string> labels_;
  bool keeps_ids_ = false;
};
REGISTER_CALCULATOR(DetectionLabelIdToTextCalculator);

}  // namespace
}  // namespace lissom::calculators
