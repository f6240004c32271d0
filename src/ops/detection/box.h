#pragma once

#include <algorithm>

namespace lissom::ops {

// As box tensors store it.
struct Box {
  float top;
  float left;
  float bottom;
  float right;

  // From two opposite corners, in either order.
  static Box FromCorners(const float* yxyx) {
    return {std::min(yxyx[0], yxyx[2]), std::min(yxyx[1], yxyx[3]), std::max(yxyx[0], yxyx[2]),
            std::max(yxyx[1], yxyx[3])};
  }
  float area() const { return (bottom - top) * (right - left); }
};

// Intersection over union; 0 if either box is empty.
inline float Overlap(const Box& a, const Box& b) {
  if (a.area() <= 0 || b.area() <= 0) return 0;
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float shared = std::max(height, 0.0F) * std::max(width, 0.0F);
  return shared / (a.area() + b.area() - shared);
}

}  // namespace lissom::ops
