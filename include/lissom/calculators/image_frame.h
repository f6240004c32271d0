#pragma once

#include <cstdint>
#include <functional>

#include "lissom/calculators/buffer_pool.h"
#include "lissom/vision/image.h"

namespace lissom::calculators {

// Lissom's calculators read SRGB, SRGBA, SBGRA and GRAY8. The rest are for your own.
struct ImageFormat {
  enum Format {
    UNKNOWN = 0,
    SRGB = 1,
    SRGBA = 2,
    GRAY8 = 3,
    GRAY16 = 4,
    SRGB48 = 7,
    SRGBA64 = 8,
    VEC32F1 = 9,
    LAB8 = 10,
    SBGRA = 11,
    VEC32F2 = 12,
    VEC32F4 = 13,
  };
  static const char* Format_Name(Format format);
};

// Interleaved pixels in host memory, top row first. Sizes must not be negative.
class ImageFrame {
 public:
  using Deleter = std::function<void(uint8_t*)>;
  struct PixelDataDeleter {
    static void kArrayDelete(uint8_t* pixels);
    static void kFree(uint8_t* pixels);
    static void kNone(uint8_t* /*pixels*/) {}
  };
  static constexpr uint32_t kDefaultAlignmentBoundary = 16;
  static constexpr uint32_t kGlDefaultAlignmentBoundary = 4;

  ImageFrame() = default;
  // Allocates pixels and does not clear them. Rows are padded to a multiple of the alignment.
  ImageFrame(ImageFormat::Format format, int width, int height,
             uint32_t alignment_boundary = kDefaultAlignmentBoundary);
  // The same, with memory from `pool`.
  ImageFrame(ImageFormat::Format format, int width, int height, BufferPool& pool);
  // Uses the caller's pixels in place, and calls `deleter` when they are no longer needed.
  // `width_step` is the bytes from one row to the next.
  ImageFrame(ImageFormat::Format format, int width, int height, int width_step, uint8_t* pixels,
             Deleter deleter = PixelDataDeleter::kArrayDelete);
  ImageFrame(ImageFrame&&) noexcept = default;
  ImageFrame& operator=(ImageFrame&&) noexcept = default;

  void Reset(ImageFormat::Format format, int width, int height, uint32_t alignment_boundary);
  void CopyFrom(const ImageFrame& other, uint32_t alignment_boundary);
  void CopyPixelData(ImageFormat::Format format, int width, int height, const uint8_t* pixels,
                     uint32_t alignment_boundary);
  void CopyPixelData(ImageFormat::Format format, int width, int height, int width_step,
                     const uint8_t* pixels, uint32_t alignment_boundary);
  void SetToZero();

  bool IsEmpty() const { return pixels_ == nullptr; }
  bool IsContiguous() const { return width_step_ == RowBytes(); }
  ImageFormat::Format Format() const { return format_; }
  int Width() const { return width_; }
  int Height() const { return height_; }
  int WidthStep() const { return width_step_; }
  int NumberOfChannels() const { return NumberOfChannelsForFormat(format_); }
  int ByteDepth() const { return ByteDepthForFormat(format_); }
  int ChannelSize() const { return ByteDepth(); }
  int PixelDataSize() const { return height_ * width_step_; }
  const uint8_t* PixelData() const { return pixels_.get(); }
  uint8_t* MutablePixelData() { return pixels_.get(); }

  static int NumberOfChannelsForFormat(ImageFormat::Format format);
  static int ByteDepthForFormat(ImageFormat::Format format);

  // For the functions of lissom::vision, which refuse the view of a format that they cannot read.
  vision::ImageView view() const;
  vision::MutableImage mutable_view();
  static bool IsVisionFormat(ImageFormat::Format format);

 private:
  int RowBytes() const { return width_ * NumberOfChannels() * ByteDepth(); }
  // Sets the fields, and returns the bytes that the pixels need.
  size_t Lay(ImageFormat::Format format, int width, int height, uint32_t alignment_boundary);

  ImageFormat::Format format_ = ImageFormat::UNKNOWN;
  int width_ = 0;
  int height_ = 0;
  int width_step_ = 0;
  Buffer pixels_;
};

}  // namespace lissom::calculators
