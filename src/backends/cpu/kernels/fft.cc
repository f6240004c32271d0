// Real Fourier transforms of several frames at once.

#include "backends/cpu/kernels/node_kernels.h"
#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/fft.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

using Doubles = hn::ScalableTag<double>;
using HalfFloats = hn::Rebind<float, Doubles>;
constexpr ptrdiff_t kFrames = kLanesOf<Doubles>;
constexpr ptrdiff_t kValue = 2 * kFrames;  // Doubles from one complex value to the next.

// One complex value of each frame.
struct Values {
  hn::Vec<Doubles> real;
  hn::Vec<Doubles> imag;
};

HWY_INLINE Values Load(const double* from) {
  return {hn::LoadU(Doubles(), from), hn::LoadU(Doubles(), from + kFrames)};
}
HWY_INLINE Values Load(const float* from) {
  return {hn::PromoteTo(Doubles(), hn::LoadU(HalfFloats(), from)),
          hn::PromoteTo(Doubles(), hn::LoadU(HalfFloats(), from + kLanes))};
}
HWY_INLINE void Store(const Values& values, double* to) {
  hn::StoreU(values.real, Doubles(), to);
  hn::StoreU(values.imag, Doubles(), to + kFrames);
}
HWY_INLINE void StoreHalved(const Values& values, float* to) {
  const auto half = hn::Set(Doubles(), 0.5);
  hn::StoreU(hn::DemoteTo(HalfFloats(), hn::Mul(values.real, half)), HalfFloats(), to);
  hn::StoreU(hn::DemoteTo(HalfFloats(), hn::Mul(values.imag, half)), HalfFloats(), to + kLanes);
}

HWY_INLINE Values Sum(const Values& a, const Values& b) {
  return {hn::Add(a.real, b.real), hn::Add(a.imag, b.imag)};
}
HWY_INLINE Values Difference(const Values& a, const Values& b) {
  return {hn::Sub(a.real, b.real), hn::Sub(a.imag, b.imag)};
}
HWY_INLINE Values Rotate(const Values& value, const double* twiddle) {
  const auto cosine = hn::Set(Doubles(), twiddle[0]);
  const auto sine = hn::Set(Doubles(), twiddle[1]);
  return {hn::NegMulAdd(value.imag, sine, hn::Mul(value.real, cosine)),
          hn::MulAdd(value.real, sine, hn::Mul(value.imag, cosine))};
}

// Two stages of decimation in frequency, on each run of `length` values.
template <typename T>
HWY_INLINE void TwoStages(const FftArgs& args, const T* from, ptrdiff_t from_step,
                          ptrdiff_t length) {
  const ptrdiff_t quarter = length / 4;
  const ptrdiff_t turn = 4 * (args.pairs / length);
  for (ptrdiff_t run = 0; run < args.pairs; run += length) {
    for (ptrdiff_t k = 0; k < quarter; ++k) {
      const T* first = from + (run + k) * from_step;
      const ptrdiff_t step = quarter * from_step;
      const Values x[] = {Load(first), Load(first + step), Load(first + 2 * step),
                          Load(first + 3 * step)};
      const Values even = Sum(x[0], x[2]);
      const Values odd = Sum(x[1], x[3]);
      const Values across = Difference(x[0], x[2]);
      const Values turned = {hn::Sub(x[1].imag, x[3].imag), hn::Sub(x[3].real, x[1].real)};
      double* to = args.scratch + (run + k) * kValue;
      Store(Sum(even, odd), to);
      Store(Rotate(Difference(even, odd), args.twiddles + 2 * k * turn), to + quarter * kValue);
      Store(Rotate(Sum(across, turned), args.twiddles + k * turn), to + 2 * quarter * kValue);
      Store(Rotate(Difference(across, turned), args.twiddles + 3 * k * turn),
            to + 3 * quarter * kValue);
    }
  }
}

// Even and odd samples are transformed together as complex values; symmetry separates them again.
void Fft(const FftArgs& args) {
  constexpr ptrdiff_t kColumnValue = 2 * kLanes;
  const ptrdiff_t pairs = args.pairs;
  for (float* columns = args.columns; columns < args.columns + args.frames; columns += kFrames) {
    TwoStages(args, columns, kColumnValue, pairs);
    ptrdiff_t length = pairs / 4;
    for (; length >= 4; length /= 4) TwoStages(args, args.scratch, kValue, length);
    for (ptrdiff_t at = 0; length == 2 && at < pairs * kValue; at += 2 * kValue) {
      const Values a = Load(args.scratch + at);
      const Values b = Load(args.scratch + at + kValue);
      Store(Sum(a, b), args.scratch + at);
      Store(Difference(a, b), args.scratch + at + kValue);
    }
    for (ptrdiff_t k = 0; k <= pairs / 2; ++k) {
      const Values a = Load(args.scratch + args.places[k] * kValue);
      const Values b = Load(args.scratch + args.places[(pairs - k) & (pairs - 1)] * kValue);
      const Values even = {hn::Add(a.real, b.real), hn::Sub(a.imag, b.imag)};
      const Values odd =
          Rotate({hn::Add(a.imag, b.imag), hn::Sub(b.real, a.real)}, args.twiddles + 2 * k);
      StoreHalved({hn::Sub(even.real, odd.real), hn::Sub(odd.imag, even.imag)},
                  columns + (pairs - k) * kColumnValue);
      StoreHalved(Sum(even, odd), columns + k * kColumnValue);
    }
  }
}

}  // namespace

FftKernel SelectFft() { return Fft; }
#else
FftKernel SelectFft() { return nullptr; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

FftKernel SelectFftKernel() { return LISSOM_SIMD_SELECT(SelectFft)(); }

}  // namespace lissom::cpu
#endif
