// DEPTHWISE_CONV_2D for int8 values.
#pragma once

#include <cstdint>

#include "ops/int8/conv.h"

namespace lissom::ops::int8 {

// As ConvRows, from weights [height, width, outputs], with any whole number of outputs for each
// input channel.
void DepthwiseRows(const ConvLayer& layer, const int8_t* input, int32_t first_input_row,
                   IndexRange rows, int8_t* output);

}  // namespace lissom::ops::int8
