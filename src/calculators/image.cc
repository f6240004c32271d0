#include "lissom/calculators/image.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "lissom/vision/crop.h"

namespace lissom::calculators {
namespace {

struct FormatInfo {
  ImageFormat::Format format;
  const char* name;
  int channels;
  int byte_depth;
  std::optional<vision::PixelFormat> vision_format;
};

constexpr FormatInfo kFormats[] = {
    {ImageFormat::UNKNOWN, "UNKNOWN", 0, 0},
    {ImageFormat::SRGB, "SRGB", 3, 1, vision::PixelFormat::kRgb},
    {ImageFormat::SRGBA, "SRGBA", 4, 1, vision::PixelFormat::kRgba},
    {ImageFormat::SBGRA, "SBGRA", 4, 1, vision::PixelFormat::kBgra},
    {ImageFormat::GRAY8, "GRAY8", 1, 1, vision::PixelFormat::kGray},
    {ImageFormat::GRAY16, "GRAY16", 1, 2},
    {ImageFormat::SRGB48, "SRGB48", 3, 2},
    {ImageFormat::SRGBA64, "SRGBA64", 4, 2},
    {ImageFormat::LAB8, "LAB8", 3, 1},
    {ImageFormat::VEC32F1, "VEC32F1", 1, 4},
    {ImageFormat::VEC32F2, "VEC32F2", 2, 4},
    {ImageFormat::VEC32F4, "VEC32F4", 4, 4},
};

const FormatInfo& InfoOf(ImageFormat::Format format) {
  const auto* found = std::ranges::find(kFormats, format, &FormatInfo::format);
  return found == std::end(kFormats) ? kFormats[0] : *found;
}

}  // namespace

const char* ImageFormat::Format_Name(Format format) { return InfoOf(format).name; }

void ImageFrame::PixelDataDeleter::kArrayDelete(uint8_t* pixels) { delete[] pixels; }
void ImageFrame::PixelDataDeleter::kFree(uint8_t* pixels) { std::free(pixels); }

ImageFrame::ImageFrame(ImageFormat::Format format, int width, int height,
                       uint32_t alignment_boundary) {
  Reset(format, width, height, alignment_boundary);
}

ImageFrame::ImageFrame(ImageFormat::Format format, int width, int height, BufferPool& pool) {
  pixels_ = pool.Acquire(Lay(format, width, height, kDefaultAlignmentBoundary));
}

ImageFrame::ImageFrame(ImageFormat::Format format, int width, int height, int width_step,
                       uint8_t* pixels, Deleter deleter)
    : format_(format),
      width_(width),
      height_(height),
      width_step_(width_step),
      pixels_(pixels, deleter ? std::move(deleter) : PixelDataDeleter::kNone) {}

size_t ImageFrame::Lay(ImageFormat::Format format, int width, int height,
                       uint32_t alignment_boundary) {
  format_ = format;
  width_ = width;
  height_ = height;
  const int alignment = std::max(1, static_cast<int>(alignment_boundary));
  width_step_ = (RowBytes() + alignment - 1) / alignment * alignment;
  return size_t{1} * width_step_ * height_;
}

void ImageFrame::Reset(ImageFormat::Format format, int width, int height,
                       uint32_t alignment_boundary) {
  pixels_ = AllocateBuffer(Lay(format, width, height, alignment_boundary));
}

void ImageFrame::CopyFrom(const ImageFrame& other, uint32_t alignment_boundary) {
  CopyPixelData(other.format_, other.width_, other.height_, other.width_step_, other.PixelData(),
                alignment_boundary);
}

void ImageFrame::CopyPixelData(ImageFormat::Format format, int width, int height,
                               const uint8_t* pixels, uint32_t alignment_boundary) {
  const int width_step = width * NumberOfChannelsForFormat(format) * ByteDepthForFormat(format);
  CopyPixelData(format, width, height, width_step, pixels, alignment_boundary);
}

void ImageFrame::CopyPixelData(ImageFormat::Format format, int width, int height, int width_step,
                               const uint8_t* pixels, uint32_t alignment_boundary) {
  ImageFrame copy(format, width, height, alignment_boundary);  // `pixels` may be this frame's.
  for (ptrdiff_t y = 0; y < height; ++y) {
    CopyBytes(copy.MutablePixelData() + y * copy.width_step_, pixels + y * width_step,
              copy.RowBytes());
  }
  *this = std::move(copy);
}

void ImageFrame::SetToZero() {
  if (IsEmpty()) return;
  for (ptrdiff_t y = 0; y < height_; ++y) {
    std::memset(pixels_.get() + y * width_step_, 0, RowBytes());
  }
}

int ImageFrame::NumberOfChannelsForFormat(ImageFormat::Format format) {
  return InfoOf(format).channels;
}

int ImageFrame::ByteDepthForFormat(ImageFormat::Format format) { return InfoOf(format).byte_depth; }

bool ImageFrame::IsVisionFormat(ImageFormat::Format format) {
  return InfoOf(format).vision_format.has_value();
}

vision::MutableImage ImageFrame::mutable_view() {
  const vision::ImageView pixels = view();
  return {pixels.format, width_, height_, IsVisionFormat(format_) ? pixels_.get() : nullptr,
          width_step_};
}

vision::ImageView ImageFrame::view() const {
  const std::optional<vision::PixelFormat> format = InfoOf(format_).vision_format;
  return {format.value_or(vision::PixelFormat::kRgb),
          width_,
          height_,
          {vision::Plane{format ? pixels_.get() : nullptr, width_step_}}};
}

ImageFormat::Format Image::image_format() const {
  if (frame_ != nullptr) return frame_->Format();
  const auto* found =
      std::ranges::find(kFormats, std::optional(view_.format), &FormatInfo::vision_format);
  return found == std::end(kFormats) ? ImageFormat::SRGB : found->format;
}

std::shared_ptr<const ImageFrame> Image::GetImageFrameSharedPtr() const {
  if (frame_ != nullptr) return frame_;
  if (!vision::Validate(view_).ok()) return nullptr;
  auto frame = std::make_shared<ImageFrame>(image_format(), width(), height());
  return vision::CropToImage(view_, {}, {}, frame->mutable_view()).ok() ? frame : nullptr;
}

}  // namespace lissom::calculators
