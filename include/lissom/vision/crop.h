// Cuts a rotated region out of an image, in one pass that reads only the pixels it needs.
//
// Sampling is bilinear, at the centres of the output pixels, with no anti-aliasing. Each chroma
// sample covers its 2x2 luma block. Nothing is allocated.
#pragma once

#include <cstdint>

#include "lissom/base/status.h"
#include "lissom/base/tensor.h"
#include "lissom/vision/geometry.h"
#include "lissom/vision/image.h"

namespace lissom::vision {

// What lies outside the image.
enum class Border : uint8_t {
  kReplicate,
  kZero,  // Black pixels, which become `range_min`.
};

struct CropOptions {
  Border border = Border::kReplicate;
  // What the pixel values 0 and 255 become in a tensor.
  float range_min = 0;
  float range_max = 1;
  // These flip the output.
  bool flip_horizontally = false;
  bool flip_vertically = false;
};

// A region can be cropped if its size is positive and no value but its rotation, which must be
// finite, is beyond kMaxRegionExtent.
inline constexpr float kMaxRegionExtent = 1e6F;
Status Validate(const Region& region);

// Fills `tensor`, which has the shape [1, height, width, channels] or [height, width, channels] and
// the type float32, uint8 or int8. The channels are RGB (3), RGB and opaque alpha (4) or luma (1).
// Integers are rounded and saturated. Images and tensors on a device are refused.
Status CropToTensor(const ImageView& image, const Region& region, const CropOptions& options,
                    Tensor& tensor);

// The same, with values from 0 to 255 whatever the range in `options`. With the default region and
// the upright size, this converts a whole image exactly. The two images must not overlap.
Status CropToImage(const ImageView& image, const Region& region, const CropOptions& options,
                   const MutableImage& output);

}  // namespace lissom::vision
