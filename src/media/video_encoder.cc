#include <algorithm>
#include <cerrno>
#include <limits>
#include <string>
#include <utility>

#include "media/demuxer.h"
#include "media/encoder.h"
#include "media/interrupt.h"
#include "media/pixels.h"
#include "media/video_decoder.h"

namespace lissom::media {
namespace {

class VideoEncoder final : public Encoder {
 public:
  VideoEncoder(const OutputFormat& format, OutputFile& file, const VideoProperties& properties)
      : format_(format), file_(file), properties_(properties) {}

  // Reads the sound through a demuxer of its own, so that frames need not carry it along.
  Status OpenAudio(const std::shared_ptr<InputFile>& source, std::string& note) {
    LISSOM_ASSIGN(auto demuxer, Demuxer::OpenFile(source));
    const AVStream* stream = demuxer->Select(AVMEDIA_TYPE_AUDIO);
    if (stream == nullptr || stream->codecpar->sample_rate <= 0) return OkStatus();
    if (std::ranges::count(format_.audio_codecs, stream->codecpar->codec_id) == 0) {
      note = file_.path() + " has no sound: " + avcodec_get_name(stream->codecpar->codec_id) +
             " audio cannot be copied into a " + std::string(format_.extension) + " file";
      return OkStatus();
    }
    audio_source_ = stream;
    audio_demuxer_ = std::move(demuxer);
    return OkStatus();
  }

  Status Encode(const AVFrame& picture, int64_t timestamp_us) override {
    if (muxer_ == nullptr) LISSOM_TRY(Start({picture.width, picture.height}));
    LISSOM_TRY(CheckOutput(av_frame_make_writable(converted_.get())));
    LISSOM_TRY(converter_.Convert(picture, *converted_));
    converted_->pts =
        std::max(av_rescale_q(timestamp_us, kMicrosecond, codec_->time_base), converted_->pts + 1);
    LISSOM_TRY(Send(converted_.get()));
    return CopyAudio(timestamp_us);
  }

  Status Finish() override {
    LISSOM_TRY(Send(nullptr));
    if (InterruptSignal() == 0) LISSOM_TRY(CopyAudio(std::numeric_limits<int64_t>::max()));
    return CheckOutput(av_write_trailer(muxer_.get()));
  }

 private:
  Status CheckOutput(int code) const {
    LISSOM_TRY(write_error_);
    return Check(code, "cannot encode the video").WithContext("{}", file_.path());
  }

  Status OpenMuxer() {
    AVFormatContext* muxer = nullptr;
    LISSOM_TRY(
        CheckOutput(avformat_alloc_output_context2(&muxer, nullptr, format_.container, nullptr)));
    muxer_.reset(muxer);
    // The buffer is const from FFmpeg 7 on.
    const auto write = [](void* opaque, auto* bytes, int size) {
      auto& self = *static_cast<VideoEncoder*>(opaque);
      const Status status = self.file_.Write({reinterpret_cast<const char*>(bytes), size_t(size)});
      if (status.ok()) return size;
      self.write_error_ = status;
      return AVERROR(EIO);
    };
    const auto seek = [](void* opaque, int64_t offset, int whence) -> int64_t {
      if (whence == AVSEEK_SIZE) return AVERROR(ENOSYS);
      return static_cast<VideoEncoder*>(opaque)->file_.Seek(offset, whence);
    };
    auto* buffer = static_cast<uint8_t*>(av_malloc(kIoBufferBytes));
    LISSOM_ASSIGN(io_, Own(avio_alloc_context(buffer, kIoBufferBytes, 1, this, nullptr, write,
                                              file_.is_file() ? +seek : nullptr)));
    muxer_->pb = io_.get();
    return OkStatus();
  }

  Status OpenCodec(vision::Size size) {
    // 4:2:0 video needs even sides.
    size = {std::max(size.width & ~1, 2), std::max(size.height & ~1, 2)};
    LISSOM_ASSIGN(codec_, NewCodec(format_, size));
    codec_->time_base = properties_.time_base;
    codec_->framerate = properties_.frame_rate;
    codec_->sample_aspect_ratio = properties_.pixel_aspect;
    codec_->colorspace = properties_.color_space;
    codec_->color_primaries = properties_.color_primaries;
    codec_->color_trc = properties_.color_transfer;
    codec_->color_range = AVCOL_RANGE_MPEG;
    codec_->thread_count = 0;
    if ((muxer_->oformat->flags & AVFMT_GLOBALHEADER) != 0) {
      codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    }
    AvOptions options(format_.options);
    LISSOM_TRY(CheckOutput(avcodec_open2(codec_.get(), codec_->codec, options.get())));

    LISSOM_ASSIGN(converted_, NewPicture(format_.pixels, size));
    converted_->colorspace = codec_->colorspace;
    converted_->color_range = codec_->color_range;
    converted_->pts = -1;
    return OkStatus();
  }

  Result<AVStream*> AddStream(AVRational time_base) {
    AVStream* stream = avformat_new_stream(muxer_.get(), nullptr);
    if (stream == nullptr) return ResourceExhausted("out of memory");
    stream->time_base = time_base;
    return stream;
  }

  Status Start(vision::Size size) {
    LISSOM_TRY(OpenMuxer());
    LISSOM_TRY(OpenCodec(size));
    LISSOM_ASSIGN(video_, AddStream(codec_->time_base));
    LISSOM_TRY(CheckOutput(avcodec_parameters_from_context(video_->codecpar, codec_.get())));
    video_->avg_frame_rate = properties_.frame_rate;
    video_->sample_aspect_ratio = properties_.pixel_aspect;
    if (audio_source_ != nullptr) {
      LISSOM_ASSIGN(audio_, AddStream(audio_source_->time_base));
      LISSOM_TRY(CheckOutput(avcodec_parameters_copy(audio_->codecpar, audio_source_->codecpar)));
      audio_->codecpar->codec_tag = 0;  // Tags belong to a container.
    }
    // MP4 normally goes back to fill in its sizes.
    AvOptions options(file_.is_file() ? "" : "movflags=frag_keyframe+empty_moov");
    return CheckOutput(avformat_write_header(muxer_.get(), options.get()));
  }

  Status Mux(AVPacket& packet, AVRational time_base, const AVStream& stream) {
    av_packet_rescale_ts(&packet, time_base, stream.time_base);
    packet.stream_index = stream.index;
    packet.pos = -1;
    return CheckOutput(av_interleaved_write_frame(muxer_.get(), &packet));
  }

  // Null flushes the encoder.
  Status Send(const AVFrame* picture) {
    LISSOM_TRY(CheckOutput(avcodec_send_frame(codec_.get(), picture)));
    LISSOM_ASSIGN(const Owned<AVPacket> packet, Own(av_packet_alloc()));
    while (true) {
      const int code = avcodec_receive_packet(codec_.get(), packet.get());
      if (code == AVERROR(EAGAIN) || code == AVERROR_EOF) return OkStatus();
      LISSOM_TRY(CheckOutput(code));
      // Matters only for the last frame, which has no successor to end it.
      packet->duration = av_rescale_q(1, av_inv_q(properties_.frame_rate), codec_->time_base);
      LISSOM_TRY(Mux(*packet, codec_->time_base, *video_));
    }
  }

  Status CopyAudio(int64_t until_us) {
    while (audio_demuxer_ != nullptr && audio_us_ <= until_us) {
      LISSOM_ASSIGN(const Owned<AVPacket> packet, audio_demuxer_->Read());
      if (packet == nullptr) {
        audio_demuxer_.reset();
        break;
      }
      if (packet->dts == AV_NOPTS_VALUE) continue;
      const AVRational time_base = audio_source_->time_base;
      packet->dts = packet->pts =
          av_sat_sub64(packet->dts, av_rescale_q(properties_.origin_us, kMicrosecond, time_base));
      const int64_t time_us = av_rescale_q(packet->dts, time_base, kMicrosecond);
      // MP4 marks sound from before the first frame as unplayed; other containers would delay the
      // video to make room for it.
      const bool too_early = time_us < 0 && (muxer_->oformat->flags & AVFMT_TS_NEGATIVE) == 0;
      if (time_us <= audio_us_ || too_early) continue;
      audio_us_ = time_us;
      LISSOM_TRY(Mux(*packet, time_base, *audio_));
    }
    return OkStatus();
  }

  const OutputFormat& format_;
  OutputFile& file_;
  const VideoProperties properties_;
  Status write_error_;
  Owned<AVIOContext> io_;
  Owned<AVFormatContext> muxer_;
  Owned<AVCodecContext> codec_;
  PixelConverter converter_;
  Owned<AVFrame> converted_;
  AVStream* video_ = nullptr;

  std::unique_ptr<Demuxer> audio_demuxer_;  // Null once the sound has ended.
  const AVStream* audio_source_ = nullptr;
  AVStream* audio_ = nullptr;
  int64_t audio_us_ = std::numeric_limits<int64_t>::min();  // The last packet copied.
};

}  // namespace

Result<std::unique_ptr<Encoder>> MakeVideoEncoder(const OutputFormat& format, OutputFile& file,
                                                  const Reader* source, std::string& note) {
  LISSOM_TRY(Load(Library::kFormat));
  const VideoProperties* properties = source != nullptr ? source->video() : nullptr;
  auto encoder = std::make_unique<VideoEncoder>(
      format, file, properties != nullptr ? *properties : VideoProperties());
  if (properties != nullptr && source->file() != nullptr && source->file()->size()) {
    LISSOM_TRY(encoder->OpenAudio(source->file(), note));
  }
  return std::unique_ptr<Encoder>(std::move(encoder));
}

}  // namespace lissom::media
