#include "ops/common/window.h"

#include "lissom/format/options.h"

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
  WindowAxis axis{.input = input, .taps = taps, .stride = stride, .dilation = dilation};
  LISSOM_TRY(CentreWindows(axis, static_cast<int32_t>(output)));
  return axis;
}

Status CentreWindows(WindowAxis& axis, int32_t output) {
  const int64_t reach =
      (int64_t{output} - 1) * axis.stride + int64_t{axis.taps - 1} * axis.dilation + 1;
  LISSOM_ENSURE(reach <= kMaxElements, "{} windows with stride {} reach too far", output,
                axis.stride);
  axis.output = output;
  axis.padding = static_cast<int32_t>(std::max<int64_t>(reach - axis.input, 0) / 2);
  return OkStatus();
}

}  // namespace lissom::ops
