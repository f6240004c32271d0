// What crops on the CPU and on the GPU have in common.
#pragma once

#include <array>

#include "lissom/base/result.h"
#include "lissom/vision/crop.h"

namespace lissom::vision {

// One coordinate of the stored image, in which pixel centres are whole numbers, as a function of
// the output's column and row.
struct CropAxis {
  double start = 0;
  double per_column = 0;
  double per_row = 0;
};

// The sampling rule: x, then y.
std::array<CropAxis, 2> CropAxes(const ImageView& image, const Region& region,
                                 const CropOptions& options, Size output);

// Checks CropToTensor's demands on the tensor and the value range, wherever the tensor's memory is.
Result<Size> CropSizeOf(const Tensor& tensor, const CropOptions& options);

}  // namespace lissom::vision
