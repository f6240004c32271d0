#pragma once

#include <memory>
#include <string>

#include "media/ffmpeg.h"
#include "media/input_file.h"

namespace lissom::media {

// The packets of a video file or a camera.
class Demuxer {
 public:
  // FFmpeg sees the bytes but no name, and can open nothing else. Several may share a regular file.
  static Result<std::unique_ptr<Demuxer>> OpenFile(std::shared_ptr<InputFile> file);
  static Result<std::unique_ptr<Demuxer>> OpenCamera(const std::string& device);

  AVFormatContext& format() const { return *format_; }

  // Chooses the stream of this type that a player would, and skips the rest. Null if there is none.
  AVStream* Select(AVMediaType type);
  // The selected stream's next packet, or null at the end.
  Result<Owned<AVPacket>> Read();

 private:
  Demuxer() = default;
  Status OpenIo();
  Status FindStreams();
  Result<Owned<AVPacket>> Detach(Owned<AVPacket> packet) const;

  std::shared_ptr<InputFile> file_;  // Null for a camera.
  int64_t offset_ = 0;
  Owned<AVIOContext> io_;
  Owned<AVFormatContext> format_;
  AVStream* selected_ = nullptr;
};

}  // namespace lissom::media
