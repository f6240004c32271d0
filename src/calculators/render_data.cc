// Calculators that describe detections, landmarks and rectangles as things to draw.
#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "calculators/render_support.h"
#include "lissom/calculators/collections.h"
#include "lissom/vision/face_mesh.h"

namespace lissom::calculators {
namespace {

using EndLoopRenderDataCalculator = EndLoopCalculator<std::vector<RenderData>>;
REGISTER_CALCULATOR(EndLoopRenderDataCalculator);
using ConcatenateRenderDataVectorCalculator = ConcatenateVectorCalculator<RenderData>;
REGISTER_CALCULATOR(ConcatenateRenderDataVectorCalculator);

// CopyFrom goes through reflection in these messages, which is too slow for each point of a mesh.
void SetColor(const vision::Color& value, Color& color) {
  color.set_r(value.red);
  color.set_g(value.green);
  color.set_b(value.blue);
}

RenderAnnotation& Annotate(RenderData& data, vision::Color color, double thickness) {
  RenderAnnotation& annotation = *data.add_render_annotations();
  SetColor(color, *annotation.mutable_color());
  annotation.set_thickness(thickness);
  return annotation;
}

void SetPoint(float x, float y, bool normalized, RenderAnnotation& annotation) {
  annotation.mutable_point()->set_x(x);
  annotation.mutable_point()->set_y(y);
  annotation.mutable_point()->set_normalized(normalized);
}

void SetRectangle(const vision::Box& box, bool normalized, RenderAnnotation::Rectangle& rectangle) {
  rectangle.set_left(box.left);
  rectangle.set_top(box.top);
  rectangle.set_right(box.right);
  rectangle.set_bottom(box.bottom);
  rectangle.set_normalized(normalized);
}

// A box with its keypoints, its labels at the top and its feature tag at the bottom.
class DetectionsToRenderDataCalculator : public CalculatorBase {
  using Options = DetectionsToRenderDataCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    Accept<Detection>(cc->Inputs(), "DETECTION");
    Accept<Detections>(cc->Inputs(), "DETECTIONS");
    LISSOM_REQUIRE(cc->Inputs().NumEntries() > 0, "connect DETECTION or DETECTIONS");
    cc->Outputs().Tag("RENDER_DATA").Set<RenderData>();
    MP_RETURN_IF_ERROR(RequireBuiltInFont(cc->Options<Options>().text().font_face()));
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Process(CalculatorContext* cc) override {
    const auto& options = cc->Options<Options>();
    RenderData data;
    data.set_scene_class(options.scene_class());
    if (const auto* detections = Find<Detections>(cc->Inputs(), "DETECTIONS")) {
      for (const Detection& each : *detections) MP_RETURN_IF_ERROR(Add(each, options, data));
    }
    if (const auto* detection = Find<Detection>(cc->Inputs(), "DETECTION")) {
      MP_RETURN_IF_ERROR(Add(*detection, options, data));
    }
    if (options.produce_empty_packet() || data.render_annotations_size() > 0) {
      Send(cc, "RENDER_DATA", std::move(data));
    }
    return absl::OkStatus();
  }

 private:
  static std::vector<std::string> LabelLines(const Detection& detection, const Options& options) {
    const std::string& delimiter = options.text_delimiter();
    std::vector<std::string> lines;
    for (int i = 0; i < std::max(detection.label_size(), detection.label_id_size()); ++i) {
      std::string& line = lines.emplace_back(
          i < detection.label_size() ? detection.label(i) : absl::StrCat(detection.label_id(i)));
      if (i < detection.score_size()) {
        absl::StrAppend(&line, delimiter, std::round(detection.score(i) * 100) / 100, delimiter);
      }
    }
    if (!options.one_label_per_line()) lines = {absl::StrJoin(lines, "")};
    if (options.render_detection_id()) {
      lines.insert(lines.begin(), absl::StrCat("Id: ", detection.detection_id()));
    }
    return lines;
  }

  static absl::Status Add(const Detection& detection, const Options& options, RenderData& data) {
    const LocationData& location = detection.location_data();
    const bool normalized = location.has_relative_bounding_box();
    LISSOM_REQUIRE(normalized || location.has_bounding_box(), "a detection has no box to draw");
    const auto annotate = [&](const char* tag) -> RenderAnnotation& {
      RenderAnnotation& annotation = Annotate(data, ValueOf(options.color()), options.thickness());
      annotation.set_scene_tag(tag);
      return annotation;
    };

    vision::Box box = BoxOf(location);
    const std::vector<std::string> lines = LabelLines(detection, options);
    const double line_height = normalized ? box.height() / std::max<double>(10, lines.size() + 1)
                                          : options.text().font_height();
    const auto add_text = [&](const char* tag, const std::string& line, double baseline) {
      if (line.empty()) return;
      RenderAnnotation::Text& text = *annotate(tag).mutable_text();
      text = options.text();
      text.set_display_text(line);
      text.set_normalized(normalized);
      text.set_left(std::max(box.left, 0.0F));
      text.set_baseline(normalized ? std::min(baseline, 1.0) : baseline);
      if (normalized) text.set_font_height(0.9 * line_height);
    };
    for (size_t i = 0; i < lines.size(); ++i) {
      add_text("LABEL", lines[i], box.top + static_cast<double>(i + 1) * line_height);
    }
    add_text("FEATURE", detection.feature_tag(), box.bottom);

    for (float* side : {&box.left, &box.top, &box.right, &box.bottom}) {
      if (normalized) *side = std::clamp(*side, 0.0F, 1.0F);
    }
    SetRectangle(box, normalized, *annotate("LOCATION").mutable_rectangle());
    for (const auto& point : location.relative_keypoints()) {
      SetPoint(point.x(), point.y(), true, annotate("KEYPOINT"));
    }
    return absl::OkStatus();
  }
};
REGISTER_CALCULATOR(DetectionsToRenderDataCalculator);

// Lines between landmarks, then a dot on each. Connections to missing points are left out.
class LandmarksToRenderDataCalculator : public CalculatorBase {
  using Options = LandmarksToRenderDataCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    Accept<LandmarkList>(cc->Inputs(), "LANDMARKS");
    Accept<NormalizedLandmarkList>(cc->Inputs(), "NORM_LANDMARKS");
    Accept<float>(cc->Inputs(), "RENDER_SCALE");
    cc->Outputs().Tag("RENDER_DATA").Set<RenderData>();
    MP_RETURN_IF_ERROR(RequireOneOf(cc->Inputs(), {"LANDMARKS", "NORM_LANDMARKS"}));
    LISSOM_REQUIRE(cc->Options<Options>().landmark_connections_size() % 2 == 0,
                   "`landmark_connections` must hold pairs");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    options_ = &cc->Options<Options>();
    for (int i = 0; i < options_->landmark_connections_size(); i += 2) {
      connections_.emplace_back(options_->landmark_connections(i),
                                options_->landmark_connections(i + 1));
    }
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    float scale = 1;
    Update(scale, cc->Inputs(), "RENDER_SCALE");
    const double thickness = options_->thickness() * scale;
    if (const auto* list = Find<NormalizedLandmarkList>(cc->Inputs(), "NORM_LANDMARKS")) {
      points_.assign(list->landmark().begin(), list->landmark().end());
      Send(cc, "RENDER_DATA", Describe(true, thickness));
    } else if (const auto* pixels = Find<LandmarkList>(cc->Inputs(), "LANDMARKS")) {
      points_.assign(pixels->landmark().begin(), pixels->landmark().end());
      Send(cc, "RENDER_DATA", Describe(false, thickness));
    }
    return absl::OkStatus();
  }

 protected:
  std::vector<std::pair<size_t, size_t>> connections_;

 private:
  using Point = internal::LandmarkFields;

  bool Shows(size_t index) const {
    if (index >= points_.size()) return false;
    const Point& point = points_[index];
    return !(options_->utilize_visibility() && point.has_visibility() &&
             point.visibility() < options_->visibility_threshold()) &&
           !(options_->utilize_presence() && point.has_presence() &&
             point.presence() < options_->presence_threshold());
  }

  RenderData Describe(bool normalized, double thickness) const {
    RenderData data;
    if (points_.empty()) return data;
    const auto [nearest, farthest] = std::ranges::minmax(points_, {}, &Point::z);
    const float far = farthest.z();
    const float depth = far - nearest.z();
    const bool shades = options_->visualize_landmark_depth() && depth > 1e-3F;
    const auto nearness = [&](const Point& point) { return (far - point.z()) / depth; };
    const vision::Color white = {255, 255, 255};
    const vision::Color far_line = ValueOf(options_->min_depth_line_color());
    const vision::Color near_line =
        options_->has_max_depth_line_color() ? ValueOf(options_->max_depth_line_color()) : white;

    for (const auto& [first, second] : connections_) {
      if (!Shows(first) || !Shows(second)) continue;
      const Point& from = points_[first];
      const Point& to = points_[second];
      const auto join = [&](auto& line) {
        line.set_x_start(from.x());
        line.set_y_start(from.y());
        line.set_x_end(to.x());
        line.set_y_end(to.y());
        line.set_normalized(normalized);
      };
      RenderAnnotation& annotation =
          Annotate(data, ValueOf(options_->connection_color()), thickness);
      if (shades) {
        RenderAnnotation::GradientLine& line = *annotation.mutable_gradient_line();
        join(line);
        SetColor(Blend(far_line, near_line, nearness(from)), *line.mutable_color1());
        SetColor(Blend(far_line, near_line, nearness(to)), *line.mutable_color2());
      } else {
        join(*annotation.mutable_line());
      }
    }
    for (size_t i = 0; options_->render_landmarks() && i < points_.size(); ++i) {
      if (!Shows(i)) continue;
      const Point& point = points_[i];
      RenderAnnotation& annotation =
          shades ? Annotate(data, Blend({}, white, nearness(point)),
                            std::lerp(options_->min_depth_circle_thickness(),
                                      options_->max_depth_circle_thickness(), nearness(point)))
                 : Annotate(data, ValueOf(options_->landmark_color()), thickness);
      annotation.set_scene_tag("KEYPOINT");
      SetPoint(point.x(), point.y(), normalized, annotation);
    }
    return data;
  }

  const Options* options_ = nullptr;
  std::vector<Point> points_;
};
REGISTER_CALCULATOR(LandmarksToRenderDataCalculator);

// Also joins the contours of a face mesh.
class FaceLandmarksToRenderDataCalculator : public LandmarksToRenderDataCalculator {
 public:
  absl::Status Open(CalculatorContext* cc) override {
    using enum vision::FacePart;
    for (const vision::FacePart part :
         {kLips, kRightEye, kRightEyebrow, kRightIris, kLeftEye, kLeftEyebrow, kLeftIris, kOval}) {
      for (const vision::Connection& connection : vision::FaceConnections(part)) {
        connections_.emplace_back(connection.from, connection.to);
      }
    }
    return LandmarksToRenderDataCalculator::Open(cc);
  }
};
REGISTER_CALCULATOR(FaceLandmarksToRenderDataCalculator);

class RectToRenderDataCalculator : public CalculatorBase {
  using Options = RectToRenderDataCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    MP_RETURN_IF_ERROR(DeclareRectPort(cc->Inputs()));
    cc->Outputs().Tag("RENDER_DATA").Set<RenderData>();
    const auto& options = cc->Options<Options>();
    LISSOM_REQUIRE(!options.has_top_left_thickness() || !(options.filled() || options.oval()),
                   "`top_left_thickness` cannot go with `filled` or `oval`");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Process(CalculatorContext* cc) override {
    RenderData data;
    AddAll<NormalizedRect>(cc, "NORM_RECT", "NORM_RECTS", data);
    AddAll<Rect>(cc, "RECT", "RECTS", data);
    Send(cc, "RENDER_DATA", std::move(data));
    return absl::OkStatus();
  }

 private:
  template <typename R>
  static void AddAll(CalculatorContext* cc, std::string_view one_tag, std::string_view many_tag,
                     RenderData& data) {
    std::span<const R> rects;
    if (const auto* one = Find<R>(cc->Inputs(), one_tag)) rects = {one, 1};
    if (const auto* many = Find<std::vector<R>>(cc->Inputs(), many_tag)) rects = *many;
    for (const R& rect : rects) {
      RenderAnnotation::Rectangle& rectangle = AddFigure(cc->Options<Options>(), data);
      SetRectangle(vision::BoxFromRegion(RegionOf(rect)), std::is_same_v<R, NormalizedRect>,
                   rectangle);
      rectangle.set_rotation(rect.rotation());
    }
  }

  static RenderAnnotation::Rectangle& AddFigure(const Options& options, RenderData& data) {
    RenderAnnotation& annotation = Annotate(data, ValueOf(options.color()), options.thickness());
    if (options.oval()) {
      return options.filled()
                 ? *annotation.mutable_filled_oval()->mutable_oval()->mutable_rectangle()
                 : *annotation.mutable_oval()->mutable_rectangle();
    }
    if (options.filled()) return *annotation.mutable_filled_rectangle()->mutable_rectangle();
    if (options.has_top_left_thickness()) {
      annotation.mutable_rectangle()->set_top_left_thickness(options.top_left_thickness());
    }
    return *annotation.mutable_rectangle();
  }
};
REGISTER_CALCULATOR(RectToRenderDataCalculator);

// A circle and five dots for each iris, and the eyes' distances from the camera if they are given.
class IrisToRenderDataCalculator : public CalculatorBase {
  using Options = IrisToRenderDataCalculatorOptions;
  // The centre, then four points in turn around the rim.
  static constexpr int kIrisPoints = 5;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("IRIS").Set<NormalizedLandmarkList>();
    cc->Inputs().Tag("IMAGE_SIZE").Set<ImageSize>();
    Accept<float>(cc->Inputs(), "LEFT_IRIS_DEPTH_MM");
    Accept<float>(cc->Inputs(), "RIGHT_IRIS_DEPTH_MM");
    cc->Outputs().Tag("RENDER_DATA").Set<RenderData>();
    MP_RETURN_IF_ERROR(RequireBuiltInFont(cc->Options<Options>().font_face()));
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Process(CalculatorContext* cc) override {
    const auto* irises = Find<NormalizedLandmarkList>(cc->Inputs(), "IRIS");
    const auto* size = Find<ImageSize>(cc->Inputs(), "IMAGE_SIZE");
    if (irises == nullptr || size == nullptr) return absl::OkStatus();
    LISSOM_REQUIRE(irises->landmark_size() == 2 * kIrisPoints, "IRIS needs {} landmarks, not {}",
                   2 * kIrisPoints, irises->landmark_size());
    const auto& options = cc->Options<Options>();
    RenderData data;
    for (const int first : {0, kIrisPoints}) {
      AddIris(std::span(irises->landmark()).subspan(first, kIrisPoints), SizeOf(*size), options,
              data);
    }
    AddDistances(cc, SizeOf(*size), options, data);
    Send(cc, "RENDER_DATA", std::move(data));
    return absl::OkStatus();
  }

 private:
  static void AddIris(std::span<const NormalizedLandmark> iris, vision::Size image,
                      const Options& options, RenderData& data) {
    const auto across = [&](int from) {
      return std::hypot((iris[from].x() - iris[from + 2].x()) * image.width,
                        (iris[from].y() - iris[from + 2].y()) * image.height);
    };
    const float diameter = (across(1) + across(2)) / 2;
    RenderAnnotation& circle =
        Annotate(data, ValueOf(options.oval_color()), options.oval_thickness());
    circle.set_scene_tag("OVAL");
    SetRectangle(vision::BoxFromRegion(
                     {iris[0].x(), iris[0].y(), diameter / image.width, diameter / image.height}),
                 true, *circle.mutable_oval()->mutable_rectangle());
    for (const NormalizedLandmark& point : iris) {
      SetPoint(point.x(), point.y(), true,
               Annotate(data, ValueOf(options.landmark_color()), options.landmark_thickness()));
    }
  }

  static void AddDistances(CalculatorContext* cc, vision::Size image, const Options& options,
                           RenderData& data) {
    std::vector<std::string> lines;
    for (const auto& [tag, name] :
         {std::pair("LEFT_IRIS_DEPTH_MM", "Left"), std::pair("RIGHT_IRIS_DEPTH_MM", "Right")}) {
      const float* millimetres = Find<float>(cc->Inputs(), tag);
      if (millimetres != nullptr && std::isfinite(*millimetres)) {
        lines.push_back(absl::StrCat(name, ": ", std::round(*millimetres / 10), " cm"));
      }
    }
    const double spacing = 1.5 * options.font_height_px();
    double baseline = options.vertical_offset_px() +
                      (options.location() == Options::TOP_LEFT
                           ? spacing
                           : image.height - spacing * static_cast<double>(lines.size()));
    for (const std::string& line : lines) {
      RenderAnnotation::Text& text = *Annotate(data, {.red = 255}, 5).mutable_text();
      text.set_display_text(line);
      text.set_font_height(options.font_height_px());
      text.set_left(options.horizontal_offset_px());
      text.set_baseline(baseline);
      baseline += spacing;
    }
  }
};
REGISTER_CALCULATOR(IrisToRenderDataCalculator);

}  // namespace
}  // namespace lissom::calculators
