#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "lissom/base/result.h"
#include "media/channel.h"
#include "media/frame.h"
#include "media/input_file.h"

namespace lissom::media {

class VideoDecoder;
struct VideoProperties;

enum class MediaKind : uint8_t { kPhoto, kVideo, kCamera };

// The frames of a photo, a video or a camera. A thread decodes ahead of the caller: a file gives
// every frame, and a camera its newest. Errors name the input.
class Reader {
 public:
  // The content decides what a file is. A character device is a camera, and so is a number N that
  // names no file: /dev/videoN. Returns with the first frame decoded.
  static Result<std::unique_ptr<Reader>> Open(const std::string& path);
  ~Reader();

  // Nothing at the end, or after an interrupt.
  Result<std::optional<Frame>> Next();

  MediaKind kind() const { return kind_; }
  // How far through the input a frame is, from 0 to 1, if its length is known.
  std::optional<double> FractionAt(const Frame& frame) const;
  // Null for a photo.
  const VideoProperties* video() const;
  // Null for a camera.
  const std::shared_ptr<InputFile>& file() const { return file_; }

 private:
  Reader(std::string path, MediaKind kind, std::shared_ptr<InputFile> file);
  static Result<std::unique_ptr<Reader>> OpenUnnamed(const std::string& path);
  Status StartVideo(const std::string& device);
  void DecodeAll();

  const std::string path_;
  const MediaKind kind_;
  const std::shared_ptr<InputFile> file_;
  std::unique_ptr<VideoDecoder> decoder_;
  Channel<Frame> frames_;
  Status ending_;  // Set before `frames_` is closed.
  std::thread thread_;
};

}  // namespace lissom::media
