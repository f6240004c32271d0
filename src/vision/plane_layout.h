#pragma once

#include <cstdint>

#include "lissom/vision/image.h"

namespace lissom::vision {

// One plane of an image, with its defaults filled in.
struct PlaneLayout {
  int32_t width = 0;
  int32_t height = 0;
  int32_t channels = 0;
  int64_t pixel_stride = 0;
  int64_t row_stride = 0;

  int64_t row_bytes() const { return (width - 1) * pixel_stride + channels; }
  // From the start of the first row to that of the last.
  int64_t last_row_offset() const { return (height - 1) * row_stride; }

  bool operator==(const PlaneLayout&) const = default;
};

// The image's format and size must be valid.
PlaneLayout LayoutOf(const ImageView& image, int index);

inline bool IsBlueFirst(PixelFormat format) {
  return format == PixelFormat::kBgr || format == PixelFormat::kBgra;
}

// BT.601 luma, for grey output.
inline constexpr float kLumaWeights[3] = {0.299F, 0.587F, 0.114F};

}  // namespace lissom::vision
