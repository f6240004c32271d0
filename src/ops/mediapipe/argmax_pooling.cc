// MaxPoolingWithArgmax2D and MaxUnpooling2D. An index is a float that counts the taps of the whole
// window in row-major order.

#include <algorithm>
#include <limits>

#include "ops/common/activation.h"
#include "ops/common/define.h"
#include "ops/common/window.h"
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

// An image to its windows' maxima and their indices.
struct MaxPoolingWithArgmax2d {
  static constexpr TypeSet kTypes = {DataType::kFloat32};

  struct Params {
    Window window;
    Clamp<float> clamp;
    LISSOM_FIELDS(window, clamp)
  };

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
    const auto& [y_axis, x_axis] = params.window;
    std::fill_n(values, channels, std::numeric_limits<float>::lowest());
    std::fill_n(indices, channels, kIndexMargin);
    const IndexRange y_taps = y_axis.ValidTaps(y);
    const IndexRange x_taps = x_axis.ValidTaps(x);
    for (int32_t ky = y_taps.begin; ky < y_taps.end; ++ky) {
      for (int32_t kx = x_taps.begin; kx < x_taps.end; ++kx) {
        const int32_t position = (y_axis.Origin(y) + ky) * x_axis.input + (x_axis.Origin(x) + kx);
        const float* pixel = image + position * channels;
        const float index = static_cast<float>(ky * x_axis.taps + kx) + kIndexMargin;
        for (int32_t c = 0; c < channels; ++c) {
          const float best = values[c];
          const float best_index = indices[c];
          indices[c] = pixel[c] > best ? index : best_index;
          values[c] = pixel[c] > best ? pixel[c] : best;
        }
      }
    }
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
    std::ranges::fill(output.values<float>(), 0.0F);
    const float* value = context.input(0).as<float>();
    const float* index = context.input(1).as<float>();
    const auto taps = static_cast<float>(window.y.taps * window.x.taps);
    for (int32_t image = 0; image < pooled[0]; ++image) {
      float* to = output.as<float>() + image * output.shape.Product(1, 4);
      for (int32_t y = 0; y < pooled[1]; ++y) {
        for (int32_t x = 0; x < pooled[2]; ++x) {
          for (int32_t c = 0; c < pooled[3]; ++c, ++value, ++index) {
            LISSOM_ENSURE(*index > -1 && *index < taps, "index {} is outside the window", *index);
            const auto tap = static_cast<int32_t>(*index);
            const int32_t row = window.y.Origin(y) + tap / window.x.taps;
            const int32_t column = window.x.Origin(x) + tap % window.x.taps;
            if (row >= 0 && row < window.y.input && column >= 0 && column < window.x.input) {
              to[(row * window.x.input + column) * pooled[3] + c] = *value;
            }
          }
        }
      }
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_CUSTOM_OP(kMaxPoolingWithArgmax2d, MaxPoolingWithArgmax2d, "MaxPoolingWithArgmax2D");
LISSOM_CUSTOM_OP(kMaxUnpooling2d, MaxUnpooling2d, "MaxUnpooling2D");

}  // namespace lissom::ops
