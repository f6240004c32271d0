// Fast Fourier transforms whose lengths are powers of two.
#pragma once

#include <cstdint>
#include <span>

#include "lissom/ops/op.h"

namespace lissom::ops {

// Works in double precision, so that quiet bins beside loud ones keep float accuracy.
struct Fft {
  using Value = Complex<double>;

  // Cosine and sine of -2 pi k / longest, for k below longest / 2.
  std::span<const double> twiddles;
  LISSOM_FIELDS(twiddles)

  // Serves every power of two up to `longest`, which must be one.
  static Result<Fft> Plan(PrepareContext& context, int32_t longest);

  // In place.
  void Transform(Value* values, int32_t length) const;

  // The first length / 2 + 1 bins of a real signal, whose nth sample is `sample(n)`.
  template <typename Function>
  void TransformReal(int32_t length, Function sample, Value* bins) const {
    if (length == 1) bins[0] = {sample(0), 0};
    if (length == 1) return;
    for (int32_t i = 0; i < length / 2; ++i) bins[i] = {sample(2 * i), sample(2 * i + 1)};
    TransformPairs(bins, length / 2);
  }

  // The rest of TransformReal, for `pairs` pairs of samples stored as complex values.
  void TransformPairs(Value* bins, int32_t pairs) const;
};

}  // namespace lissom::ops
