#include "lissom/vision/crop.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "vision/crop_kernel.h"

namespace lissom::vision {
namespace {

YuvToRgb YuvCoefficients(YuvMatrix matrix, YuvRange range) {
  // The red and blue shares of luma, in the order of YuvMatrix.
  constexpr std::pair<float, float> kShares[] = {
      {kLumaWeights[0], kLumaWeights[2]}, {0.2126F, 0.0722F}, {0.2627F, 0.0593F}};
  const auto [red, blue] = kShares[static_cast<int>(matrix)];
  const float green = 1 - red - blue;
  const bool limited = range == YuvRange::kLimited;
  const float luma_scale = limited ? 255.0F / 219 : 1;
  const float chroma_scale = limited ? 255.0F / 224 : 1;
  const float red_v = 2 * (1 - red) * chroma_scale;
  const float blue_u = 2 * (1 - blue) * chroma_scale;
  return {.luma_scale = luma_scale,
          .luma_offset = limited ? -16 * luma_scale : 0,
          .red_v = red_v,
          .green_u = -blue_u * blue / green,
          .green_v = -red_v * red / green,
          .blue_u = blue_u};
}

// Most Android cameras' separate U and V planes are really one of NV12 or NV21, which is faster.
void JoinInterleavedChroma(CropJob& job) {
  CropPlane& u = job.planes[1];
  const CropPlane& v = job.planes[2];
  if (u.layout.pixel_stride != 2 || v.layout.pixel_stride != 2 ||
      u.layout.row_stride != v.layout.row_stride) {
    return;
  }
  job.swap_chroma = v.data + 1 == u.data;
  if (!job.swap_chroma && u.data + 1 != v.data) return;
  if (job.swap_chroma) u.data = v.data;
  u.layout.channels = 2;
  job.plane_count = 2;
}

void SetSource(const ImageView& image, CropJob& job) {
  job.plane_count = PlaneCount(image.format);
  for (int index = 0; index < job.plane_count; ++index) {
    job.planes[index] = {image.planes[index].data, LayoutOf(image, index)};
  }
  job.blue_first = IsBlueFirst(image.format);
  job.swap_chroma = image.format == PixelFormat::kNv21;
  job.yuv = YuvCoefficients(image.yuv_matrix, image.yuv_range);
  if (job.plane_count == 3) JoinInterleavedChroma(job);
}

// The same positions, counted from the other end of an axis with `size` pixels.
CropAxis Reversed(const CropAxis& axis, int32_t size) {
  return {size - 1 - axis.start, -axis.per_column, -axis.per_row};
}

// A camera frame is rarely in the cache, and a turned crop is no pattern that hardware foresees.
void SetPrefetch(CropJob& job) {
  constexpr double kRowsAhead = 3;
  for (int index = 0; index < job.plane_count; ++index) {
    const auto pixels = [&](const CropAxis& axis) {
      const double ahead = axis.per_row * kRowsAhead / (index == 0 ? 1 : 2);
      return std::llround(std::clamp<double>(ahead, -kMaxImageSide, kMaxImageSide));
    };
    CropPlane& plane = job.planes[index];
    plane.prefetch_offset =
        pixels(job.x) * plane.layout.pixel_stride + pixels(job.y) * plane.layout.row_stride;
  }
}

// `job` has its output filled in.
Status Crop(const ImageView& image, const Region& region, const CropOptions& options, CropJob job) {
  LISSOM_TRY(Validate(image));
  if (image.device) {
    return Unsupported("the image is in a device buffer, and the CPU can crop only host memory");
  }
  LISSOM_TRY(Validate(region));
  SetSource(image, job);
  const auto [x, y] = CropAxes(image, region, options, job.output_size);
  job.x = x;
  job.y = y;
  SetPrefetch(job);
  job.zero_border = options.border == Border::kZero;
  RunCrop(job);
  return OkStatus();
}

}  // namespace

Status Validate(const Region& region) {
  bool in_range = std::isfinite(region.rotation);
  for (const float value : {region.center_x, region.center_y, region.width, region.height}) {
    in_range = in_range && std::abs(value) <= kMaxRegionExtent;
  }
  LISSOM_ENSURE(in_range && region.width > 0 && region.height > 0,
                "the region is {}: its centre is ({}, {}), its size {} by {} and its rotation {}",
                in_range ? "empty" : "out of range", region.center_x, region.center_y, region.width,
                region.height, region.rotation);
  return OkStatus();
}

std::array<CropAxis, 2> CropAxes(const ImageView& image, const Region& region,
                                 const CropOptions& options, Size output) {
  const Size upright = image.upright_size();
  // Upright pixels per output pixel.
  const double column_step =
      double{region.width} * upright.width / output.width * (options.flip_horizontally ? -1 : 1);
  const double row_step =
      double{region.height} * upright.height / output.height * (options.flip_vertically ? -1 : 1);
  const auto axis = [&](double center, double per_column, double per_row) {
    const double to_center = per_column * (output.width - 1) + per_row * (output.height - 1);
    return CropAxis{center - 0.5 - to_center / 2, per_column, per_row};
  };
  const double cos = std::cos(double{region.rotation});
  const double sin = std::sin(double{region.rotation});
  CropAxis x = axis(double{region.center_x} * upright.width, column_step * cos, -row_step * sin);
  CropAxis y = axis(double{region.center_y} * upright.height, column_step * sin, row_step * cos);

  // Undo the mirroring, then the rotation a quarter turn at a time.
  if (image.mirrored) x = Reversed(x, upright.width);
  Size size = upright;
  for (int turn = 0; turn < static_cast<int>(image.rotation); ++turn) {
    x = std::exchange(y, Reversed(x, size.width));
    std::swap(size.width, size.height);
  }
  return {x, y};
}

Result<Size> CropSizeOf(const Tensor& tensor, const CropOptions& options) {
  const Shape& shape = tensor.shape;
  const int32_t channels = shape.back();
  LISSOM_ENSURE(
      (shape.rank() == 3 || (shape.rank() == 4 && shape[0] == 1)) &&
          (channels == 1 || channels == 3 || channels == 4),
      "a crop needs the shape [1, height, width, channels] with 1, 3 or 4 channels, not {}", shape);
  LISSOM_ENSURE(tensor.type == DataType::kFloat32 || tensor.type == DataType::kUInt8 ||
                    tensor.type == DataType::kInt8,
                "a crop is float32, uint8 or int8, not {}", tensor.type);
  const Size size = {shape.back(1), shape.back(2)};
  LISSOM_TRY(ValidateSize(size).WithContext("the crop's tensor"));
  const uint64_t bytes =
      uint64_t{1} * size.width * size.height * channels * BytesPerElement(tensor.type);
  LISSOM_ENSURE((tensor.data != nullptr || tensor.device) && tensor.bytes >= bytes,
                "the crop's tensor has no buffer of {} bytes", bytes);
  LISSOM_ENSURE(std::isfinite(options.range_max - options.range_min),
                "the value range, {} to {}, is not finite", options.range_min, options.range_max);
  return size;
}

Status CropToTensor(const ImageView& image, const Region& region, const CropOptions& options,
                    Tensor& tensor) {
  if (tensor.device) {
    return Unsupported("the tensor is in a device buffer, and the CPU can fill only host memory");
  }
  LISSOM_ASSIGN(const Size size, CropSizeOf(tensor, options));
  const int32_t channels = tensor.shape.back();
  const auto row_bytes =
      static_cast<ptrdiff_t>(BytesPerElement(tensor.type)) * size.width * channels;
  return Crop(image, region, options,
              {.output = tensor.data,
               .output_size = size,
               .output_stride = row_bytes,
               .output_type = tensor.type,
               .output_channels = channels,
               .scale = (options.range_max - options.range_min) / 255,
               .offset = options.range_min});
}

Status CropToImage(const ImageView& image, const Region& region, const CropOptions& options,
                   const MutableImage& output) {
  LISSOM_TRY(Validate(output).WithContext("the crop's output"));
  const PlaneLayout layout = LayoutOf(output.view(), 0);
  return Crop(image, region, options,
              {.output = output.data,
               .output_size = {output.width, output.height},
               .output_stride = static_cast<ptrdiff_t>(layout.row_stride),
               .output_type = DataType::kUInt8,
               .output_channels = layout.channels,
               .output_blue_first = IsBlueFirst(output.format)});
}

}  // namespace lissom::vision
