#pragma once

#include <memory>
#include <utility>

#include "lissom/calculators/image_frame.h"
#include "lissom/vision/image.h"

namespace lissom::calculators {

// A shared, read-only image in any form: an ImageFrame, a camera's YUV planes, turned or mirrored
// pixels, or a device buffer. Lissom's calculators take one wherever they take an ImageFrame.
class Image {
 public:
  Image() = default;
  explicit Image(std::shared_ptr<const ImageFrame> frame)
      : view_(frame->view()), frame_(std::move(frame)) {}
  // Uses what `view` names in place. `owner` is released with the last copy of the image.
  Image(const vision::ImageView& view, std::shared_ptr<const void> owner)
      : view_(view), owner_(std::move(owner)) {}

  // Of the upright image.
  int width() const { return view_.upright_size().width; }
  int height() const { return view_.upright_size().height; }
  // That of GetImageFrameSharedPtr's result.
  ImageFormat::Format image_format() const;
  int channels() const { return ImageFrame::NumberOfChannelsForFormat(image_format()); }

  bool UsesGpu() const { return static_cast<bool>(view_.device); }
  const vision::ImageView& view() const { return view_; }

  // The frame that the image was made from, or else an upright copy. Null if the view is not valid
  // or is on a device.
  std::shared_ptr<const ImageFrame> GetImageFrameSharedPtr() const;

 private:
  vision::ImageView view_;
  std::shared_ptr<const ImageFrame> frame_;
  std::shared_ptr<const void> owner_;
};

}  // namespace lissom::calculators
