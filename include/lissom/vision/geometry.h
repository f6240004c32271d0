// Points, boxes and rotated regions. The y axis points down, so positive angles turn clockwise.
// "Normalised" coordinates run from 0 to 1 between the outer edges of the upright image.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace lissom::vision {

struct Size {
  int32_t width = 0;
  int32_t height = 0;

  bool operator==(const Size&) const = default;
};

struct Point {
  float x = 0;
  float y = 0;
};

// An axis-aligned box.
struct Box {
  float left = 0;
  float top = 0;
  float right = 0;
  float bottom = 0;

  float width() const { return right - left; }
  float height() const { return bottom - top; }
};

// A rectangle in normalised coordinates, turned about its centre in pixel space.
// The default is the whole image.
struct Region {
  float center_x = 0.5F;
  float center_y = 0.5F;
  float width = 1;
  float height = 1;
  float rotation = 0;  // Radians.
};

// (x, y) -> (xx * x + xy * y + x0, yx * x + yy * y + y0).
struct Affine {
  float xx = 1, xy = 0, x0 = 0;
  float yx = 0, yy = 1, y0 = 0;

  Point operator()(Point p) const { return {xx * p.x + xy * p.y + x0, yx * p.x + yy * p.y + y0}; }
};

// The fraction of a crop that is padding, on each side.
struct Letterbox {
  float left = 0;
  float top = 0;
  float right = 0;
  float bottom = 0;
};

// What the area that two boxes share is divided by.
enum class Overlap : uint8_t {
  kIntersectionOverUnion,
  kJaccard,          // The box that encloses both.
  kModifiedJaccard,  // The second box.
};

// The smallest box that holds both.
inline Box Enclose(const Box& a, const Box& b) {
  return {std::min(a.left, b.left), std::min(a.top, b.top), std::max(a.right, b.right),
          std::max(a.bottom, b.bottom)};
}

// From 0 to 1; 0 when the divisor is empty.
float OverlapOf(const Box& a, const Box& b, Overlap kind = Overlap::kIntersectionOverUnion);

// The same angle in [-pi, pi).
float WrapAngle(float radians);

// The rotation of a region in which the line `from` -> `to` (normalised) points `target` radians
// anticlockwise of the x axis.
float RotationBetween(Point from, Point to, Size image, float target = 0);

Region RegionFromBox(const Box& box, float rotation = 0);
// Ignores the rotation.
Box BoxFromRegion(const Region& region);

// Applied in the order of the fields.
struct RegionTransform {
  enum class Square : uint8_t { kNo, kLongSide, kShortSide };

  std::optional<float> rotation;  // Added to the region's.
  float shift_x = 0;              // In region widths, along the region's own axes.
  float shift_y = 0;
  Square square = Square::kNo;  // Square in pixels.
  float scale_x = 1;
  float scale_y = 1;
};

Region TransformRegion(const Region& region, Size image, const RegionTransform& transform);

// Grows `region` about its centre to the aspect ratio of `output`, and returns what was added.
Letterbox PadToAspect(Region& region, Size image, Size output);

// Normalised crop coordinates to normalised image coordinates.
Affine RegionToImage(const Region& region, Size image);
// Normalised coordinates in a padded crop to those in its content.
Affine LetterboxRemoval(const Letterbox& padding);

// Removes each of `regions` whose intersection over union with `region` exceeds `threshold`,
// ignoring rotations, then appends `region`.
void Associate(const Region& region, float threshold, std::vector<Region>& regions);

}  // namespace lissom::vision
