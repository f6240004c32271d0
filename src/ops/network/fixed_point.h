// Functions on 32-bit fixed-point numbers. Qm has m integer bits and 31 - m bits of fraction.
// They round as TFLite Micro's do, so that normalising ops give its results bit for bit.
#pragma once

#include <cstdint>

#include "ops/common/multiplier.h"

namespace lissom::ops {

// exp(x) in Q0, for x <= 0 in Q5.
int32_t ExpOfNegative(int32_t x);

// 1 / x in Q0, for x in [1, 2) with its top bit as the leading 1.
int32_t Reciprocal(uint32_t x);

// 1 / sqrt(value), and 1 for values below 1.
Multiplier InverseSqrt(int32_t value);

}  // namespace lissom::ops
