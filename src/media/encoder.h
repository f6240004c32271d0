// Pictures to the bytes of a picture file or a video file.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "media/ffmpeg.h"
#include "media/output_file.h"
#include "media/reader.h"

namespace lissom::media {

struct OutputFormat {
  std::string_view extension;
  AVCodecID codec;
  AVPixelFormat pixels;
  const char* options;                      // The encoder's, as AvOptions takes them.
  const char* container = nullptr;          // Null for a picture.
  std::span<const AVCodecID> audio_codecs;  // What the container can hold.
};

class Encoder {
 public:
  virtual ~Encoder() = default;

  // `picture` is upright RGB, and is not kept.
  virtual Status Encode(const AVFrame& picture, int64_t timestamp_us) = 0;
  // Call after one Encode or more.
  virtual Status Finish() = 0;
};

// These borrow their arguments.
std::unique_ptr<Encoder> MakePictureEncoder(const OutputFormat& format, OutputFile& file);
// Copies the timing, colour tags and sound of `source`, which may be null. Sets `note` if the sound
// has to be left out.
Result<std::unique_ptr<Encoder>> MakeVideoEncoder(const OutputFormat& format, OutputFile& file,
                                                  const Reader* source, std::string& note);

// An encoder for `format`, with its size and pixel format set, that is still to be opened.
Result<Owned<AVCodecContext>> NewCodec(const OutputFormat& format, vision::Size size);

}  // namespace lissom::media
