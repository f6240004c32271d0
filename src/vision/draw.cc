#include "lissom/vision/draw.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>

#include "vision/plane_layout.h"

namespace lissom::vision {
namespace {

// Geometry is in double, in which no product of two floats overflows.
double Length(double x, double y) { return std::sqrt(x * x + y * y); }

bool AllFinite(std::initializer_list<float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

// Paints one colour on a valid image.
class Brush {
 public:
  Brush(const MutableImage& image, Color color, float thickness)
      : image_(image),
        layout_(LayoutOf(image.view(), 0)),
        values_{static_cast<float>(color.red), static_cast<float>(color.green),
                static_cast<float>(color.blue), 255},
        opacity_(color.opacity / 255.0F * std::clamp(thickness, 0.0F, 1.0F)),
        radius_(std::max(thickness, 1.0F) / 2.0) {
    if (IsBlueFirst(image.format)) std::swap(values_[0], values_[2]);
    if (image.format == PixelFormat::kGray) {
      values_[0] = kLumaWeights[0] * color.red + kLumaWeights[1] * color.green +
                   kLumaWeights[2] * color.blue;
    }
  }

  // Half the width of a stroke.
  double radius() const { return radius_; }

  // Paints a shape that lies within `reach_x` and `reach_y` of the centre. `distance` takes an
  // offset from the centre and gives the distance to the shape, negative inside it. It may
  // underestimate far from the shape, but not overestimate, since that many pixels are skipped.
  template <typename Distance>
  void Paint(double center_x, double center_y, double reach_x, double reach_y,
             const Distance& distance) const {
    const auto clip = [](double position, int32_t size) {
      return static_cast<int32_t>(std::clamp<double>(position, 0, size));
    };
    const int32_t first_x = clip(center_x - reach_x, image_.width);
    const int32_t end_x = clip(center_x + reach_x + 1, image_.width);
    const int32_t end_y = clip(center_y + reach_y + 1, image_.height);
    for (int32_t y = clip(center_y - reach_y, image_.height); y < end_y; ++y) {
      uint8_t* row = image_.data + y * layout_.row_stride;
      for (int32_t x = first_x; x < end_x; ++x) {
        const double gap = distance(x + 0.5 - center_x, y + 0.5 - center_y) - 0.5;
        if (gap < 0) {
          Blend(row + x * layout_.channels, static_cast<float>(std::min(-gap, 1.0)));
        } else if (gap >= 1) {
          x += clip(gap, image_.width);
        }
      }
    }
  }

  void Line(Point from, Point to) const {
    if (!AllFinite({from.x, from.y, to.x, to.y})) return;
    const double half_x = (double{to.x} - from.x) / 2;
    const double half_y = (double{to.y} - from.y) / 2;
    const double squared = half_x * half_x + half_y * half_y;
    const double inverse = squared > 0 ? 1 / squared : 0;
    Paint(from.x + half_x, from.y + half_y, std::abs(half_x) + radius_, std::abs(half_y) + radius_,
          [&](double x, double y) {
            const double along = std::clamp((x * half_x + y * half_y) * inverse, -1.0, 1.0);
            return Length(x - along * half_x, y - along * half_y) - radius_;
          });
  }

 private:
  void Blend(uint8_t* pixel, float coverage) const {
    const float share = coverage * opacity_;
    for (int32_t c = 0; c < layout_.channels; ++c) {
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative.
      pixel[c] = static_cast<uint8_t>(pixel[c] + (values_[c] - pixel[c]) * share + 0.5F);
    }
  }

  const MutableImage& image_;
  PlaneLayout layout_;
  std::array<float, 4> values_;
  float opacity_;
  double radius_;
};

bool CanDraw(const MutableImage& image, float thickness) {
  return std::isfinite(thickness) && thickness > 0 && Validate(image).ok();
}

// The signed distance from (x, y) to the outline of a figure with half sizes a and b. It need be
// exact only within `near` of the outline.
using OutlineDistance = double(double x, double y, double a, double b, double near);

double RectangleDistance(double x, double y, double a, double b, double /*near*/) {
  return std::max(std::abs(x) - a, std::abs(y) - b);
}

// Takes the distance to the tangent where the ray from the centre meets the outline.
double OvalDistance(double x, double y, double a, double b, double near) {
  constexpr double kThinnest = 0.25;
  a = std::max(a, kThinnest);
  b = std::max(b, kThinnest);
  const double level = Length(x / a, y / b);  // 1 on the outline.
  if (level == 0) return -std::min(a, b);
  const double to_tangent = (level - 1) * level / Length(x / (a * a), y / (b * b));
  if (level >= 1) return to_tangent;
  // Inside, the tangent may be further away than the outline is.
  return std::min((level - 1) * std::min(a, b), std::max(to_tangent, -near));
}

void DrawFigure(const MutableImage& image, const Figure& figure, const Pen& pen,
                OutlineDistance* outline) {
  const Box& box = figure.box;
  const float thickness = figure.filled ? 1 : pen.thickness;
  if (!CanDraw(image, thickness) ||
      !AllFinite({box.left, box.top, box.right, box.bottom, figure.rotation})) {
    return;
  }
  const Brush brush(image, pen.color, thickness);
  const double a = std::abs(double{box.right} - box.left) / 2;
  const double b = std::abs(double{box.bottom} - box.top) / 2;
  const double cos = std::cos(figure.rotation);
  const double sin = std::sin(figure.rotation);
  const double radius = brush.radius();
  brush.Paint((double{box.left} + box.right) / 2, (double{box.top} + box.bottom) / 2,
              (a + radius) * std::abs(cos) + (b + radius) * std::abs(sin),
              (a + radius) * std::abs(sin) + (b + radius) * std::abs(cos), [&](double x, double y) {
                const double distance =
                    outline(x * cos + y * sin, y * cos - x * sin, a, b, radius + 1);
                return figure.filled ? distance : std::abs(distance) - radius;
              });
}

}  // namespace

void DrawLine(const MutableImage& image, Point from, Point to, const Pen& pen) {
  if (CanDraw(image, pen.thickness)) Brush(image, pen.color, pen.thickness).Line(from, to);
}

void DrawPoint(const MutableImage& image, Point center, float radius, Color color) {
  DrawLine(image, center, center, {color, 2 * radius});
}

void DrawRectangle(const MutableImage& image, const Figure& figure, const Pen& pen) {
  DrawFigure(image, figure, pen, RectangleDistance);
}

void DrawOval(const MutableImage& image, const Figure& figure, const Pen& pen) {
  DrawFigure(image, figure, pen, OvalDistance);
}

void DrawConnections(const MutableImage& image, std::span<const Landmark> landmarks,
                     std::span<const Connection> connections, const Pen& pen) {
  if (!CanDraw(image, pen.thickness)) return;
  const Brush brush(image, pen.color, pen.thickness);
  const auto position = [&](size_t index) {
    return Point{landmarks[index].x * image.width, landmarks[index].y * image.height};
  };
  for (const auto [from, to] : connections) {
    if (std::max(from, to) < landmarks.size()) brush.Line(position(from), position(to));
  }
}

}  // namespace lissom::vision
