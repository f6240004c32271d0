// The crops of lissom/vision/crop.h, for images that are GL textures.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "lissom/backends/gles/objects.h"
#include "lissom/vision/crop.h"
#include "lissom/vision_gl/texture.h"

namespace lissom::vision {

// Each crop is one dispatch. The image must belong to the context or to one shared with it. Any
// thread may use a cropper; they take turns.
class TextureCropper {
 public:
  explicit TextureCropper(std::shared_ptr<gles::Context> context) : context_(std::move(context)) {}

  const std::shared_ptr<gles::Context>& context() const { return context_; }

  // A tensor in a GL buffer must be float32, and the call does not wait for it to be filled. For a
  // tensor in host memory the crop alone is read back, in 4 bytes a pixel: 10 bits a sample for
  // float32 RGB, and otherwise 8.
  Status CropToTensor(const ImageView& image, const Region& region, const CropOptions& options,
                      Tensor& tensor);
  Status CropToImage(const ImageView& image, const Region& region, const CropOptions& options,
                     const MutableImage& output);
  // `output` must be RGBA. Does not wait.
  Status CropToTexture(const ImageView& image, const Region& region, const CropOptions& options,
                       Texture& output);

 private:
  struct Target {
    gles::Name buffer = 0;
    Size size;
    int32_t float_channels = 0;  // 0 for a word to each pixel.
    int32_t sample_bits = 0;     // In such a word.
  };

  Status Run(const gles::Scope& scope, const ImageView& image, const Region& region,
             const CropOptions& options, const Target& target);
  Status UseProgram(const gles::Scope& scope, bool external, bool floats);
  Status BindImage(const gles::Scope& scope, const ImageView& image);
  // Leaves a word for each pixel in `pixels_`. With 8 bits, that is RGBA.
  Status CropToPixels(const gles::Scope& scope, const ImageView& image, const Region& region,
                      const CropOptions& options, Size size, int32_t sample_bits = 8);
  // The view lasts until the next call.
  Result<ImageView> ReadPixels(const gles::Scope& scope, Size size);

  std::shared_ptr<gles::Context> context_;
  gles::Program programs_[2][2];  // By whether the image is external, and the result is floats.
  gles::Object sampler_;
  gles::Buffer pixels_;
  std::vector<uint32_t> host_pixels_;
};

}  // namespace lissom::vision
