#pragma once

#include <memory>
#include <optional>

#include "media/demuxer.h"
#include "media/frame.h"
#include "media/orientation.h"
#include "media/pixels.h"

namespace lissom::media {

// What a copy of a video needs in order to look and play like the original.
struct VideoProperties {
  AVRational time_base = {1, 90'000};
  AVRational frame_rate = {30, 1};   // Typical: each frame has its own timestamp.
  AVRational pixel_aspect = {0, 1};  // Of the upright picture; 0 if unknown.
  AVColorSpace color_space = AVCOL_SPC_SMPTE170M;
  AVColorPrimaries color_primaries = AVCOL_PRI_UNSPECIFIED;
  AVColorTransferCharacteristic color_transfer = AVCOL_TRC_UNSPECIFIED;
  int64_t origin_us = 0;    // The first frame's time in the file.
  int64_t duration_us = 0;  // 0 if unknown.
};

class VideoDecoder {
 public:
  // A `live` source is decoded with no delay, and its damaged frames are skipped.
  static Result<std::unique_ptr<VideoDecoder>> Open(std::unique_ptr<Demuxer> demuxer, bool live);

  // Nothing at the end.
  Result<std::optional<Frame>> Next();
  // Complete, and then constant, once Next has returned a frame.
  const VideoProperties& properties() const { return properties_; }

 private:
  VideoDecoder(std::unique_ptr<Demuxer> demuxer, bool live);
  Status Start();
  Result<Owned<AVFrame>> Decode();
  void Describe(const AVFrame& first);
  int64_t Timestamp(const AVFrame& picture);

  const std::unique_ptr<Demuxer> demuxer_;
  const bool live_;
  AVStream* stream_ = nullptr;
  Owned<AVCodecContext> decoder_;
  PixelConverter converter_;
  Orientation orientation_;
  VideoProperties properties_;
  int64_t frames_ = 0;
  int64_t last_us_ = 0;
  int64_t shift_us_ = 0;  // From the file's time to ours.
};

}  // namespace lissom::media
