// Views of pixels that the caller owns.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "lissom/base/device_buffer.h"
#include "lissom/base/status.h"
#include "lissom/vision/geometry.h"

namespace lissom::vision {

// An image, or a crop, with a longer side or more pixels is refused.
inline constexpr int32_t kMaxImageSide = 32768;
inline constexpr int64_t kMaxImagePixels = int64_t{1} << 28;
// So is a plane whose first and last bytes are further apart.
inline constexpr int64_t kMaxPlaneBytes = 0x7FFF'FFFF;

// All have 8-bit samples. Chroma planes have half the size, rounded up. Alpha is ignored.
enum class PixelFormat : uint8_t {
  kRgb,
  kRgba,
  kBgr,
  kBgra,
  kGray,
  kNv12,    // Planes: Y, interleaved UV.
  kNv21,    // Planes: Y, interleaved VU.
  kI420,    // Planes: Y, U, V.
  kYuv420,  // Planes: Y, U, V, each with its own pixel stride, as in Android's YUV_420_888.
};

enum class YuvMatrix : uint8_t { kBt601, kBt709, kBt2020 };
// Limited range has luma from 16 to 235, as in most video. Android cameras and JPEG are full range.
enum class YuvRange : uint8_t { kLimited, kFull };

// The clockwise turn that makes the stored image upright, as in CameraX's rotationDegrees.
enum class Rotation : uint8_t { k0, k90, k180, k270 };

struct Plane {
  const uint8_t* data = nullptr;  // The first stored row's first sample.
  // Bytes from one row to the next, negative for bottom-up storage. 0 means tightly packed.
  ptrdiff_t row_stride = 0;
  // Bytes from one pixel to the next. 0 means the format's own, which NV12, NV21 and I420 require.
  int32_t pixel_stride = 0;
};

// How to read an image that is a GL texture.
struct TextureAccess {
  // SurfaceTexture.getTransformMatrix's result: column-major, from (s, t, 0, 1), where (0, 0) is
  // the image's bottom left corner, to texture coordinates. The identity therefore suits a texture
  // that was rendered to. Without a matrix the top row comes first, as in an uploaded picture.
  std::optional<std::array<float, 16>> matrix = {};
  // A flushed GLsync that signals when the pixels are written, or null. It stays the caller's.
  // Writes in the context that is current during the call need none.
  void* fence = nullptr;
};

// An image in host memory or on a device. Owns nothing. The last row needs no padding.
struct ImageView {
  PixelFormat format = PixelFormat::kRgb;
  int32_t width = 0;  // As stored, before rotation.
  int32_t height = 0;
  std::array<Plane, 3> planes = {};
  Rotation rotation = Rotation::k0;
  bool mirrored = false;  // Flip left to right, after the rotation.
  YuvMatrix yuv_matrix = YuvMatrix::kBt601;
  YuvRange yuv_range = YuvRange::kLimited;
  DeviceBuffer device = {};  // When set, `planes` is unused.
  TextureAccess texture = {};

  // An image in one buffer. Chroma planes follow the luma plane, and `row_stride`, the first
  // plane's, sets theirs: the same for NV12 and NV21, otherwise half of it, rounded up.
  static ImageView Contiguous(PixelFormat format, const uint8_t* data, int32_t width,
                              int32_t height, ptrdiff_t row_stride = 0);
  // A GL_TEXTURE_2D (kGlTexture2D) or GL_TEXTURE_EXTERNAL_OES (kGlTextureExternal) that samples as
  // RGB. The size is that of the picture that the matrix gives, before `rotation`.
  static ImageView Texture(DeviceKind target, uint32_t id, int32_t width, int32_t height,
                           const TextureAccess& access = {}) {
    return {.format = PixelFormat::kRgba,
            .width = width,
            .height = height,
            .device = {target, id},
            .texture = access};
  }

  // All coordinates and regions refer to the upright image.
  Size upright_size() const {
    const bool turned = rotation == Rotation::k90 || rotation == Rotation::k270;
    return turned ? Size{height, width} : Size{width, height};
  }
};

// Writable pixels in a one-plane format: RGB, RGBA, BGR, BGRA or grey. Owns nothing.
struct MutableImage {
  PixelFormat format = PixelFormat::kRgb;
  int32_t width = 0;
  int32_t height = 0;
  uint8_t* data = nullptr;
  ptrdiff_t row_stride = 0;  // As in Plane.

  ImageView view() const { return {format, width, height, {Plane{data, row_stride}}}; }
};

const char* PixelFormatName(PixelFormat format);
int PlaneCount(PixelFormat format);
// In the first plane.
int BytesPerPixel(PixelFormat format);

// Checks one size against kMaxImageSide and kMaxImagePixels.
Status ValidateSize(Size size);
// Checks everything but the length of the buffers, which a view does not know.
Status Validate(const ImageView& image);
Status Validate(const MutableImage& image);

// The bytes that plane `index` of a valid host image spans: the least that its buffer must hold.
size_t PlaneBytes(const ImageView& image, int index);

}  // namespace lissom::vision
