#pragma once

#include "ops/math/quantized_arithmetic.h"

namespace lissom::ops {

// The Params of SUM, MEAN and the REDUCE ops.
struct ReduceParams {
  Shape kept;     // The input's shape, with 1 on the reduced axes.
  int32_t count;  // Values behind each result.
  int32_t input_zero_point;
  Requantize output;
  LISSOM_FIELDS(kept, count, input_zero_point, output)
};

}  // namespace lissom::ops
