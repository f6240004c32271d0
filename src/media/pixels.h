// Between FFmpeg's pictures and image views.
#pragma once

#include <array>

#include "media/ffmpeg.h"
#include "media/frame.h"
#include "media/orientation.h"

namespace lissom::media {

// What a YUV picture's colour space tag means; an untagged one is BT.601, as in FFmpeg.
vision::YuvMatrix MatrixOf(AVColorSpace space);

// With uninitialised pixels.
Result<Owned<AVFrame>> NewPicture(AVPixelFormat format, vision::Size size);

// Keeps its tables from one picture to the next.
class PixelConverter {
 public:
  // A frame that views `decoded` in place, or a converted copy if ImageView lacks its format.
  Result<Frame> ToFrame(Owned<AVFrame> decoded, Orientation orientation);
  // Fills `to`, following the format, size, colour space and range of each picture.
  Status Convert(const AVFrame& from, AVFrame& to);

 private:
  Owned<SwsContext> scaler_;
  std::array<int, 10> settings_ = {};
};

}  // namespace lissom::media
