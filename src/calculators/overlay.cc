// The calculator that draws RenderData.
#include <algorithm>
#include <cmath>

#include "calculators/node_gpu.h"
#include "calculators/render_support.h"
#include "lissom/vision/text.h"

namespace lissom::calculators {
namespace {

// Keeps a double within a float's range.
float Narrow(double value) { return static_cast<float>(std::clamp(value, -1e30, 1e30)); }

class Painter {
 public:
  Painter(const vision::MutableImage& image, bool flips_text)
      : image_(image), flips_text_(flips_text) {}

  absl::Status Draw(const RenderData& data) {
    for (const RenderAnnotation& annotation : data.render_annotations()) {
      MP_RETURN_IF_ERROR(Draw(annotation));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Draw(const RenderAnnotation& annotation) {
    pen_ = {ValueOf(annotation.color()), std::max(1.0F, Narrow(annotation.thickness()))};
    switch (annotation.data_case()) {
      case RenderAnnotation::kPoint:
        DrawDot(annotation.point());
        break;
      case RenderAnnotation::kScribble:
        for (const auto& point : annotation.scribble().point()) DrawDot(point);
        break;
      case RenderAnnotation::kLine:
        vision::DrawLine(image_, StartOf(annotation.line()), EndOf(annotation.line()), pen_);
        break;
      case RenderAnnotation::kGradientLine:
        DrawGradient(annotation.gradient_line());
        break;
      case RenderAnnotation::kArrow:
        DrawArrow(annotation.arrow());
        break;
      case RenderAnnotation::kRectangle:
        DrawRectangle(annotation.rectangle());
        break;
      case RenderAnnotation::kOval:
        vision::DrawOval(image_, FigureOf(annotation.oval().rectangle(), false), pen_);
        break;
      case RenderAnnotation::kFilledRectangle:
        vision::DrawRectangle(image_, FigureOf(annotation.filled_rectangle().rectangle(), true),
                              FillOf(annotation.filled_rectangle()));
        break;
      case RenderAnnotation::kFilledOval:
        vision::DrawOval(image_, FigureOf(annotation.filled_oval().oval().rectangle(), true),
                         FillOf(annotation.filled_oval()));
        break;
      case RenderAnnotation::kText:
        MP_RETURN_IF_ERROR(RequireBuiltInFont(annotation.text().font_face()));
        DrawText(annotation.text());
        break;
      case RenderAnnotation::DATA_NOT_SET:
        return RefuseUnknownFields(annotation);
    }
    return absl::OkStatus();
  }

  // A whole number of pixels names that pixel's centre.
  vision::Point Place(double x, double y, bool normalized) const {
    if (normalized) return {Narrow(x * image_.width), Narrow(y * image_.height)};
    return {Narrow(x + 0.5), Narrow(y + 0.5)};
  }
  template <typename Line>
  vision::Point StartOf(const Line& line) const {
    return Place(line.x_start(), line.y_start(), line.normalized());
  }
  template <typename Line>
  vision::Point EndOf(const Line& line) const {
    return Place(line.x_end(), line.y_end(), line.normalized());
  }
  vision::Figure FigureOf(const RenderAnnotation::Rectangle& rectangle, bool filled) const {
    // A fill ends at the edges of pixels, where an outline runs through their centres.
    const double shift = filled && !rectangle.normalized() ? -0.5 : 0;
    const vision::Point from =
        Place(rectangle.left() + shift, rectangle.top() + shift, rectangle.normalized());
    const vision::Point to =
        Place(rectangle.right() + shift, rectangle.bottom() + shift, rectangle.normalized());
    return {{from.x, from.y, to.x, to.y}, Narrow(rectangle.rotation()), filled};
  }
  template <typename Filled>
  vision::Pen FillOf(const Filled& figure) const {
    return {figure.has_fill_color() ? ValueOf(figure.fill_color()) : pen_.color};
  }

  void DrawDot(const RenderAnnotation::Point& point) const {
    vision::DrawPoint(image_, Place(point.x(), point.y(), point.normalized()), pen_.thickness,
                      pen_.color);
  }

  void DrawGradient(const RenderAnnotation::GradientLine& line) const {
    constexpr int kSteps = 16;
    const vision::Point from = StartOf(line);
    const vision::Point to = EndOf(line);
    const auto along = [&](int step) {
      const float share = static_cast<float>(step) / kSteps;
      return vision::Point{std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)};
    };
    for (int step = 0; step < kSteps; ++step) {
      const vision::Color color =
          Blend(ValueOf(line.color1()), ValueOf(line.color2()), step / (kSteps - 1.0F));
      vision::DrawLine(image_, along(step), along(step + 1), {color, pen_.thickness});
    }
  }

  void DrawArrow(const RenderAnnotation::Arrow& arrow) const {
    constexpr float kHead = 0.2F;  // Of the arrow's length.
    const vision::Point from = StartOf(arrow);
    const vision::Point tip = EndOf(arrow);
    const vision::Point back = {(from.x - tip.x) * kHead, (from.y - tip.y) * kHead};
    vision::DrawLine(image_, from, tip, pen_);
    vision::DrawLine(image_, {tip.x + back.x - back.y, tip.y + back.y + back.x}, tip, pen_);
    vision::DrawLine(image_, {tip.x + back.x + back.y, tip.y + back.y - back.x}, tip, pen_);
  }

  void DrawRectangle(const RenderAnnotation::Rectangle& rectangle) const {
    const vision::Figure figure = FigureOf(rectangle, false);
    vision::DrawRectangle(image_, figure, pen_);
    if (!rectangle.has_top_left_thickness()) return;
    const vision::Affine corners =
        vision::RegionToImage(vision::RegionFromBox(figure.box, figure.rotation), {1, 1});
    vision::DrawPoint(image_, corners({0, 0}), Narrow(rectangle.top_left_thickness()), pen_.color);
  }

  void DrawText(const RenderAnnotation::Text& text) const {
    // `font_height` also has to hold the tails below the baseline.
    constexpr float kCapitalShare = 0.75F;
    constexpr float kBoldest = 0.17F;  // The widest legible stroke, against a capital's height.
    const float size = Narrow(text.font_height() * (text.normalized() ? image_.height : 1));
    const float height = size * kCapitalShare * (flips_text_ ? -1 : 1);
    vision::Point origin = Place(text.left(), text.baseline(), text.normalized());
    if (text.center_horizontally()) origin.x -= vision::TextWidth(text.display_text(), height) / 2;
    if (text.center_vertically()) origin.y += height / 2;
    const float stroke = std::min(pen_.thickness, std::max(1.0F, std::abs(height) * kBoldest));
    if (text.outline_thickness() > 0) {
      vision::DrawText(
          image_, text.display_text(), origin, height,
          {ValueOf(text.outline_color()), stroke + 2 * Narrow(text.outline_thickness())});
    }
    vision::DrawText(image_, text.display_text(), origin, height, {pen_.color, stroke});
  }

  vision::MutableImage image_;
  bool flips_text_;
  vision::Pen pen_;
};

// Draws its untagged inputs, then its VECTOR inputs, on a copy of the image or on a blank canvas.
// It draws on the CPU, so a texture is downloaded and the result uploaded.
class AnnotationOverlayCalculator : public CalculatorBase {
  using Options = AnnotationOverlayCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    MP_RETURN_IF_ERROR(RequireOneOf(cc->Outputs(), {"IMAGE", "UIMAGE", "IMAGE_GPU"}));
    NodeGpu::Declare(cc);
    Accept<ImageFrame>(cc->Outputs(), "IMAGE");
    Accept<Image>(cc->Outputs(), "UIMAGE");
    if (cc->Outputs().HasTag("IMAGE_GPU")) {
      for (PacketTypeSet* ports : {&cc->Inputs(), &cc->Outputs()})
        Accept<GpuBuffer>(*ports, "IMAGE_GPU");
    } else {
      Accept<ImageFrame, Image>(cc->Inputs(), ImageTag(cc->Outputs()));
    }
    AcceptAll<RenderData>(cc->Inputs(), "");
    AcceptAll<std::vector<RenderData>>(cc->Inputs(), "VECTOR");
    LISSOM_REQUIRE(cc->Inputs().NumEntries() > 0, "there are no input streams");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Process(CalculatorContext* cc) override {
    const auto& options = cc->Options<Options>();
    const char* tag = ImageTag(cc->Outputs());
    const Packet* input = cc->Inputs().HasTag(tag) ? &cc->Inputs().Tag(tag).Value() : nullptr;
    if (input != nullptr && input->IsEmpty()) return absl::OkStatus();
    MP_ASSIGN_OR_RETURN(ImageFrame frame, input ? CopyOf(cc, *input) : Canvas(options));
    Painter painter(frame.mutable_view(), options.flip_text_vertically());
    for (const InputStream& stream : cc->Inputs()) {
      if (stream.Value().Holds<RenderData>()) {
        MP_RETURN_IF_ERROR(painter.Draw(stream.Get<RenderData>()));
      } else if (stream.Value().Holds<std::vector<RenderData>>()) {
        for (const RenderData& data : stream.Get<std::vector<RenderData>>()) {
          MP_RETURN_IF_ERROR(painter.Draw(data));
        }
      }
    }
    if (cc->Outputs().HasTag("IMAGE")) {
      Send(cc, tag, std::move(frame));
      return absl::OkStatus();
    }
    Image image(std::make_shared<ImageFrame>(std::move(frame)));
    if (input != nullptr && UncheckedViewOf(*input).device) {
      MP_ASSIGN_OR_RETURN(image, gpu_.Get(cc).Upload(image));
    }
    Send(cc, "UIMAGE", image);
    Send(cc, "IMAGE_GPU", GpuBuffer(image));
    return absl::OkStatus();
  }

 private:
  static const char* ImageTag(const TagMap& outputs) {
    return outputs.HasTag("IMAGE") ? "IMAGE" : outputs.HasTag("UIMAGE") ? "UIMAGE" : "IMAGE_GPU";
  }

  absl::StatusOr<ImageFrame> CopyOf(const CalculatorContext* cc, const Packet& packet) {
    MP_RETURN_IF_ERROR(ViewOf(packet).status());
    MP_ASSIGN_OR_RETURN(const Image on_host, gpu_.OnHost(cc, ImageOf(packet)));
    const vision::ImageView& image = on_host.view();
    const ImageFormat::Format format = FrameFormatFor(image);
    const vision::Size size = image.upright_size();
    ImageFrame frame(format == ImageFormat::GRAY8 ? ImageFormat::SRGB : format, size.width,
                     size.height, pool_);
    MP_RETURN_IF_ERROR(CopyUpright(image, frame));
    return frame;
  }

  absl::StatusOr<ImageFrame> Canvas(const Options& options) {
    const vision::Size size = {options.canvas_width_px(), options.canvas_height_px()};
    MP_RETURN_IF_ERROR(vision::ValidateSize(size).WithContext("the canvas"));
    ImageFrame frame(ImageFormat::SRGB, size.width, size.height, pool_);
    const vision::Color color = ValueOf(options.canvas_color());
    for (ptrdiff_t y = 0; y < size.height; ++y) {
      uint8_t* pixel = frame.MutablePixelData() + y * frame.WidthStep();
      for (int x = 0; x < size.width; ++x) {
        pixel = std::ranges::copy(std::array{color.red, color.green, color.blue}, pixel).out;
      }
    }
    return frame;
  }

  BufferPool pool_;
  NodeGpu gpu_;
};
REGISTER_CALCULATOR(AnnotationOverlayCalculator);

}  // namespace
}  // namespace lissom::calculators
