#include "ops/common/window.h"

namespace lissom::ops {

Result<WindowAxis> MakeWindowAxis(schema::Padding padding, int32_t input, int32_t taps,
                                  int32_t stride, int32_t dilation) {
  LISSOM_ENSURE(taps > 0 && stride > 0 && dilation > 0,
                "filter size {}, stride {} and dilation {} must be positive", taps, stride,
                dilation);
  LISSOM_ENSURE(padding == schema::Padding::SAME || padding == schema::Padding::VALID,
                "unknown padding mode {}", static_cast<int>(padding));
  const int64_t extent = int64_t{taps - 1} * dilation + 1;
  LISSOM_ENSURE(extent + input + stride <= kMaxElements,
                "a window of extent {} and stride {} is too large", extent, stride);
  const int64_t positions = padding == schema::Padding::SAME ? input : input - extent + 1;
  const int64_t output = DivideRoundingUp(std::max<int64_t>(positions, 0), stride);
  const int64_t overhang = std::max<int64_t>((output - 1) * stride + extent - input, 0);
  return WindowAxis{.input = input,
                    .output = static_cast<int32_t>(output),
                    .taps = taps,
                    .stride = stride,
                    .dilation = dilation,
                    .padding = static_cast<int32_t>(overhang / 2)};
}

}  // namespace lissom::ops
