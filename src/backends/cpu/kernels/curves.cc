// Float functions beyond those that layers use.

#include <cmath>
#include <limits>
#include <numbers>

#include "backends/cpu/kernels/node_kernels.h"
#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/curves.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

// After the line above, which includes highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

using Floats = hn::Vec<Wide>;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

HWY_INLINE Floats Splat(float value) { return hn::Set(Wide(), value); }

// Highway's functions cover only their finite ranges.
HWY_INLINE Floats Exp(Floats x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(Wide(), Clamped(x, Splat(-200), Splat(100))));
}

HWY_INLINE Floats Log(Floats x) {
  const Floats outside = hn::IfThenElse(hn::Eq(x, Splat(0)), Splat(-kInfinity), hn::Sqrt(x));
  const auto is_inside = hn::And(hn::Gt(x, Splat(0)), hn::Lt(x, Splat(kInfinity)));
  return hn::IfThenElse(is_inside, hn::Log(Wide(), x), outside);
}

HWY_INLINE Floats Abs(Floats x) { return hn::Abs(x); }

HWY_INLINE Floats Elu(Floats x) {
  return hn::IfThenElse(hn::Lt(x, Splat(0)), hn::Expm1(Wide(), Clamped(x, Splat(-80), Splat(0))),
                        x);
}

HWY_INLINE Floats TanhGelu(Floats x) {
  // 1 + tanh(u) = 2 / (1 + exp(-2 u)).
  constexpr auto kSlope = static_cast<float>(-2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  const Floats cubic = hn::Mul(x, hn::MulAdd(hn::Mul(x, x), Splat(0.044715F), Splat(1)));
  return hn::Div(x, hn::Add(Splat(1), Exp(hn::Mul(cubic, Splat(kSlope)))));
}

HWY_INLINE Floats Gelu(Floats x) {
  // The Chebyshev fit erfc(z) = t exp(P(t) - z^2), t = 1 / (1 + z / 2), is within 1.2e-7 of it.
  constexpr float kTerms[] = {0.17087277F,  -0.82215223F, 1.48851587F, -1.13520398F, 0.27886807F,
                              -0.18628806F, 0.09678418F,  0.37409196F, 1.00002368F,  -1.26551223F};
  const Floats z = hn::Mul(hn::Abs(x), Splat(std::numbers::sqrt2_v<float> / 2));
  const Floats t = hn::Div(Splat(1), hn::MulAdd(z, Splat(0.5F), Splat(1)));
  Floats exponent = Splat(0);
  LISSOM_UNROLL for (const float term : kTerms) exponent = hn::MulAdd(exponent, t, Splat(term));
  const Floats tail = hn::Mul(hn::Mul(t, Splat(0.5F)), Exp(hn::NegMulAdd(z, z, exponent)));
  return hn::Mul(x, hn::IfThenElse(hn::Lt(x, Splat(0)), tail, hn::Sub(Splat(1), tail)));
}

template <Floats (*kFunction)(Floats)>
void Map(const float* from, float* to, ptrdiff_t count) {
  LISSOM_FOR_VECTORS(at, count, kLanes) {
    hn::StoreU(kFunction(hn::LoadU(Wide(), from + at)), Wide(), to + at);
  }
}

// The squares of floats cannot overflow a double.
void ComplexAbs(const float* from, float* to, ptrdiff_t count) {
  const hn::ScalableTag<double> doubles;
  const hn::Rebind<float, decltype(doubles)> half;
  constexpr ptrdiff_t kStep = kLanes / 2;
  LISSOM_FOR_VECTORS(at, count, kStep) {
    auto low = hn::PromoteTo(doubles, hn::LoadU(half, from + 2 * at));
    auto high = hn::PromoteTo(doubles, hn::LoadU(half, from + 2 * at + kStep));
    low = hn::Mul(low, low);
    high = hn::Mul(high, high);
    const auto squares =
        hn::Add(hn::ConcatEven(doubles, high, low), hn::ConcatOdd(doubles, high, low));
    hn::StoreU(hn::DemoteTo(half, hn::Sqrt(squares)), half, to + at);
  }
}

void L2Normalization(const float* from, float* to, ptrdiff_t count) {
  constexpr float kSmallestNorm = 1e-6F;
  const Wide d;
  Floats squares = Splat(0);
  for (ptrdiff_t at = 0; at < count; at += kLanes) {
    const ptrdiff_t start = std::min(at, count - kLanes);
    const Floats x = hn::IfThenZeroElse(hn::FirstN(d, static_cast<size_t>(at - start)),
                                        hn::LoadU(d, from + start));
    squares = hn::MulAdd(x, x, squares);
  }
  const Floats norm =
      Splat(std::max(std::sqrt(hn::GetLane(hn::SumOfLanes(d, squares))), kSmallestNorm));
  LISSOM_FOR_VECTORS(at, count, kLanes)
  hn::StoreU(hn::Div(hn::LoadU(d, from + at), norm), d, to + at);
}

}  // namespace

CurveKernel SelectCurve(Curve curve) {  // In the order of the enumeration.
  constexpr CurveKernel kKernels[] = {Map<Abs>,  ComplexAbs,      Map<Elu>, Map<Exp>,
                                      Map<Gelu>, L2Normalization, Map<Log>, Map<TanhGelu>};
  return kKernels[static_cast<int>(curve)];
}
#else
CurveKernel SelectCurve(Curve) { return nullptr; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

CurveKernel SelectCurveKernel(Curve curve) { return LISSOM_SIMD_SELECT(SelectCurve)(curve); }

}  // namespace lissom::cpu
#endif
