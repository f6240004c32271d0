// SignalRfft on int16 samples: each run along the last axis is padded with zeros to `fft_length`,
// and becomes fft_length / 2 + 1 (real, imaginary) pairs, divided by fft_length.
//
// Models are trained on these exact bits, so every rounding is where TFLite Micro has one: radix-4
// passes after at most one of radix 2, each dividing its inputs by its radix first.

#include <bit>
#include <cmath>
#include <numbers>

#include "ops/common/define.h"
#include "ops/common/flex_options.h"

namespace lissom::ops {
namespace {

// Q0.15, and sums wrap.
struct Phasor {
  int16_t real;
  int16_t imag;
  LISSOM_FIELDS(real, imag)

  static Phasor Of(int32_t x, int32_t y) {
    return {static_cast<int16_t>(x), static_cast<int16_t>(y)};
  }
  Phasor operator+(Phasor b) const { return Of(real + b.real, imag + b.imag); }
  Phasor operator-(Phasor b) const { return Of(real - b.real, imag - b.imag); }
  // `b` has a magnitude of at most 1.
  Phasor operator*(Phasor b) const {
    return Of((real * b.real - imag * b.imag + (1 << 14)) >> 15,
              (real * b.imag + imag * b.real + (1 << 14)) >> 15);
  }
  Phasor Over(int32_t divisor) const { return *this * Of(INT16_MAX / divisor, 0); }
  Phasor Conjugate() const { return Of(real, -imag); }
  Phasor TimesI() const { return Of(-imag, real); }
};

// `circle[k]` is exp(-2 pi i k / length). `pair(n)` is samples 2n and 2n + 1.
template <typename Pairs>
void TransformPairs(const Phasor* circle, int32_t count, Pairs pair, Phasor* bins) {
  const int bits = std::countr_zero(static_cast<uint32_t>(count));
  for (int32_t index = 0; index < count; ++index) {
    int32_t place = 0;
    for (int bit = 0; bit < bits; bit += 2) {
      place = place << std::min(2, bits - bit) | (index >> bit & 3);
    }
    bins[place] = pair(index);
  }
  for (int32_t first = 0; bits % 2 != 0 && first < count; first += 2) {
    const Phasor even = bins[first].Over(2);
    const Phasor odd = bins[first + 1].Over(2) * circle[0];
    bins[first] = even + odd;
    bins[first + 1] = even - odd;
  }
  for (int32_t part = 1 + bits % 2; part < count; part *= 4) {
    const int32_t step = count / (2 * part);
    for (int32_t index = 0; index < count / 4; ++index) {
      const int32_t k = index & (part - 1);
      Phasor* const at = bins + 4 * (index - k) + k;
      const auto term = [&](int32_t n) { return at[n * part].Over(4) * circle[n * k * step]; };
      const Phasor a = at[0].Over(4);
      const Phasor b = term(1);
      const Phasor c = term(2);
      const Phasor d = term(3);
      at[0] = (a + c) + (b + d);
      at[part] = (a - c) - (b - d).TimesI();
      at[2 * part] = (a + c) - (b + d);
      at[3 * part] = (a - c) + (b - d).TimesI();
    }
  }
}

// Turns the transform of `count` pairs into the count + 1 bins of the real signal.
void SeparatePairs(const Phasor* circle, int32_t count, Phasor* bins) {
  const Phasor mean = bins[0].Over(2);
  bins[0] = Phasor::Of(mean.real + mean.imag, 0);
  bins[count] = Phasor::Of(mean.real - mean.imag, 0);
  for (int32_t k = 1; k <= count / 2; ++k) {
    const Phasor low = bins[k].Over(2);
    const Phasor high = bins[count - k].Conjugate().Over(2);
    const Phasor even = low + high;
    const Phasor odd = (low - high) * circle[k + count / 2];
    bins[k] = Phasor::Of((even.real + odd.real) >> 1, (even.imag + odd.imag) >> 1);
    bins[count - k] = Phasor::Of((even.real - odd.real) >> 1, (odd.imag - even.imag) >> 1);
  }
}

struct SignalRfft {
  static constexpr TypeSet kTypes = {DataType::kInt16};
  static constexpr int32_t kMaxLength = 1 << 16;

  struct Params {
    std::span<const Phasor> circle;  // The first three quarters.
    LISSOM_FIELDS(circle)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    LISSOM_ASSIGN(const FlexOptions options, FlexOptions::Parse(context.def().custom_options()));
    const int32_t length = options.Int("fft_length");
    if (length < 4 || length > kMaxLength || !std::has_single_bit(static_cast<uint32_t>(length))) {
      return Unsupported("length {} is not a power of two from 4 to {}", length, kMaxLength);
    }
    Shape shape = context.input(0).shape;
    LISSOM_ENSURE(shape.rank() > 0 && shape.back() <= length, "input {} does not fit length {}",
                  shape, length);
    LISSOM_ASSIGN(const auto circle, context.AllocateArray<Phasor>(length / 4 * 3));
    const auto fixed = [](double x) {
      return static_cast<int32_t>(std::floor(x * INT16_MAX + 0.5));
    };
    for (int32_t k = 0; k < std::ssize(circle); ++k) {
      const double angle = -2 * std::numbers::pi * k / length;
      circle[k] = Phasor::Of(fixed(std::cos(angle)), fixed(std::sin(angle)));
    }
    params.circle = circle;
    shape.Set(shape.rank() - 1, length + 2);
    return context.SetOutput(0, DataType::kInt16, shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    Tensor& output = context.output(0);
    const int32_t samples = context.input(0).shape.back();
    const int32_t count = output.shape.back() / 2 - 1;
    for (int32_t run = 0; run < output.elements() / output.shape.back(); ++run) {
      const auto sample = [&](int32_t n) -> int16_t {
        return n < samples ? context.input(0).as<int16_t>()[run * samples + n] : int16_t{0};
      };
      const auto pair = [&](int32_t n) { return Phasor{sample(2 * n), sample(2 * n + 1)}; };
      Phasor* bins = output.as<Phasor>() + run * (count + 1);
      TransformPairs(params.circle.data(), count, pair, bins);
      SeparatePairs(params.circle.data(), count, bins);
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_CUSTOM_OP(kSignalRfft, SignalRfft, "SignalRfft");

}  // namespace lissom::ops
