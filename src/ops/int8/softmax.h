// SOFTMAX from int8 to int8 values.
#pragma once

#include <cstdint>

#include "ops/network/byte_softmax.h"

namespace lissom::ops::int8 {

struct SoftmaxLayer {
  int32_t elements;
  int32_t depth;  // Of the last axis.
  ByteExponential exp;
  LISSOM_FIELDS(elements, depth, exp)
};

// Computes the whole tensor. `output` may be `input`.
void Softmax(const SoftmaxLayer& layer, const int8_t* input, int8_t* output);

}  // namespace lissom::ops::int8
