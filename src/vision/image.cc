#include "lissom/vision/image.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>

#include "vision/plane_layout.h"

namespace lissom::vision {
namespace {

struct FormatInfo {
  const char* name;
  int planes;
  int channels;         // In the first plane.
  int chroma_channels;  // In each of the others.
};

// In the order of PixelFormat.
constexpr FormatInfo kFormats[] = {
    {"RGB", 1, 3, 0},  {"RGBA", 1, 4, 0}, {"BGR", 1, 3, 0},  {"BGRA", 1, 4, 0},   {"grey", 1, 1, 0},
    {"NV12", 2, 1, 2}, {"NV21", 2, 1, 2}, {"I420", 3, 1, 1}, {"YUV420", 3, 1, 1},
};
constexpr FormatInfo kUnknownFormat = {"unknown", 0, 0, 0};

const FormatInfo& InfoOf(PixelFormat format) {
  const auto index = static_cast<size_t>(format);
  return index < std::size(kFormats) ? kFormats[index] : kUnknownFormat;
}

bool IsStrideInRange(int64_t stride) {
  return stride >= -kMaxPlaneBytes && stride <= kMaxPlaneBytes;
}

Status ValidatePlane(const ImageView& image, int index) {
  const PlaneLayout plane = LayoutOf(image, index);
  if (image.format == PixelFormat::kYuv420) {
    LISSOM_ENSURE(plane.pixel_stride > 0, "the pixel stride is negative: {}", plane.pixel_stride);
  } else if (PlaneCount(image.format) == 1) {
    LISSOM_ENSURE(plane.pixel_stride >= plane.channels,
                  "the pixel stride must be at least {}, not {}", plane.channels,
                  plane.pixel_stride);
  } else {
    LISSOM_ENSURE(plane.pixel_stride == plane.channels, "the pixel stride must be {}, not {}",
                  plane.channels, plane.pixel_stride);
  }
  if (!IsStrideInRange(plane.row_stride) ||
      std::abs(plane.last_row_offset()) + plane.row_bytes() > kMaxPlaneBytes) {
    return ResourceExhausted("with a row stride of {} it spans more than the limit of {} bytes",
                             plane.row_stride, kMaxPlaneBytes);
  }
  LISSOM_ENSURE(std::abs(plane.row_stride) >= plane.row_bytes(),
                "the row stride is {}, but a row takes {} bytes", plane.row_stride,
                plane.row_bytes());
  LISSOM_ENSURE(image.planes[index].data != nullptr, "the data is null");
  return OkStatus();
}

Status ValidateTexture(const ImageView& image) {
  LISSOM_ENSURE(image.device.kind == DeviceKind::kGlTexture2D ||
                    image.device.kind == DeviceKind::kGlTextureExternal,
                "an image on a device must be a 2D or external GL texture");
  LISSOM_ENSURE(image.device.handle != 0, "the texture's id is 0");
  const auto is_finite = [](float value) { return std::isfinite(value); };
  LISSOM_ENSURE(!image.texture.matrix || std::ranges::all_of(*image.texture.matrix, is_finite),
                "the texture's matrix is not finite");
  return OkStatus();
}

}  // namespace

PlaneLayout LayoutOf(const ImageView& image, int index) {
  const FormatInfo& format = InfoOf(image.format);
  const Plane& plane = image.planes[index];
  PlaneLayout layout = {image.width, image.height, format.channels};
  if (index > 0) layout = {(image.width + 1) / 2, (image.height + 1) / 2, format.chroma_channels};
  layout.pixel_stride = plane.pixel_stride != 0 ? plane.pixel_stride : layout.channels;
  layout.row_stride = plane.row_stride != 0 ? plane.row_stride : layout.width * layout.pixel_stride;
  return layout;
}

ImageView ImageView::Contiguous(PixelFormat format, const uint8_t* data, int32_t width,
                                int32_t height, ptrdiff_t row_stride) {
  ImageView image = {format, width, height, {Plane{data, row_stride}}};
  const FormatInfo& info = InfoOf(format);
  // Validate will name what is wrong with the size or the first plane.
  if (info.planes < 2 || !ValidateSize({width, height}).ok() || !ValidatePlane(image, 0).ok()) {
    return image;
  }
  const ptrdiff_t half_stride = row_stride / 2 + row_stride % 2;  // Rounded away from 0.
  for (int index = 1; index < info.planes; ++index) {
    const PlaneLayout previous = LayoutOf(image, index - 1);
    image.planes[index] = {image.planes[index - 1].data + previous.height * previous.row_stride,
                           half_stride * info.chroma_channels};
  }
  return image;
}

const char* PixelFormatName(PixelFormat format) { return InfoOf(format).name; }
int PlaneCount(PixelFormat format) { return InfoOf(format).planes; }
int BytesPerPixel(PixelFormat format) { return InfoOf(format).channels; }

Status ValidateSize(Size size) {
  LISSOM_ENSURE(size.width > 0 && size.height > 0, "the image is empty: its size is {}x{}",
                size.width, size.height);
  if (size.width > kMaxImageSide || size.height > kMaxImageSide ||
      int64_t{size.width} * size.height > kMaxImagePixels) {
    return ResourceExhausted(
        "the image is too large: its size is {}x{}, and the limits are {} a side and {} pixels",
        size.width, size.height, kMaxImageSide, kMaxImagePixels);
  }
  return OkStatus();
}

Status Validate(const ImageView& image) {
  const FormatInfo& format = InfoOf(image.format);
  LISSOM_ENSURE(format.planes > 0, "unknown pixel format {}", static_cast<int>(image.format));
  LISSOM_ENSURE(image.rotation <= Rotation::k270, "unknown rotation {}",
                static_cast<int>(image.rotation));
  LISSOM_ENSURE(image.yuv_matrix <= YuvMatrix::kBt2020, "unknown YUV matrix {}",
                static_cast<int>(image.yuv_matrix));
  LISSOM_ENSURE(image.yuv_range <= YuvRange::kFull, "unknown YUV range {}",
                static_cast<int>(image.yuv_range));
  LISSOM_TRY(ValidateSize({image.width, image.height}));
  if (image.device) return ValidateTexture(image);
  for (int index = 0; index < format.planes; ++index) {
    LISSOM_TRY(ValidatePlane(image, index)
                   .WithContext("plane {} of the {}x{} {} image", index, image.width, image.height,
                                format.name));
  }
  return OkStatus();
}

Status Validate(const MutableImage& image) {
  LISSOM_ENSURE(PlaneCount(image.format) <= 1, "cannot write to an image in the {} format",
                PixelFormatName(image.format));
  return Validate(image.view());
}

size_t PlaneBytes(const ImageView& image, int index) {
  const PlaneLayout plane = LayoutOf(image, index);
  return static_cast<size_t>(std::abs(plane.last_row_offset()) + plane.row_bytes());
}

}  // namespace lissom::vision
