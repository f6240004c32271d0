// GL textures in packets.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "lissom/calculators/image.h"
#include "lissom/vision/image.h"

namespace lissom::calculators {

// What an application sends to GlTextureFrameCalculator: a texture that stays its own.
class GlTextureFrame {
 public:
  // `texture` comes from ImageView::Texture. `release`, if set, is called once and on any thread,
  // when no packet holds the texture any more and the GPU has finished reading it; that includes a
  // frame that is dropped or refused. Until then, do not write to the texture, or delete it or its
  // fence.
  explicit GlTextureFrame(const vision::ImageView& texture, std::function<void()> release = {});

  const Image& image() const { return image_; }

 private:
  Image image_;
};

// A shared, read-only image on its way through a graph's GPU nodes. It is a texture, or host memory
// when the graph has no usable GPU.
class GpuBuffer {
 public:
  GpuBuffer() = default;
  explicit GpuBuffer(Image image) : image_(std::move(image)) {}

  // Of the upright image.
  int width() const { return image_.width(); }
  int height() const { return image_.height(); }
  const Image& image() const { return image_; }

 private:
  Image image_;
};

}  // namespace lissom::calculators
