// MaxPoolingWithArgmax2D and MaxUnpooling2D. An index is a float that counts the taps of the whole
// window in row-major order.

#include <algorithm>
#include <limits>

#include "ops/common/activation.h"
#include "ops/common/choose.h"
#include "ops/common/define.h"
#include "ops/common/window.h"
#include "ops/mediapipe/params.h"
#include "ops/mediapipe/raw_options.h"

namespace lissom::ops {
namespace {

struct PoolOptions {
  int32_t padding;
  int32_t stride_x;
  int32_t stride_y;
  int32_t width;
  int32_t height;
  int32_t activation;
};

Result<Window> MakeWindow(const PoolOptions& options, schema::Padding padding, const Shape& image) {
  LISSOM_ASSIGN(const WindowAxis y,
                MakeWindowAxis(padding, image[1], options.height, options.stride_y));
  LISSOM_ASSIGN(const WindowAxis x,
                MakeWindowAxis(padding, image[2], options.width, options.stride_x));
  LISSOM_ENSURE(int64_t{y.taps} * x.taps <= 1 << 24, "a window of {} by {} is too large", y.taps,
                x.taps);
  return Window{y, x};
}

// Calls `visit(tap, pixel)` for each tap of window (y, x) that is inside the image.
template <typename Visit>
void ForEachTap(const Window& window, int32_t y, int32_t x, Visit visit) {
  const IndexRange y_taps = window.y.ValidTaps(y);
  const IndexRange x_taps = window.x.ValidTaps(x);
  for (int32_t ky = y_taps.begin; ky < y_taps.end; ++ky) {
    for (int32_t kx = x_taps.begin; kx < x_taps.end; ++kx) {
      visit(ky * window.x.taps + kx,
            (window.y.Origin(y) + ky) * window.x.input + (window.x.Origin(x) + kx));
    }
  }
}

// An image to its windows' maxima and their indices.
struct MaxPoolingWithArgmax2d {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  using Params = ArgmaxPoolParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 2));
    LISSOM_TRY(context.CheckInput(0, DataType::kFloat32, 4));
    const Shape& image = context.input(0).shape;
    LISSOM_ASSIGN(const auto options, RawOptionsOf<PoolOptions>(context.def()));
    LISSOM_ASSIGN(const schema::Padding padding, PaddingFromC(options.padding));
    LISSOM_ASSIGN(params.window, MakeWindow(options, padding, image));
    LISSOM_ASSIGN(params.clamp, FloatClamp(static_cast<schema::FusedActivation>(
                                    std::clamp<int32_t>(options.activation, -1, INT8_MAX))));
    const Shape pooled = {image[0], params.window.y.output, params.window.x.output, image[3]};
    LISSOM_TRY(context.SetOutput(0, DataType::kFloat32, pooled));
    return context.SetOutput(1, DataType::kFloat32, pooled);
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& input = context.input(0);
    if (context.output(0).elements() == 0) return OkStatus();
    const int32_t channels = input.shape[3];
    float* values = context.output(0).as<float>();
    float* indices = context.output(1).as<float>();
    for (int32_t image = 0; image < input.shape[0]; ++image) {
      for (int32_t y = 0; y < params.window.y.output; ++y) {
        for (int32_t x = 0; x < params.window.x.output; ++x) {
          PoolPixel(params, input.as<float>() + image * input.shape.Product(1, 4), y, x, channels,
                    values, indices);
          values += channels;
          indices += channels;
        }
      }
    }
    return OkStatus();
  }

  static void PoolPixel(const Params& params, const float* image, int32_t y, int32_t x,
                        int32_t channels, float* __restrict values, float* __restrict indices) {
    // MediaPipe adds this so that an index survives truncation after any rounding.
    constexpr float kIndexMargin = 0.1F;
    std::fill_n(values, channels, std::numeric_limits<float>::lowest());
    std::fill_n(indices, channels, kIndexMargin);
    ForEachTap(params.window, y, x, [&](int32_t tap, int32_t position) {
      const float* pixel = image + position * channels;
      const float index = static_cast<float>(tap) + kIndexMargin;
      for (int32_t c = 0; c < channels; ++c) {
        const bool is_larger = pixel[c] > values[c];
        indices[c] = Choose(is_larger, index, indices[c]);
        values[c] = Choose(is_larger, pixel[c], values[c]);
      }
    });
    for (int32_t c = 0; c < channels; ++c) values[c] = params.clamp(values[c]);
  }
};

// Values and indices to an image that is larger by the window's size and zero elsewhere.
struct MaxUnpooling2d {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  using Params = Window;  // Slides over the output.

  static Status Prepare(PrepareContext& context, Params& window) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(context.CheckInput(0, DataType::kFloat32, 4));
    LISSOM_TRY(context.CheckInput(1, DataType::kFloat32, 4));
    const Shape& pooled = context.input(0).shape;
    LISSOM_ENSURE(context.input(1).shape == pooled, "indices {} do not match values {}",
                  context.input(1).shape, pooled);
    LISSOM_ASSIGN(const auto options, RawOptionsOf<PoolOptions>(context.def()));
    const Shape image = {pooled[0], int64_t{pooled[1]} * options.height,
                         int64_t{pooled[2]} * options.width, pooled[3]};
    LISSOM_TRY(context.SetOutput(0, DataType::kFloat32, image));
    LISSOM_ASSIGN(window, MakeWindow(options, schema::Padding::VALID, image));
    LISSOM_TRY(CentreWindows(window.y, pooled[1]));
    return CentreWindows(window.x, pooled[2]);
  }

  static Status Run(const Params& window, RunContext& context) {
    const Shape& pooled = context.input(0).shape;
    Tensor& output = context.output(0);
    if (output.elements() == 0) return OkStatus();
    const auto taps = static_cast<float>(window.y.taps * window.x.taps);
    const auto is_outside = [taps](float index) { return !((index > -1) & (index < taps)); };
    const auto all_indices = context.input(1).values<float>();
    int32_t outside = 0;
    for (const float index : all_indices) outside += is_outside(index) ? 1 : 0;
    LISSOM_ENSURE(outside == 0, "index {} is outside the window",
                  *std::ranges::find_if(all_indices, is_outside));

    std::ranges::fill(output.values<float>(), 0.0F);
    const int32_t channels = pooled[3];
    int32_t first = 0;
    for (int32_t image = 0; image < pooled[0]; ++image) {
      for (int32_t y = 0; y < pooled[1]; ++y) {
        for (int32_t x = 0; x < pooled[2]; ++x, first += channels) {
          SpreadPixel(window, context.input(0).as<float>() + first, &all_indices[first], y, x,
                      channels, output.as<float>() + image * output.shape.Product(1, 4));
        }
      }
    }
    return OkStatus();
  }

  static void SpreadPixel(const Window& window, const float* values, const float* indices,
                          int32_t y, int32_t x, int32_t channels, float* __restrict image) {
    ForEachTap(window, y, x, [&](int32_t tap, int32_t position) {
      float* pixel = image + position * channels;
      for (int32_t c = 0; c < channels; ++c) {
        pixel[c] = Choose(static_cast<int32_t>(indices[c]) == tap, values[c], pixel[c]);
      }
    });
  }
};

}  // namespace

LISSOM_CUSTOM_OP(kMaxPoolingWithArgmax2d, MaxPoolingWithArgmax2d, "MaxPoolingWithArgmax2D");
LISSOM_CUSTOM_OP(kMaxUnpooling2d, MaxUnpooling2d, "MaxUnpooling2D");

}  // namespace lissom::ops
