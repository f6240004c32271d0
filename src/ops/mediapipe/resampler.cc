// Resampler. Inputs: image [B, H, W, C], and [B, H', W', 2] positions (x, y) in its pixels.
// Samples bilinearly; pixels outside the image count as zero.

#include <algorithm>
#include <cmath>

#include "ops/common/define.h"

namespace lissom::ops {
namespace {

// Adds the sample at (x, y) to `output`.
void AddSample(const float* image, const Shape& shape, float x, float y, float* output) {
  if (!(x > -1 && y > -1 && double{x} < shape[2] && double{y} < shape[1])) return;
  const float left = std::floor(x);
  const float top = std::floor(y);
  const int32_t channels = shape[3];
  for (const int down : {0, 1}) {
    for (const int right : {0, 1}) {
      const int32_t row = static_cast<int32_t>(top) + down;
      const int32_t column = static_cast<int32_t>(left) + right;
      if (row < 0 || row >= shape[1] || column < 0 || column >= shape[2]) continue;
      const float weight =
          (down != 0 ? y - top : 1 - (y - top)) * (right != 0 ? x - left : 1 - (x - left));
      const float* pixel = image + (row * shape[2] + column) * channels;
      for (int32_t c = 0; c < channels; ++c) output[c] += weight * pixel[c];
    }
  }
}

struct Resampler {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(context.CheckInput(0, DataType::kFloat32, 4));
    LISSOM_TRY(context.CheckInput(1, DataType::kFloat32, 4));
    const Shape& image = context.input(0).shape;
    const Shape& warp = context.input(1).shape;
    LISSOM_ENSURE(warp[0] == image[0] && warp[3] == 2, "positions {} do not fit image {}", warp,
                  image);
    return context.SetOutput(0, DataType::kFloat32, {image[0], warp[1], warp[2], image[3]});
  }

  static Status Run(const Params&, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.output(0);
    if (output.elements() == 0) return OkStatus();
    std::ranges::fill(output.values<float>(), 0.0F);
    const float* position = context.input(1).as<float>();
    float* to = output.as<float>();
    for (int32_t image = 0; image < input.shape[0]; ++image) {
      for (int32_t i = 0; i < output.shape.Product(1, 3); ++i, position += 2) {
        AddSample(input.as<float>() + image * input.shape.Product(1, 4), input.shape, position[0],
                  position[1], to);
        to += input.shape[3];
      }
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_CUSTOM_OP(kResampler, Resampler, "Resampler");

}  // namespace lissom::ops
