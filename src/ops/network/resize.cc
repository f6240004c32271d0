// RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR. Inputs: image [B, H, W, C], int32 {height, width}.

#include <algorithm>
#include <cmath>

#include "ops/common/define.h"
#include "ops/common/quantization.h"
#include "ops/network/resize_axis.h"

namespace lissom::ops {
namespace {

Status PrepareResize(PrepareContext& context) {
  LISSOM_TRY(context.CheckArity(2, 2, 1));
  const Tensor& input = context.input(0);
  LISSOM_TRY(context.CheckInput(0, input.type, 4));
  LISSOM_TRY(context.CheckInput(1, DataType::kInt32));
  LISSOM_ENSURE(context.input(1).elements() == 2, "size {} is not a height and a width",
                context.input(1).shape);
  LISSOM_TRY(context.RequireValue(1));
  const int32_t* size = context.input(1).as<int32_t>();
  LISSOM_ENSURE(size[0] > 0 && size[1] > 0 && input.shape[1] > 0 && input.shape[2] > 0,
                "cannot resize {} to {} by {}", input.shape, size[0], size[1]);
  return context.SetOutput(0, input.type, {input.shape[0], size[0], size[1], input.shape[3]});
}

// Signed integers are blended in fixed point, floats and uint8 in floating point.
template <typename T>
constexpr bool kBlendsInFixedPoint = std::is_integral_v<T> && std::is_signed_v<T>;

template <typename T, typename Weight>
T Blend(T top_left, T bottom_left, T top_right, T bottom_right, Weight down, Weight right) {
  constexpr Weight kOne = kBlendsInFixedPoint<T> ? ResizeAxis::kFixedOne : 1;
  const Weight up = kOne - down;
  const Weight left = kOne - right;
  const Weight sum = top_left * up * left + bottom_left * down * left + top_right * up * right +
                     bottom_right * down * right;
  if constexpr (kBlendsInFixedPoint<T>) {
    constexpr Weight kUnit = kOne * kOne;
    return static_cast<T>((sum + (sum > 0 ? kUnit / 2 : -kUnit / 2)) / kUnit);
  } else if constexpr (std::is_integral_v<T>) {
    return SaturateReal<T>(sum + 0.5F);
  } else {
    return sum;
  }
}

template <typename T>
void ResizeBilinearOf(const ResizeParams& params, const Tensor& input, Tensor& output) {
  const ResizeAxis y_axis(params, input.shape[1], output.shape[1]);
  const ResizeAxis x_axis(params, input.shape[2], output.shape[2]);
  const auto taps_of = [](const ResizeAxis& axis, int32_t index) {
    if constexpr (kBlendsInFixedPoint<T>) {
      return axis.Fixed(index);
    } else {
      return axis.Real(index);
    }
  };
  const int32_t channels = input.shape[3];
  const int32_t row_size = input.shape.Product(2, 4);
  T* to = output.as<T>();
  for (int32_t image = 0; image < input.shape[0]; ++image) {
    const T* from = input.as<T>() + image * input.shape.Product(1, 4);
    for (int32_t y = 0; y < output.shape[1]; ++y) {
      const auto rows = taps_of(y_axis, y);
      const T* top = from + rows.low * row_size;
      const T* bottom = from + rows.high * row_size;
      for (int32_t x = 0; x < output.shape[2]; ++x, to += channels) {
        const auto columns = taps_of(x_axis, x);
        const ptrdiff_t left = columns.low * channels;
        const ptrdiff_t right = columns.high * channels;
        for (int32_t c = 0; c < channels; ++c) {
          to[c] = Blend(top[left + c], bottom[left + c], top[right + c], bottom[right + c],
                        rows.fraction, columns.fraction);
        }
      }
    }
  }
}

struct ResizeBilinear {
  static constexpr TypeSet kTypes = TypeSet::Of<float, int8_t, uint8_t, int16_t>();
  using Params = ResizeParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    const auto& options = OptionsOf<schema::ResizeBilinearOptions>(context.def());
    params = {options.align_corners(), options.half_pixel_centers()};
    LISSOM_ENSURE(!params.align_corners || !params.half_pixel_centers,
                  "align_corners and half_pixel_centers exclude each other");
    return PrepareResize(context);
  }

  static Status Run(const Params& params, RunContext& context) {
    if (context.output(0).elements() == 0) return OkStatus();
    WithType<float, int8_t, uint8_t, int16_t>(context.input(0).type, [&]<typename T>(T) {
      ResizeBilinearOf<T>(params, context.input(0), context.output(0));
    });
    return OkStatus();
  }
};

struct ResizeNearestNeighbor {
  static constexpr TypeSet kTypes = TypeSet::Of<float, int8_t, uint8_t, int16_t>();
  using Params = ResizeParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    const auto& options = OptionsOf<schema::ResizeNearestNeighborOptions>(context.def());
    params = {options.align_corners(), options.half_pixel_centers()};
    return PrepareResize(context);
  }

  static Status Run(const Params& params, RunContext& context) {
    const Shape& from = context.input(0).shape;
    Tensor& output = context.output(0);
    if (output.elements() == 0) return OkStatus();
    const ResizeAxis y_axis(params, from[1], output.shape[1]);
    const ResizeAxis x_axis(params, from[2], output.shape[2]);
    const size_t pixel_bytes = from[3] * BytesPerElement(output.type);
    char* to = output.as<char>();
    for (int32_t image = 0; image < from[0]; ++image) {
      for (int32_t y = 0; y < output.shape[1]; ++y) {
        const char* row = context.input(0).as<char>() +
                          (image * from[1] + y_axis.Nearest(y)) * from[2] * pixel_bytes;
        for (int32_t x = 0; x < output.shape[2]; ++x, to += pixel_bytes) {
          std::memcpy(to, row + x_axis.Nearest(x) * pixel_bytes, pixel_bytes);
        }
      }
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kResizeBilinear, ResizeBilinear);
LISSOM_BUILTIN_OP(kResizeNearestNeighbor, ResizeNearestNeighbor);

}  // namespace lissom::ops
