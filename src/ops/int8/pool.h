// AVERAGE_POOL_2D and MAX_POOL_2D for int8 values.
#pragma once

#include <cstdint>

#include "ops/common/window_axis.h"
#include "ops/int8/output_stage.h"

namespace lissom::ops::int8 {

// The most input pixels that a window may cover, so that their sum fits 32 bits.
inline constexpr int32_t kMaxPoolPixels = 1 << 23;

struct PoolLayer {
  Window window;  // Without dilation, so every window covers some input.
  int32_t channels;
  Limits limits;
  LISSOM_FIELDS(window, channels, limits)
};

// These compute output `rows` of one image; the pointers are as in ConvRows.
void AveragePoolRows(const PoolLayer& layer, const int8_t* input, int32_t first_input_row,
                     IndexRange rows, int8_t* output);
void MaxPoolRows(const PoolLayer& layer, const int8_t* input, int32_t first_input_row,
                 IndexRange rows, int8_t* output);

}  // namespace lissom::ops::int8
