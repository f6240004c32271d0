#include "ops/signal/fft.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace lissom::ops {
namespace {

Fft::Value Sum(Fft::Value a, Fft::Value b) { return {a.real + b.real, a.imag + b.imag}; }
Fft::Value Difference(Fft::Value a, Fft::Value b) { return {a.real - b.real, a.imag - b.imag}; }

Fft::Value Rotate(const Fft::Value& value, const double* twiddle) {
  return {value.real * twiddle[0] - value.imag * twiddle[1],
          value.real * twiddle[1] + value.imag * twiddle[0]};
}

}  // namespace

Result<Fft> Fft::Plan(PrepareContext& context, int32_t longest) {
  LISSOM_ASSIGN(const std::span<double> twiddles, context.AllocateArray<double>(longest));
  for (int32_t i = 0; i + 1 < longest; i += 2) {
    const double angle = -std::numbers::pi * i / longest;
    twiddles[i] = std::cos(angle);
    twiddles[i + 1] = std::sin(angle);
  }
  return Fft{twiddles};
}

void Fft::Transform(Value* values, int32_t length) const {
  for (int32_t i = 1, reversed = 0; i < length; ++i) {
    int32_t bit = length / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed |= bit;
    if (i < reversed) std::swap(values[i], values[reversed]);
  }
  // The first two stages rotate only by 1 and -i.
  const int32_t first_half = length >= 4 ? 4 : 1;
  for (Value* v = values; first_half == 4 && v < values + length; v += 4) {
    const Value a = Sum(v[0], v[1]);
    const Value b = Difference(v[0], v[1]);
    const Value c = Sum(v[2], v[3]);
    const Value d = {v[2].imag - v[3].imag, v[3].real - v[2].real};
    v[0] = Sum(a, c);
    v[1] = Sum(b, d);
    v[2] = Difference(a, c);
    v[3] = Difference(b, d);
  }
  for (int32_t half = first_half; half < length; half *= 2) {
    const size_t step = twiddles.size() / half;
    for (Value* low = values; low < values + length; low += 2 * half) {
      for (int32_t k = 0; k < half; ++k) {
        const Value even = low[k];
        const Value odd = Rotate(low[k + half], &twiddles[k * step]);
        low[k] = Sum(even, odd);
        low[k + half] = Difference(even, odd);
      }
    }
  }
}

// The even and odd samples were transformed together; their symmetry separates them again.
void Fft::TransformPairs(Value* bins, int32_t pairs) const {
  Transform(bins, pairs);
  bins[pairs] = bins[0];
  const size_t step = twiddles.size() / pairs;
  for (int32_t k = 0; k <= pairs / 2; ++k) {
    const Value a = bins[k];
    const Value b = bins[pairs - k];
    const Value even = {(a.real + b.real) / 2, (a.imag - b.imag) / 2};
    const Value odd = Rotate({(a.imag + b.imag) / 2, (b.real - a.real) / 2}, &twiddles[k * step]);
    bins[pairs - k] = {even.real - odd.real, odd.imag - even.imag};
    bins[k] = Sum(even, odd);
  }
}

}  // namespace lissom::ops
