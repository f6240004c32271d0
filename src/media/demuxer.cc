#include "media/demuxer.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

#include "media/frame.h"

extern "C" {
#include <libavutil/avstring.h>
}

namespace lissom::media {
namespace {

// Containers that hold their own video. Playlists and scripts, which name other files, are not
// here.
constexpr const char* kContainers =
    "asf,avi,dv,flv,gif,h264,hevc,ivf,matroska,mov,mpeg,mpegts,mxf,nut,ogg,yuv4mpegpipe";
constexpr const char* kDamaged = "the video is damaged or cut short";

}  // namespace

Status Demuxer::OpenIo() {
  const auto read = [](void* opaque, uint8_t* buffer, int size) {
    auto& self = *static_cast<Demuxer*>(opaque);
    const int64_t count = self.file_->ReadAt(
        self.offset_, {reinterpret_cast<char*>(buffer), static_cast<size_t>(size)});
    if (count <= 0) return count == 0 ? AVERROR_EOF : AVERROR(errno);
    self.offset_ += count;
    return static_cast<int>(count);
  };
  const auto seek = [](void* opaque, int64_t offset, int whence) -> int64_t {
    auto& self = *static_cast<Demuxer*>(opaque);
    if (whence == AVSEEK_SIZE) return *self.file_->size();
    // FFmpeg's buffering layer makes every position absolute.
    return whence == SEEK_SET && offset >= 0 ? self.offset_ = offset : AVERROR(EINVAL);
  };
  auto* buffer = static_cast<uint8_t*>(av_malloc(kIoBufferBytes));
  LISSOM_ASSIGN(io_, Own(avio_alloc_context(buffer, kIoBufferBytes, 0, this, +read, nullptr,
                                            file_->size() ? +seek : nullptr)));
  return OkStatus();
}

Result<std::unique_ptr<Demuxer>> Demuxer::OpenFile(std::shared_ptr<InputFile> file) {
  LISSOM_TRY(Load(Library::kFormat));
  std::unique_ptr<Demuxer> self(new Demuxer);
  self->file_ = std::move(file);
  LISSOM_TRY(self->OpenIo());

  const AVInputFormat* container = nullptr;
  const int probed = av_probe_input_buffer2(self->io_.get(), &container, "", nullptr, 0U, 0U);
  if (probed != AVERROR_INVALIDDATA) LISSOM_TRY(Check(probed, "cannot read"));
  if (container == nullptr) return Unsupported("not a photo or a video");
  if (av_match_list(container->name, kContainers, ',') <= 0) {
    return Unsupported("not a supported photo or video (its format is {})", container->name);
  }

  LISSOM_ASSIGN(Owned<AVFormatContext> unopened, Own(avformat_alloc_context()));
  unopened->pb = self->io_.get();
  unopened->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
    return AVERROR(EPERM);
  };
  AvOptions options("protocol_whitelist=none");
  AVFormatContext* format = unopened.release();  // A failed call frees it.
  LISSOM_TRY(Check(avformat_open_input(&format, "", container, options.get()), kDamaged));
  self->format_.reset(format);
  LISSOM_TRY(self->FindStreams());
  return self;
}

// FFmpeg decodes a little to fill in what the container leaves out, so the size limit applies here.
Status Demuxer::FindStreams() {
  for (const AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    LISSOM_TRY(CheckSize(stream->codecpar->width, stream->codecpar->height));
  }
  std::vector<AVDictionary*> options(format_->nb_streams);
  for (AVDictionary*& entry : options) av_dict_set_int(&entry, "max_pixels", kMaxPixels, 0);
  const int code = avformat_find_stream_info(format_.get(), options.data());
  for (AVDictionary*& entry : options) av_dict_free(&entry);
  return Check(code, kDamaged);
}

Result<std::unique_ptr<Demuxer>> Demuxer::OpenCamera(const std::string& device) {
  LISSOM_TRY(Load(Library::kDevice));
  avdevice_register_all();
  const AVInputFormat* driver = av_find_input_format("v4l2");
  if (driver == nullptr) return Unsupported("this FFmpeg has no support for Video4Linux cameras");
  AVFormatContext* format = nullptr;
  LISSOM_TRY(Check(avformat_open_input(&format, device.c_str(), driver, nullptr),
                   "cannot use this device as a camera"));
  std::unique_ptr<Demuxer> self(new Demuxer);
  self->format_.reset(format);
  return self;
}

AVStream* Demuxer::Select(AVMediaType type) {
  const auto is_default = [](const AVStream* stream) {
    return (stream->disposition & AV_DISPOSITION_DEFAULT) != 0;
  };
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    stream->discard = AVDISCARD_ALL;
    const bool is_cover = (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
    if (stream->codecpar->codec_type != type || is_cover) continue;
    if (selected_ == nullptr || (is_default(stream) && !is_default(selected_))) selected_ = stream;
  }
  if (selected_ != nullptr) selected_->discard = AVDISCARD_DEFAULT;
  return selected_;
}

// A camera's packets point into the driver's buffers, which a frame could outlive.
Result<Owned<AVPacket>> Demuxer::Detach(Owned<AVPacket> packet) const {
  if (file_ != nullptr) return packet;
  LISSOM_ASSIGN(Owned<AVPacket> copy, Own(av_packet_alloc()));
  LISSOM_TRY(Check(av_new_packet(copy.get(), packet->size), "cannot keep the frame"));
  std::memcpy(copy->data, packet->data, packet->size);
  av_packet_copy_props(copy.get(), packet.get());
  return copy;
}

Result<Owned<AVPacket>> Demuxer::Read() {
  while (true) {
    LISSOM_ASSIGN(Owned<AVPacket> packet, Own(av_packet_alloc()));
    const int code = av_read_frame(format_.get(), packet.get());
    // Some containers report a file that ends too soon only in the log.
    if (code == AVERROR_EOF && !HasLoggedError()) return Owned<AVPacket>();
    LISSOM_TRY(Check(code, file_ != nullptr ? kDamaged : "the camera stopped"));
    if (packet->stream_index == selected_->index && packet->size > 0) {
      return Detach(std::move(packet));
    }
  }
}

}  // namespace lissom::media
