#include "media/video_decoder.h"

#include <algorithm>
#include <utility>

namespace lissom::media {
namespace {

constexpr size_t kDisplayMatrixBytes = 9 * sizeof(int32_t);
// Recordings may start between key frames, and cameras send the odd broken frame.
constexpr int kMaxSkippedPackets = 600;
// Larger times are damage, and would overflow sums. This is over a thousand years.
constexpr int64_t kMaxTimeUs = int64_t{1} << 55;

Orientation OrientationOf(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const std::span tags(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data);
#else
  const std::span tags(stream.side_data, stream.nb_side_data);
#endif
  for (const AVPacketSideData& tag : tags) {
    if (tag.type == AV_PKT_DATA_DISPLAYMATRIX && tag.size >= kDisplayMatrixBytes) {
      return MatrixOrientation(reinterpret_cast<const int32_t*>(tag.data));
    }
  }
  return {};
}

bool IsPositive(AVRational ratio) { return ratio.num > 0 && ratio.den > 0; }

}  // namespace

VideoDecoder::VideoDecoder(std::unique_ptr<Demuxer> demuxer, bool live)
    : demuxer_(std::move(demuxer)), live_(live) {}

Result<std::unique_ptr<VideoDecoder>> VideoDecoder::Open(std::unique_ptr<Demuxer> demuxer,
                                                         bool live) {
  std::unique_ptr<VideoDecoder> self(new VideoDecoder(std::move(demuxer), live));
  LISSOM_TRY(self->Start());
  return self;
}

Status VideoDecoder::Start() {
  stream_ = demuxer_->Select(AVMEDIA_TYPE_VIDEO);
  LISSOM_ENSURE(stream_ != nullptr, "the file holds no video");
  const AVCodecParameters* parameters = stream_->codecpar;
  LISSOM_TRY(CheckSize(parameters->width, parameters->height));
  const AVCodec* codec = avcodec_find_decoder(parameters->codec_id);
  if (codec == nullptr) {
    return Unsupported("this FFmpeg has no decoder for the video's codec ({})",
                       avcodec_get_name(parameters->codec_id));
  }
  constexpr const char* kFailure = "cannot start the video decoder";
  LISSOM_ASSIGN(decoder_, Own(avcodec_alloc_context3(codec)));
  LISSOM_TRY(Check(avcodec_parameters_to_context(decoder_.get(), parameters), kFailure));
  decoder_->max_pixels = kMaxPixels;
  decoder_->pkt_timebase = stream_->time_base;
  decoder_->thread_count = live_ ? 1 : 0;  // 0 is one per core, and each delays a frame.
  orientation_ = OrientationOf(*stream_);
  return Check(avcodec_open2(decoder_.get(), codec, nullptr), kFailure);
}

Result<Owned<AVFrame>> VideoDecoder::Decode() {
  LISSOM_ASSIGN(Owned<AVFrame> picture, Own(av_frame_alloc()));
  for (int skipped = 0;;) {
    int code = avcodec_receive_frame(decoder_.get(), picture.get());
    if (code == AVERROR_EOF) return Owned<AVFrame>();
    const bool decoded = code >= 0;
    if (code == AVERROR(EAGAIN)) {
      LISSOM_ASSIGN(const Owned<AVPacket> packet, demuxer_->Read());
      code = avcodec_send_packet(decoder_.get(), packet.get());
    }
    const Status status = Check(code, "the video is damaged or cut short");
    if (decoded) return picture;
    const bool may_skip = (live_ || frames_ == 0) && status.code() == StatusCode::kIoError;
    if (!status.ok() && !(may_skip && ++skipped <= kMaxSkippedPackets)) return status;
  }
}

void VideoDecoder::Describe(const AVFrame& first) {
  AVFormatContext* format = &demuxer_->format();
  if (!live_) properties_.time_base = stream_->time_base;
  if (const AVRational rate = av_guess_frame_rate(format, stream_, nullptr); IsPositive(rate)) {
    properties_.frame_rate = rate;
  }
  if (const AVRational aspect = av_guess_sample_aspect_ratio(format, stream_, nullptr);
      IsPositive(aspect)) {
    const bool turned = orientation_.rotation == vision::Rotation::k90 ||
                        orientation_.rotation == vision::Rotation::k270;
    properties_.pixel_aspect = turned ? av_inv_q(aspect) : aspect;
  }
  const uint64_t flags = av_pix_fmt_desc_get(AVPixelFormat(first.format))->flags;
  if ((flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) == 0) {
    properties_.color_space = first.colorspace;
  }
  properties_.color_primaries = first.color_primaries;
  properties_.color_transfer = first.color_trc;
  properties_.duration_us = std::max<int64_t>(format->duration, 0);
}

int64_t VideoDecoder::Timestamp(const AVFrame& picture) {
  const int64_t period_us =
      std::max<int64_t>(av_rescale_q(1, av_inv_q(properties_.frame_rate), kMicrosecond), 1);
  const int64_t expected_us = frames_ == 0 ? 0 : last_us_ + period_us;
  if (picture.best_effort_timestamp == AV_NOPTS_VALUE) return expected_us;

  const int64_t stored_us =
      std::clamp(av_rescale_q(picture.best_effort_timestamp, stream_->time_base, kMicrosecond),
                 -kMaxTimeUs, kMaxTimeUs);
  if (frames_ == 0) properties_.origin_us = stored_us;
  if (frames_ != 0 && stored_us + shift_us_ > last_us_) return stored_us + shift_us_;
  // A repeated time moves only this frame. A clock that restarts, as it does where recordings were
  // joined, moves all that follow.
  if (frames_ != 0 && last_us_ - (stored_us + shift_us_) < period_us) return last_us_ + 1;
  shift_us_ = expected_us - stored_us;
  return expected_us;
}

Result<std::optional<Frame>> VideoDecoder::Next() {
  Result<Owned<AVFrame>> picture = Decode();
  if (!picture.ok()) {
    return frames_ == 0 ? picture.status() : picture.status().WithContext("frame {}", frames_);
  }
  if (*picture == nullptr) return std::optional<Frame>();
  if (frames_ == 0) Describe(**picture);
  last_us_ = Timestamp(**picture);
  LISSOM_ASSIGN(Frame frame, converter_.ToFrame(*std::move(picture), orientation_));
  frame.index = frames_++;
  frame.timestamp_us = last_us_;
  return std::optional(std::move(frame));
}

}  // namespace lissom::media
