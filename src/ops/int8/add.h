// ADD for int8 values.
#pragma once

#include <cstdint>

#include "ops/int8/output_stage.h"

namespace lissom::ops::int8 {

// Brings an input to the scale of the sum: multiplier.Apply((value - zero_point) << kFractionBits).
struct Addend {
  static constexpr int kFractionBits = 20;

  int32_t zero_point;
  Multiplier multiplier;  // From 0 to 1/2.
  LISSOM_FIELDS(zero_point, multiplier)
};

struct AddLayer {
  Addend a;
  Addend b;
  Multiplier multiplier;
  int8_t zero_point;
  Limits limits;
  LISSOM_FIELDS(a, b, multiplier, zero_point, limits)
};

// Adds `count` pairs, going upwards, so `output` may be either input or start below it. An input
// whose step is 0 repeats one value.
void Add(const AddLayer& layer, const int8_t* a, const int8_t* b, int8_t* output, int32_t count,
         int32_t a_step = 1, int32_t b_step = 1);

}  // namespace lissom::ops::int8
