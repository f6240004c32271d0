#include "lissom/vision_gl/texture.h"

#include <algorithm>

#include "vision/plane_layout.h"

namespace lissom::vision {
namespace {

bool IsTextureFormat(PixelFormat format) {
  return format == PixelFormat::kRgb || format == PixelFormat::kRgba;
}

}  // namespace

Result<Texture> Texture::Create(const gles::Scope& scope, Size size, PixelFormat format) {
  LISSOM_ENSURE(IsTextureFormat(format), "a texture is RGB or RGBA, not {}",
                PixelFormatName(format));
  LISSOM_TRY(ValidateSize(size));
  const gles::Api& gl = scope.gl();
  int32_t max_side = 0;
  gl.GetIntegerv(gles::kMaxTextureSize, &max_side);
  if (std::max(size.width, size.height) > max_side) {
    return ResourceExhausted("the image is {}x{}, and this GPU's textures have at most {} a side",
                             size.width, size.height, max_side);
  }
  const gles::TextureStateGuard guard(scope);
  gles::Object object = gles::Object::Generate(scope, gles::ObjectKind::kTexture);
  gl.BindTexture(gles::kTexture2d, object.name());
  gl.TexStorage2D(gles::kTexture2d, 1, format == PixelFormat::kRgb ? gles::kRgb8 : gles::kRgba8,
                  size.width, size.height);
  int32_t width = 0;
  gl.GetTexLevelParameteriv(gles::kTexture2d, 0, gles::kTextureWidth, &width);
  if (width != size.width) {
    gl.GetError();
    return ResourceExhausted("the GPU has no memory for a {}x{} texture", size.width, size.height);
  }
  // For an application that draws it.
  gl.TexParameteri(gles::kTexture2d, gles::kTextureMinFilter, gles::kLinear);
  gl.TexParameteri(gles::kTexture2d, gles::kTextureWrapS, gles::kClampToEdge);
  gl.TexParameteri(gles::kTexture2d, gles::kTextureWrapT, gles::kClampToEdge);
  return Texture(std::move(object), size, format);
}

bool Texture::CanUpload(const ImageView& image) {
  if (image.device || !IsTextureFormat(image.format)) return false;
  const PlaneLayout layout = LayoutOf(image, 0);
  return layout.pixel_stride == layout.channels && layout.row_stride > 0 &&
         layout.row_stride % layout.channels == 0;
}

ImageView Texture::view() const {
  ImageView image = ImageView::Texture(DeviceKind::kGlTexture2D, object_.name(), size_.width,
                                       size_.height, {.fence = written_.sync()});
  image.format = format_;
  return image;
}

Status Texture::Upload(const gles::Scope& scope, const ImageView& image) {
  LISSOM_TRY(Validate(image));
  LISSOM_ENSURE(
      CanUpload(image) && image.format == format_ && (Size{image.width, image.height} == size_),
      "the image is not rows of {}x{} {} pixels in host memory", size_.width, size_.height,
      PixelFormatName(format_));
  const PlaneLayout layout = LayoutOf(image, 0);
  Write(scope, 0, image.planes[0].data, static_cast<int32_t>(layout.row_stride / layout.channels));
  ++scope.counters().uploads;
  scope.counters().uploaded_bytes += layout.row_bytes() * layout.height;
  return OkStatus();
}

void Texture::CopyFrom(const gles::Scope& scope, const gles::Buffer& pixels) {
  scope.gl().MemoryBarrier(gles::kAllBarrierBits);
  Write(scope, pixels.name(), nullptr, size_.width);
}

void Texture::Write(const gles::Scope& scope, gles::Name buffer, const void* pixels,
                    int32_t row_length) {
  const gles::Api& gl = scope.gl();
  const gles::TextureStateGuard guard(scope);
  gl.BindTexture(gles::kTexture2d, object_.name());
  gl.BindBuffer(gles::kPixelUnpackBuffer, buffer);
  gl.PixelStorei(gles::kUnpackAlignment, 1);
  gl.PixelStorei(gles::kUnpackRowLength, row_length);
  gl.TexSubImage2D(gles::kTexture2d, 0, 0, 0, size_.width, size_.height,
                   format_ == PixelFormat::kRgb ? gles::kRgb : gles::kRgba, gles::kUnsignedByte,
                   pixels);
  written_ = gles::Fence::Insert(scope);
}

}  // namespace lissom::vision
