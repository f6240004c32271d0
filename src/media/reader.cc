#include "media/reader.h"

#include <sys/stat.h>

#include <utility>

#include "media/files.h"
#include "media/interrupt.h"
#include "media/photo.h"
#include "media/video_decoder.h"

namespace lissom::media {
namespace {

constexpr size_t kFramesAhead = 4;

// Empty unless `path` stands for a camera.
std::string CameraDevice(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) == 0) return S_ISCHR(info.st_mode) ? path : "";
  const bool is_number = !path.empty() && path.find_first_not_of("0123456789") == std::string::npos;
  return is_number ? "/dev/video" + path : "";
}

}  // namespace

Reader::Reader(std::string path, MediaKind kind, std::shared_ptr<InputFile> file)
    : path_(std::move(path)),
      kind_(kind),
      file_(std::move(file)),
      frames_(kind == MediaKind::kCamera ? 1 : kFramesAhead,
              kind == MediaKind::kCamera ? Channel<Frame>::WhenFull::kDropOldest
                                         : Channel<Frame>::WhenFull::kWait) {}

Reader::~Reader() {
  frames_.Close();
  if (file_ != nullptr) file_->Cancel();
  if (thread_.joinable()) thread_.join();
}

Result<std::unique_ptr<Reader>> Reader::Open(const std::string& path) {
  auto reader = OpenUnnamed(path);
  if (!reader.ok()) return reader.status().WithContext("{}", path);
  return reader;
}

Result<std::unique_ptr<Reader>> Reader::OpenUnnamed(const std::string& path) {
  const std::string device = CameraDevice(path);
  std::shared_ptr<InputFile> file;
  MediaKind kind = MediaKind::kCamera;
  if (device.empty()) {
    LISSOM_ASSIGN(file, InputFile::Open(path));
    kind = IsPhoto(file->head()) ? MediaKind::kPhoto : MediaKind::kVideo;
  }
  std::unique_ptr<Reader> self(new Reader(path, kind, file));
  if (kind == MediaKind::kPhoto) {
    LISSOM_ASSIGN(Frame frame, DecodePhoto(*file));
    self->frames_.Push(std::move(frame));
    self->frames_.Close();
  } else {
    LISSOM_TRY(self->StartVideo(device));
  }
  return self;
}

Status Reader::StartVideo(const std::string& device) {
  const bool live = kind_ == MediaKind::kCamera;
  LISSOM_ASSIGN(auto demuxer, live ? Demuxer::OpenCamera(device) : Demuxer::OpenFile(file_));
  LISSOM_ASSIGN(decoder_, VideoDecoder::Open(std::move(demuxer), live));
  LISSOM_ASSIGN(std::optional<Frame> first, decoder_->Next());
  LISSOM_ENSURE(first.has_value(), "the video is damaged or empty: no frame can be decoded");
  frames_.Push(*std::move(first));
  thread_ = std::thread(&Reader::DecodeAll, this);
  return OkStatus();
}

void Reader::DecodeAll() {
  while (true) {
    Result<std::optional<Frame>> frame = decoder_->Next();
    if (!frame.ok()) ending_ = frame.status().WithContext("{}", path_);
    if (!frame.ok() || !*frame || !frames_.Push(**std::move(frame))) break;
  }
  frames_.Close();
}

Result<std::optional<Frame>> Reader::Next() {
  std::optional<Frame> frame = frames_.Pop();
  if (InterruptSignal() != 0) return std::optional<Frame>();
  if (!frame) LISSOM_TRY(ending_);
  return frame;
}

std::optional<double> Reader::FractionAt(const Frame& frame) const {
  if (kind_ == MediaKind::kPhoto) return 1;
  if (video()->duration_us == 0) return std::nullopt;
  return static_cast<double>(frame.timestamp_us) / static_cast<double>(video()->duration_us);
}

const VideoProperties* Reader::video() const {
  return decoder_ != nullptr ? &decoder_->properties() : nullptr;
}

}  // namespace lissom::media
