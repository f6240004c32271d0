// The Params of MediaPipe's ops that backends read.
#pragma once

#include <span>

#include "ops/common/activation.h"
#include "ops/common/window.h"

namespace lissom::ops {

struct LandmarksToMatrixParams {
  std::span<const int32_t> subset;
  int32_t left;  // The line from point `left` to point `right` gets the angle `rotation`.
  int32_t right;
  float rotation;
  float width;  // Of the crop, in its own pixels.
  float height;
  float scale_x;
  float scale_y;
  LISSOM_FIELDS(subset, left, right, rotation, width, height, scale_x, scale_y)
};

struct ArgmaxPoolParams {
  Window window;
  Clamp<float> clamp;
  LISSOM_FIELDS(window, clamp)
};

}  // namespace lissom::ops
