#pragma once

#include <cstdint>
#include <memory>

#include "lissom/base/status.h"
#include "lissom/vision/image.h"

namespace lissom::media {

// Above the largest phone photos, and within what FFmpeg and ImageView can address.
inline constexpr int64_t kMaxPixels = 250'000'000;

// Refuses a picture past kMaxPixels or vision::kMaxImageSide.
inline Status CheckSize(int64_t width, int64_t height) {
  if (width <= vision::kMaxImageSide && height <= vision::kMaxImageSide &&
      width * height <= kMaxPixels) {
    return OkStatus();
  }
  return ResourceExhausted(
      "the picture is too large: {}x{} pixels, and the limit is {} megapixels or {} pixels a side",
      width, height, kMaxPixels / 1'000'000, vision::kMaxImageSide);
}

// A photo, or one picture of a video. Cheap to copy.
struct Frame {
  vision::ImageView image;
  std::shared_ptr<const void> owner;  // Keeps the pixels alive.
  int64_t index = 0;                  // Counts the frames that a camera dropped, too.
  int64_t timestamp_us = 0;           // From the first frame. Rises strictly.
};

}  // namespace lissom::media
