// DEPTHWISE_CONV_2D with a 3x3 window, on the DSP extension.
#pragma once

#include <cstdint>

#include "ops/int8/conv.h"

#if LISSOM_DSP
namespace lissom::ops::int8 {

bool Suits3x3(const ConvLayer& layer);

// As DepthwiseRows, but leaves out the limits, and channels past the last whole four.
void Depthwise3x3Rows(const ConvLayer& layer, const int8_t* input, int32_t first_input_row,
                      IndexRange rows, int8_t* output);

}  // namespace lissom::ops::int8
#endif
