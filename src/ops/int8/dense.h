// FULLY_CONNECTED for int8 values.
#pragma once

#include <cstdint>
#include <span>

#include "ops/common/window_axis.h"
#include "ops/int8/output_stage.h"

namespace lissom::ops::int8 {

struct DenseLayer {
  int32_t units;
  int32_t depth;
  int32_t input_zero_point;
  std::span<const int8_t> weights;  // [units, depth], with zero point 0.
  OutputStage output;
  LISSOM_FIELDS(units, depth, input_zero_point, weights, output)
};

// Computes every unit for one row of input.
void Dense(const DenseLayer& layer, const int8_t* input, int8_t* output);

// The same in parts: adds the terms of input elements `part`, which `input` points at, to `units`
// sums that start from zero.
void DenseAccumulate(const DenseLayer& layer, const int8_t* input, IndexRange part, int32_t* sums);
void DenseFinish(const DenseLayer& layer, const int32_t* sums, int8_t* output);

}  // namespace lissom::ops::int8
