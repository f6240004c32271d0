// A crop, reduced to the plain data that the SIMD kernel needs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "lissom/base/data_type.h"
#include "lissom/vision/geometry.h"
#include "vision/crop_plan.h"
#include "vision/plane_layout.h"

namespace lissom::vision {

struct CropPlane {
  const uint8_t* data = nullptr;  // The first row's first sample.
  PlaneLayout layout;
  // From a sample to the one a few output rows later, which is prefetched.
  int64_t prefetch_offset = 0;
};

// red = y + red_v * v, and so on, where y = luma * luma_scale + luma_offset and u and v are
// relative to 128.
struct YuvToRgb {
  float luma_scale = 1;
  float luma_offset = 0;
  float red_v = 0;
  float green_u = 0;
  float green_v = 0;
  float blue_u = 0;
};

struct CropJob {
  // With more than one plane, the samples are YUV and the later planes have half the size.
  std::array<CropPlane, 3> planes;
  int plane_count = 1;
  bool swap_chroma = false;  // V comes before U.
  YuvToRgb yuv;
  bool blue_first = false;  // In the source.

  CropAxis x;
  CropAxis y;
  bool zero_border = false;

  void* output = nullptr;
  Size output_size;
  ptrdiff_t output_stride = 0;  // In bytes.
  DataType output_type = DataType::kFloat32;
  int output_channels = 3;
  bool output_blue_first = false;
  // output = pixel value * scale + offset.
  float scale = 1;
  float offset = 0;
};

void RunCrop(const CropJob& job);

}  // namespace lissom::vision
