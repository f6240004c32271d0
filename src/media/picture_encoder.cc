#include "media/encoder.h"
#include "media/pixels.h"

namespace lissom::media {
namespace {

class PictureEncoder final : public Encoder {
 public:
  PictureEncoder(const OutputFormat& format, OutputFile& file) : format_(format), file_(file) {}

  Status Encode(const AVFrame& picture, int64_t /*timestamp_us*/) override {
    LISSOM_ENSURE(packet_ == nullptr,
                  "{} can hold one picture, but there are more; name a video, such as out.mp4",
                  file_.path());
    return Compress(picture).WithContext("{}", file_.path());
  }

  Status Finish() override {
    return file_.Write({reinterpret_cast<const char*>(packet_->data), size_t(packet_->size)});
  }

 private:
  Status Compress(const AVFrame& picture) {
    constexpr const char* kFailure = "cannot encode the picture";
    const vision::Size size = {picture.width, picture.height};
    LISSOM_ASSIGN(const Owned<AVCodecContext> codec, NewCodec(format_, size));
    codec->time_base = {1, 1};
    AvOptions options(format_.options);
    LISSOM_TRY(Check(avcodec_open2(codec.get(), codec->codec, options.get()), kFailure));

    Owned<AVFrame> converted;
    if (format_.pixels != picture.format) {
      LISSOM_ASSIGN(converted, NewPicture(format_.pixels, size));
      converted->color_range = codec->color_range;
      converted->quality = codec->global_quality;
      LISSOM_TRY(PixelConverter().Convert(picture, *converted));
    }
    const AVFrame* input = converted != nullptr ? converted.get() : &picture;
    LISSOM_TRY(Check(avcodec_send_frame(codec.get(), input), kFailure));
    LISSOM_TRY(Check(avcodec_send_frame(codec.get(), nullptr), kFailure));
    LISSOM_ASSIGN(packet_, Own(av_packet_alloc()));
    return Check(avcodec_receive_packet(codec.get(), packet_.get()), kFailure);
  }

  const OutputFormat& format_;
  OutputFile& file_;
  Owned<AVPacket> packet_;
};

}  // namespace

std::unique_ptr<Encoder> MakePictureEncoder(const OutputFormat& format, OutputFile& file) {
  return std::make_unique<PictureEncoder>(format, file);
}

Result<Owned<AVCodecContext>> NewCodec(const OutputFormat& format, vision::Size size) {
  // FFmpeg's first choice for WebP writes animations.
  const AVCodec* encoder = format.codec == AV_CODEC_ID_WEBP
                               ? avcodec_find_encoder_by_name("libwebp")
                               : avcodec_find_encoder(format.codec);
  if (encoder == nullptr) {
    return Unsupported("this FFmpeg has no {} encoder", avcodec_get_name(format.codec));
  }
  LISSOM_ASSIGN(Owned<AVCodecContext> codec, Own(avcodec_alloc_context3(encoder)));
  codec->width = size.width;
  codec->height = size.height;
  codec->pix_fmt = format.pixels;
  return codec;
}

}  // namespace lissom::media
