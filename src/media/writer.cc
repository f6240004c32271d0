#include "media/writer.h"

#include <utility>

#include "lissom/vision/crop.h"
#include "media/encoder.h"
#include "media/files.h"
#include "media/pixels.h"

namespace lissom::media {
namespace {

constexpr size_t kFramesBehind = 4;

constexpr AVCodecID kMp4Audio[] = {AV_CODEC_ID_AAC, AV_CODEC_ID_AC3, AV_CODEC_ID_ALAC,
                                   AV_CODEC_ID_EAC3, AV_CODEC_ID_OPUS};
constexpr AVCodecID kMovAudio[] = {
    AV_CODEC_ID_AAC,       AV_CODEC_ID_AC3,       AV_CODEC_ID_ALAC,     AV_CODEC_ID_MP3,
    AV_CODEC_ID_PCM_S16BE, AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S24LE};
constexpr AVCodecID kMatroskaAudio[] = {
    AV_CODEC_ID_AAC,    AV_CODEC_ID_AC3,       AV_CODEC_ID_ALAC,      AV_CODEC_ID_EAC3,
    AV_CODEC_ID_FLAC,   AV_CODEC_ID_MP2,       AV_CODEC_ID_MP3,       AV_CODEC_ID_OPUS,
    AV_CODEC_ID_VORBIS, AV_CODEC_ID_PCM_S16BE, AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S24LE};
constexpr AVCodecID kWebmAudio[] = {AV_CODEC_ID_OPUS, AV_CODEC_ID_VORBIS};

// Quantiser 2 of 31, times FF_QP2LAMBDA.
constexpr const char* kJpeg = "flags=+qscale:global_quality=236:color_range=pc";
// Without B-frames, the frames' own times are all that a container has to store.
constexpr const char* kH264 = "preset=veryfast:crf=20:bf=0";
constexpr const char* kVp9 = "deadline=realtime:cpu-used=8:row-mt=1:crf=28:b=0";

// JPEG keeps all its chroma, because the drawings are thin coloured lines.
constexpr OutputFormat kFormats[] = {
    {".png", AV_CODEC_ID_PNG, AV_PIX_FMT_RGB24, "pred=up:compression_level=1"},
    {".jpg", AV_CODEC_ID_MJPEG, AV_PIX_FMT_YUVJ444P, kJpeg},
    {".jpeg", AV_CODEC_ID_MJPEG, AV_PIX_FMT_YUVJ444P, kJpeg},
    {".webp", AV_CODEC_ID_WEBP, AV_PIX_FMT_RGB32, "quality=90"},
    {".bmp", AV_CODEC_ID_BMP, AV_PIX_FMT_BGR24, ""},
    {".mp4", AV_CODEC_ID_H264, AV_PIX_FMT_YUV420P, kH264, "mp4", kMp4Audio},
    {".mov", AV_CODEC_ID_H264, AV_PIX_FMT_YUV420P, kH264, "mov", kMovAudio},
    {".mkv", AV_CODEC_ID_H264, AV_PIX_FMT_YUV420P, kH264, "matroska", kMatroskaAudio},
    {".webm", AV_CODEC_ID_VP9, AV_PIX_FMT_YUV420P, kVp9, "webm", kWebmAudio},
};

const OutputFormat* FindFormat(std::string_view extension) {
  for (const OutputFormat& format : kFormats) {
    if (format.extension == extension) return &format;
  }
  return nullptr;
}

Result<const OutputFormat*> ChooseFormat(const OutputFile& file, const Reader* source) {
  LISSOM_ENSURE(!file.is_terminal(), "pictures cannot be written to a terminal; name a file");
  if (const OutputFormat* format = FindFormat(Extension(file.path()))) return format;
  if (!file.is_file()) {
    return FindFormat(source != nullptr && source->kind() == MediaKind::kPhoto ? ".png" : ".mkv");
  }
  Status error = InvalidArgument("{}: the name must end in one of", file.path());
  for (const OutputFormat& format : kFormats) error.Append(" {}", format.extension);
  return error;
}

}  // namespace

bool NamesMedia(const std::string& path) {
  return path == kStandardStream || FindFormat(Extension(path)) != nullptr;
}

std::string NameForCopy(const std::string& name, MediaKind kind) {
  const bool is_photo = kind == MediaKind::kPhoto;
  const OutputFormat* format = FindFormat(Extension(name));
  if (format != nullptr && (format->container == nullptr) == is_photo) return name;
  return name + (is_photo ? ".png" : ".mp4");
}

Writer::Writer(OutputFile& file) : file_(file), jobs_(kFramesBehind) {}

Writer::~Writer() {
  jobs_.Close();
  if (thread_.joinable()) thread_.join();
}

Result<std::unique_ptr<Writer>> Writer::Open(OutputFile& file, const Reader* source) {
  LISSOM_ASSIGN(const OutputFormat* format, ChooseFormat(file, source));
  LISSOM_TRY(Load(Library::kCodec));
  std::unique_ptr<Writer> self(new Writer(file));
  if (format->container == nullptr) {
    self->encoder_ = MakePictureEncoder(*format, file);
  } else {
    LISSOM_ASSIGN(self->encoder_, MakeVideoEncoder(*format, file, source, self->note_));
  }
  self->thread_ = std::thread([&writer = *self] {
    writer.ending_ = writer.EncodeAll();
    writer.jobs_.Close();
  });
  return self;
}

Status Writer::EncodeAll() {
  Owned<AVFrame> canvas;
  while (const std::optional<Job> job = jobs_.Pop()) {
    const vision::Size size = job->frame.image.upright_size();
    if (canvas == nullptr || size != vision::Size{canvas->width, canvas->height}) {
      LISSOM_ASSIGN(canvas, NewPicture(AV_PIX_FMT_RGB24, size));
    }
    const vision::MutableImage image = {vision::PixelFormat::kRgb, size.width, size.height,
                                        canvas->data[0], canvas->linesize[0]};
    LISSOM_TRY(vision::CropToImage(job->frame.image, {}, {}, image));
    if (job->painter) job->painter(image);
    LISSOM_TRY(encoder_->Encode(*canvas, job->frame.timestamp_us));
  }
  return OkStatus();
}

Status Writer::Write(Frame frame, Painter painter) {
  has_frames_ = true;
  return jobs_.Push({std::move(frame), std::move(painter)}) ? OkStatus() : ending_;
}

Status Writer::Finish() {
  jobs_.Close();
  thread_.join();
  LISSOM_TRY(ending_);
  if (!has_frames_) return FailedPrecondition("there was no picture to write to {}", file_.path());
  return encoder_->Finish();
}

}  // namespace lissom::media
