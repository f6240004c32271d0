// The integer arithmetic of quantised element-wise ops, on stored values widened to int32_t.
// A faster kernel that applies the same steps gives the same bits.
#pragma once

#include <cstdint>

#include "ops/common/quantization.h"

namespace lissom::ops {

// Brings a stored value to a scale that it shares with the other operand.
struct Rescale {
  int32_t zero_point;
  int32_t left_shift;
  Multiplier multiplier;
  LISSOM_FIELDS(zero_point, left_shift, multiplier)

  int32_t operator()(int32_t stored) const {
    return multiplier.Apply((stored - zero_point) * (1 << left_shift));
  }
};

// Turns a result into a stored value.
struct Requantize {
  Multiplier multiplier;
  int32_t zero_point;
  Clamp<int32_t> clamp;
  LISSOM_FIELDS(multiplier, zero_point, clamp)

  int32_t operator()(int32_t value) const {
    return clamp(WrappingAdd(multiplier.Apply(value), zero_point));
  }
};

// ADD is output(a(x) + b(y)), and SUB is output(a(x) - b(y)).
struct QuantizedSum {
  Rescale a;
  Rescale b;
  Requantize output;
  LISSOM_FIELDS(a, b, output)
};

// MUL is output((x - a_zero_point) * (y - b_zero_point)).
struct QuantizedProduct {
  int32_t a_zero_point;
  int32_t b_zero_point;
  Requantize output;
  LISSOM_FIELDS(a_zero_point, b_zero_point, output)
};

// Whether a tensor is int8, uint8 or int16 with a scale. Without one it holds plain integers.
bool IsQuantized(const Tensor& tensor);

// AffineOf, which also refuses the zero points that would let int16 arithmetic overflow.
Result<Affine> ElementAffine(const Tensor& tensor);

Result<QuantizedSum> MakeQuantizedSum(const Tensor& a, const Tensor& b, const Tensor& output,
                                      schema::FusedActivation activation);
// For output(square(a(x) - b(y))).
Result<QuantizedSum> MakeQuantizedSquaredDifference(const Tensor& a, const Tensor& b,
                                                    const Tensor& output);
Result<QuantizedProduct> MakeQuantizedProduct(const Tensor& a, const Tensor& b,
                                              const Tensor& output,
                                              schema::FusedActivation activation);

}  // namespace lissom::ops
