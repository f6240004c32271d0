// Calculators that make and adjust regions of interest.
#include <algorithm>
#include <cmath>
#include <optional>

#include "calculators/support.h"
#include "mediapipe/calculators/geometry_options.pb.h"

namespace lissom::calculators {
namespace {

// Makes a rectangle of the first detection, or one of each.
class DetectionsToRectsCalculator : public CalculatorBase {
  using Options = DetectionsToRectsCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    Accept<Detection>(cc->Inputs(), "DETECTION");
    Accept<Detections>(cc->Inputs(), "DETECTIONS");
    Accept<ImageSize>(cc->Inputs(), "IMAGE_SIZE");
    MP_RETURN_IF_ERROR(RequireOneOf(cc->Inputs(), {"DETECTION", "DETECTIONS"}));
    MP_RETURN_IF_ERROR(DeclareRectPort(cc->Outputs()));
    const auto& options = cc->Options<Options>();
    const int angles = options.has_rotation_vector_target_angle() +
                       options.has_rotation_vector_target_angle_degrees();
    const bool turns = options.has_rotation_vector_start_keypoint_index();
    LISSOM_REQUIRE(
        turns == options.has_rotation_vector_end_keypoint_index() && angles == int{turns},
        "a rotation needs `rotation_vector_start_keypoint_index`, "
        "`rotation_vector_end_keypoint_index` and one target angle");
    const bool in_pixels = cc->Outputs().HasTag("RECT") || cc->Outputs().HasTag("RECTS");
    if (turns || (in_pixels && options.conversion_mode() == Options::USE_KEYPOINTS)) {
      cc->Inputs().Tag("IMAGE_SIZE").Set<ImageSize>();
    }
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<Options>();
    if (options.has_rotation_vector_start_keypoint_index()) {
      axis_ = {options.rotation_vector_start_keypoint_index(),
               options.rotation_vector_end_keypoint_index(),
               options.rotation_vector_target_angle() +
                   Radians(options.rotation_vector_target_angle_degrees())};
    }
    uses_keypoints_ = options.conversion_mode() == Options::USE_KEYPOINTS;
    zero_for_none_ = options.output_zero_rect_for_empty_detections();
    tag_ = *cc->Outputs().GetTags().begin();
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (AnyInputEmpty(cc)) return absl::OkStatus();
    return tag_.starts_with("NORM_") ? SendRects<NormalizedRect>(cc) : SendRects<Rect>(cc);
  }

 private:
  struct Axis {
    int from;
    int to;
    float target;
  };

  template <typename R>
  absl::Status SendRects(CalculatorContext* cc) const {
    const auto* one = Find<Detection>(cc->Inputs(), "DETECTION");
    const std::span<const Detection> detections =
        one ? std::span(one, 1) : std::span(cc->Inputs().Tag("DETECTIONS").Get<Detections>());
    if (detections.empty() && !zero_for_none_) return absl::OkStatus();
    ImageSize size;
    Update(size, cc->Inputs(), "IMAGE_SIZE");
    if (!tag_.ends_with('S')) {
      R rect;
      if (!detections.empty()) MP_RETURN_IF_ERROR(Fit(detections[0], SizeOf(size), rect));
      Send(cc, tag_, rect);
      return absl::OkStatus();
    }
    std::vector<R> rects(std::max<size_t>(detections.size(), 1));
    for (size_t i = 0; i < detections.size(); ++i) {
      MP_RETURN_IF_ERROR(Fit(detections[i], SizeOf(size), rects[i]));
    }
    Send(cc, tag_, std::move(rects));
    return absl::OkStatus();
  }

  template <typename R>
  absl::Status Fit(const Detection& detection, vision::Size image, R& rect) const {
    constexpr bool kInPixels = std::is_same_v<R, Rect>;
    const LocationData& location = detection.location_data();
    const auto& points = location.relative_keypoints();
    if (uses_keypoints_) {
      LISSOM_REQUIRE(points.size() >= 2, "USE_KEYPOINTS needs detections with 2 or more keypoints");
      std::vector<vision::Landmark> corners;
      corners.reserve(points.size());
      for (const auto& point : points) corners.push_back({point.x(), point.y()});
      vision::Region region = vision::RegionFromBox(vision::BoundingBox(corners));
      if (kInPixels) {
        region = {std::round(region.center_x * image.width),
                  std::round(region.center_y * image.height),
                  std::round(region.width * image.width), std::round(region.height * image.height)};
      }
      SetPlace(region, rect);
    } else {
      LISSOM_REQUIRE(kInPixels ? location.has_bounding_box() : location.has_relative_bounding_box(),
                     "{} needs detections with a {}", tag_,
                     kInPixels ? "BOUNDING_BOX" : "RELATIVE_BOUNDING_BOX");
      SetPlace(vision::RegionFromBox(BoxOf(location)), rect);
    }
    if (!axis_) return absl::OkStatus();
    for (const int index : {axis_->from, axis_->to}) {
      LISSOM_REQUIRE(index >= 0 && index < std::ssize(points),
                     "the rotation needs keypoint {}, but the detection has {}", index,
                     points.size());
    }
    const auto at = [&](int index) { return vision::Point{points[index].x(), points[index].y()}; };
    rect.set_rotation(
        vision::RotationBetween(at(axis_->from), at(axis_->to), image, axis_->target));
    return absl::OkStatus();
  }

  std::string tag_;  // The output's.
  std::optional<Axis> axis_;
  bool uses_keypoints_ = false;
  bool zero_for_none_ = false;
};
REGISTER_CALCULATOR(DetectionsToRectsCalculator);

class RectTransformationCalculator : public CalculatorBase {
  using Options = RectTransformationCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    PacketTypeSet& inputs = cc->Inputs();
    MP_RETURN_IF_ERROR(DeclareRectPort(inputs));
    for (const char* tag : {"NORM_RECT", "NORM_RECTS", "RECT", "RECTS"}) {
      if (inputs.HasTag(tag)) cc->Outputs().Index(0).SetSameAs(&inputs.Tag(tag));
    }
    PacketType& size = inputs.Tag("IMAGE_SIZE").Set<ImageSize>();
    if (inputs.HasTag("RECT") || inputs.HasTag("RECTS")) size.Optional();
    const auto& options = cc->Options<Options>();
    LISSOM_REQUIRE(!options.has_rotation() || !options.has_rotation_degrees(),
                   "`rotation` and `rotation_degrees` cannot both be set");
    LISSOM_REQUIRE(!options.square_long() || !options.square_short(),
                   "`square_long` and `square_short` cannot both be set");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<Options>();
    transform_ = {.shift_x = options.shift_x(),
                  .shift_y = options.shift_y(),
                  .scale_x = options.scale_x(),
                  .scale_y = options.scale_y()};
    if (options.has_rotation()) transform_.rotation = options.rotation();
    if (options.has_rotation_degrees()) transform_.rotation = Radians(options.rotation_degrees());
    if (options.square_long()) transform_.square = vision::RegionTransform::Square::kLongSide;
    if (options.square_short()) transform_.square = vision::RegionTransform::Square::kShortSide;
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (const auto* size = Find<ImageSize>(cc->Inputs(), "IMAGE_SIZE")) {
      Transform<NormalizedRect>(cc, "NORM_RECT", "NORM_RECTS", SizeOf(*size));
    }
    Transform<Rect>(cc, "RECT", "RECTS", {1, 1});
    return absl::OkStatus();
  }

 private:
  template <typename R>
  void Transform(CalculatorContext* cc, std::string_view one_tag, std::string_view many_tag,
                 vision::Size image) const {
    const auto transformed = [&](R rect) {
      SetPlace(vision::TransformRegion(RegionOf(rect), image, transform_), rect);
      return rect;
    };
    if (const auto* rect = Find<R>(cc->Inputs(), one_tag)) {
      Send(cc, "", transformed(*rect));
    } else if (const auto* rects = Find<std::vector<R>>(cc->Inputs(), many_tag)) {
      std::vector<R> results(rects->size());
      std::ranges::transform(*rects, results.begin(), transformed);
      Send(cc, "", std::move(results));
    }
  }

  vision::RegionTransform transform_;
};
REGISTER_CALCULATOR(RectTransformationCalculator);

// Joins its inputs' rectangles in order. Each replaces the earlier ones that it overlaps.
class AssociationNormRectCalculator : public CalculatorBase {
  using Rects = std::vector<NormalizedRect>;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Index(0).Set<Rects>();
    AcceptAll<Rects>(cc->Inputs(), "");
    cc->Outputs().Index(0).Set<Rects>();
    return DeclareSynchronous<AssociationCalculatorOptions>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    threshold_ = cc->Options<AssociationCalculatorOptions>().min_similarity_threshold();
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    const auto box = [](const NormalizedRect& rect) {
      return vision::BoxFromRegion(RegionOf(rect));
    };
    Rects rects;
    for (const InputStream& input : cc->Inputs()) {
      if (input.IsEmpty()) continue;
      for (const NormalizedRect& rect : input.Get<Rects>()) {
        std::erase_if(rects, [&](const NormalizedRect& earlier) {
          return vision::OverlapOf(box(rect), box(earlier)) > threshold_;
        });
        rects.push_back(rect);
      }
    }
    Send(cc, "", std::move(rects));
    return absl::OkStatus();
  }

 private:
  float threshold_ = 1;
};
REGISTER_CALCULATOR(AssociationNormRectCalculator);

}  // namespace
}  // namespace lissom::calculators
