// Makes sliding windows from an op's options.
#pragma once

#include <cstdint>

#include "lissom/base/result.h"
#include "ops/common/window_axis.h"

// Declared here so that kernels build without FlatBuffers.
namespace lissom::schema {
enum class Padding : int8_t;
}

namespace lissom::ops {

Result<WindowAxis> MakeWindowAxis(schema::Padding padding, int32_t input, int32_t taps,
                                  int32_t stride, int32_t dilation = 1);

// Gives `axis` this many output positions, and pads half of their overhang, rounded down.
Status CentreWindows(WindowAxis& axis, int32_t output);

}  // namespace lissom::ops
