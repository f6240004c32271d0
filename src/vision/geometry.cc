#include "lissom/vision/geometry.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lissom::vision {
namespace {

float Area(const Box& box) { return box.width() * box.height(); }

float OverlapDivisor(const Box& a, const Box& b, float shared, Overlap kind) {
  if (kind == Overlap::kIntersectionOverUnion) return Area(a) + Area(b) - shared;
  return Area(kind == Overlap::kJaccard ? Enclose(a, b) : b);
}

}  // namespace

float OverlapOf(const Box& a, const Box& b, Overlap kind) {
  const Box shared = {std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
                      std::min(a.bottom, b.bottom)};
  if (!(shared.width() > 0 && shared.height() > 0)) return 0;
  const float divisor = OverlapDivisor(a, b, Area(shared), kind);
  return divisor > 0 ? Area(shared) / divisor : 0;
}

float WrapAngle(float radians) {
  constexpr float kPi = std::numbers::pi_v<float>;
  const float wrapped = std::remainder(radians, 2 * kPi);
  return wrapped >= kPi ? -kPi : wrapped;
}

float RotationBetween(Point from, Point to, Size image, float target) {
  return WrapAngle(target +
                   std::atan2((to.y - from.y) * image.height, (to.x - from.x) * image.width));
}

Region RegionFromBox(const Box& box, float rotation) {
  return {(box.left + box.right) / 2, (box.top + box.bottom) / 2, box.width(), box.height(),
          rotation};
}

Box BoxFromRegion(const Region& region) {
  return {region.center_x - region.width / 2, region.center_y - region.height / 2,
          region.center_x + region.width / 2, region.center_y + region.height / 2};
}

Region TransformRegion(const Region& region, Size image, const RegionTransform& transform) {
  Region result = region;
  if (transform.rotation) result.rotation = WrapAngle(region.rotation + *transform.rotation);

  const Affine axes = RegionToImage(result, image);
  result.center_x += axes.xx * transform.shift_x + axes.xy * transform.shift_y;
  result.center_y += axes.yx * transform.shift_x + axes.yy * transform.shift_y;

  if (transform.square != RegionTransform::Square::kNo) {
    const auto [shorter, longer] =
        std::minmax({region.width * image.width, region.height * image.height});
    const float side = transform.square == RegionTransform::Square::kLongSide ? longer : shorter;
    result.width = side / image.width;
    result.height = side / image.height;
  }
  result.width *= transform.scale_x;
  result.height *= transform.scale_y;
  return result;
}

Letterbox PadToAspect(Region& region, Size image, Size output) {
  // Image pixels per output pixel, along each axis.
  const float step_x = region.width * image.width / output.width;
  const float step_y = region.height * image.height / output.height;
  if (step_x > step_y) {
    region.height = step_x * output.height / image.height;
    const float padding = (1 - step_y / step_x) / 2;
    return {.top = padding, .bottom = padding};
  }
  if (step_y > step_x) {
    region.width = step_y * output.width / image.width;
    const float padding = (1 - step_x / step_y) / 2;
    return {.left = padding, .right = padding};
  }
  return {};
}

Affine RegionToImage(const Region& region, Size image) {
  const float cos = std::cos(region.rotation);
  const float sin = std::sin(region.rotation);
  const float aspect = static_cast<float>(image.width) / image.height;
  Affine map = {.xx = region.width * cos,
                .xy = -region.height * sin / aspect,
                .yx = region.width * sin * aspect,
                .yy = region.height * cos};
  map.x0 = region.center_x - (map.xx + map.xy) / 2;
  map.y0 = region.center_y - (map.yx + map.yy) / 2;
  return map;
}

Affine LetterboxRemoval(const Letterbox& padding) {
  const float x_scale = 1 / (1 - padding.left - padding.right);
  const float y_scale = 1 / (1 - padding.top - padding.bottom);
  return {
      .xx = x_scale, .x0 = -padding.left * x_scale, .yy = y_scale, .y0 = -padding.top * y_scale};
}

void Associate(const Region& region, float threshold, std::vector<Region>& regions) {
  const Region added = region;  // It may be one of `regions`.
  std::erase_if(regions, [&](const Region& other) {
    return OverlapOf(BoxFromRegion(added), BoxFromRegion(other)) > threshold;
  });
  regions.push_back(added);
}

}  // namespace lissom::vision
