// FFmpeg's functions, owners for its objects, and its errors as Status.
//
// A distribution's libavcodec, libavformat and libavdevice bring up to 200 other libraries, which
// take several times longer to load than a photo takes to process. So each is loaded when first
// needed: a photo needs only libavcodec, and a model none. The imports below have FFmpeg's own
// names and hide its declarations within this namespace.
#pragma once

#include <memory>

#include "lissom/base/result.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavdevice/avdevice.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

namespace lissom::media {

enum class Library : uint8_t { kCodec, kFormat, kDevice };

// Must succeed before any function of the library is called. Loads those listed before it too.
Status Load(Library library);
void* FindSymbol(Library library, const char* name);

#define LISSOM_IMPORT(library, name)                                              \
  inline constexpr auto name = [](auto... arguments) {                            \
    static const auto function =                                                  \
        reinterpret_cast<decltype(&::name)>(FindSymbol(Library::library, #name)); \
    return function(arguments...);                                                \
  }
LISSOM_IMPORT(kCodec, av_new_packet);
LISSOM_IMPORT(kCodec, av_packet_alloc);
LISSOM_IMPORT(kCodec, av_packet_copy_props);
LISSOM_IMPORT(kCodec, av_packet_free);
LISSOM_IMPORT(kCodec, av_packet_rescale_ts);
LISSOM_IMPORT(kCodec, avcodec_alloc_context3);
LISSOM_IMPORT(kCodec, avcodec_find_decoder);
LISSOM_IMPORT(kCodec, avcodec_find_encoder);
LISSOM_IMPORT(kCodec, avcodec_find_encoder_by_name);
LISSOM_IMPORT(kCodec, avcodec_free_context);
LISSOM_IMPORT(kCodec, avcodec_get_name);
LISSOM_IMPORT(kCodec, avcodec_open2);
LISSOM_IMPORT(kCodec, avcodec_parameters_copy);
LISSOM_IMPORT(kCodec, avcodec_parameters_from_context);
LISSOM_IMPORT(kCodec, avcodec_parameters_to_context);
LISSOM_IMPORT(kCodec, avcodec_receive_frame);
LISSOM_IMPORT(kCodec, avcodec_receive_packet);
LISSOM_IMPORT(kCodec, avcodec_send_frame);
LISSOM_IMPORT(kCodec, avcodec_send_packet);
LISSOM_IMPORT(kFormat, av_find_input_format);
LISSOM_IMPORT(kFormat, av_guess_frame_rate);
LISSOM_IMPORT(kFormat, av_guess_sample_aspect_ratio);
LISSOM_IMPORT(kFormat, av_interleaved_write_frame);
LISSOM_IMPORT(kFormat, av_probe_input_buffer2);
LISSOM_IMPORT(kFormat, av_read_frame);
LISSOM_IMPORT(kFormat, av_write_trailer);
LISSOM_IMPORT(kFormat, avformat_alloc_context);
LISSOM_IMPORT(kFormat, avformat_alloc_output_context2);
LISSOM_IMPORT(kFormat, avformat_close_input);
LISSOM_IMPORT(kFormat, avformat_find_stream_info);
LISSOM_IMPORT(kFormat, avformat_free_context);
LISSOM_IMPORT(kFormat, avformat_new_stream);
LISSOM_IMPORT(kFormat, avformat_open_input);
LISSOM_IMPORT(kFormat, avformat_write_header);
LISSOM_IMPORT(kFormat, avio_alloc_context);
LISSOM_IMPORT(kFormat, avio_context_free);
LISSOM_IMPORT(kDevice, avdevice_register_all);
#undef LISSOM_IMPORT

struct AvDeleter {
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFormatContext* format) const;
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVIOContext* io) const;
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
};
template <typename T>
using Owned = std::unique_ptr<T, AvDeleter>;

// Takes what one of FFmpeg's allocators returned.
template <typename T>
Result<Owned<T>> Own(T* object) {
  if (object == nullptr) return ResourceExhausted("out of memory");
  return Owned<T>(object);
}

// Options for one of FFmpeg's calls, from text such as "preset=fast:crf=20".
class AvOptions {
 public:
  explicit AvOptions(const char* text) { av_dict_parse_string(&options_, text, "=", ":", 0); }
  AvOptions(const AvOptions&) = delete;
  ~AvOptions() { av_dict_free(&options_); }

  AVDictionary** get() { return &options_; }

 private:
  AVDictionary* options_ = nullptr;
};

// Success unless `code` is negative. Otherwise "<what>: <cause>", where the cause is the first
// error that FFmpeg logged on this thread since the last Check, or else the code's description.
Status Check(int code, const char* what);
// Whether Check has such a logged error to report.
bool HasLoggedError();

inline constexpr AVRational kMicrosecond = {1, 1'000'000};
inline constexpr int kIoBufferBytes = 1 << 16;

}  // namespace lissom::media
