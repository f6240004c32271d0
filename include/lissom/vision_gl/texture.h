#pragma once

#include "lissom/backends/gles/objects.h"
#include "lissom/vision/image.h"

namespace lissom::vision {

// A GL_TEXTURE_2D of 8-bit RGB or RGBA pixels, top row first.
class Texture {
 public:
  // `format` is kRgb or kRgba. The pixels are not cleared.
  static Result<Texture> Create(const gles::Scope& scope, Size size, PixelFormat format);
  // Whether Upload can take this valid image's rows where they are.
  static bool CanUpload(const ImageView& image);

  Size size() const { return size_; }
  PixelFormat format() const { return format_; }
  // Has a fence for the last write, which lasts until the next.
  ImageView view() const;

  // Copies the stored rows of a host image of this size and format.
  Status Upload(const gles::Scope& scope, const ImageView& image);
  // Copies tightly packed pixels that a shader wrote, without leaving the GPU.
  void CopyFrom(const gles::Scope& scope, const gles::Buffer& pixels);

 private:
  Texture(gles::Object object, Size size, PixelFormat format)
      : object_(std::move(object)), size_(size), format_(format) {}
  // From `buffer`, or from host memory if that is 0.
  void Write(const gles::Scope& scope, gles::Name buffer, const void* pixels, int32_t row_length);

  gles::Object object_;
  gles::Fence written_;
  Size size_;
  PixelFormat format_;
};

}  // namespace lissom::vision
