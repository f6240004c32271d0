// Element-wise float functions.

#include <algorithm>

#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/elementwise.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

// After the line above, which includes highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

using passes::BinaryFunction;
using passes::UnaryFunction;

template <BinaryFunction kFunction>
struct Binary {
  template <class D, class V>
  static HWY_INLINE V Apply(D d, V a, V b) {
    if constexpr (kFunction == BinaryFunction::kAdd) return hn::Add(a, b);
    if constexpr (kFunction == BinaryFunction::kSubtract) return hn::Sub(a, b);
    if constexpr (kFunction == BinaryFunction::kMultiply) return hn::Mul(a, b);
    if constexpr (kFunction == BinaryFunction::kDivide) return hn::Div(a, b);
    if constexpr (kFunction == BinaryFunction::kMinimum) return hn::Min(a, b);
    if constexpr (kFunction == BinaryFunction::kMaximum) return hn::Max(a, b);
    if constexpr (kFunction == BinaryFunction::kPrelu) return Prelu(d, a, b);
    if constexpr (kFunction == BinaryFunction::kSquaredDifference) {
      return hn::Mul(hn::Sub(a, b), hn::Sub(a, b));
    }
  }
};

template <UnaryFunction kFunction>
struct Unary {
  template <class D, class V>
  static HWY_INLINE V Apply(D d, V x, V) {
    const V one = hn::Set(d, 1.0F);
    if constexpr (kFunction == UnaryFunction::kIdentity) return x;
    if constexpr (kFunction == UnaryFunction::kNegate) return hn::Neg(x);
    if constexpr (kFunction == UnaryFunction::kSquare) return hn::Mul(x, x);
    if constexpr (kFunction == UnaryFunction::kSqrt) return hn::Sqrt(x);
    if constexpr (kFunction == UnaryFunction::kRsqrt) return hn::Div(one, hn::Sqrt(x));
    if constexpr (kFunction == UnaryFunction::kHardSwish) {
      const V gate = hn::MulAdd(x, hn::Set(d, 1.0F / 6), hn::Set(d, 0.5F));
      return hn::Mul(x, Clamped(gate, hn::Zero(d), one));
    }
    if constexpr (kFunction == UnaryFunction::kLogistic) {
      // exp(-|x|) cannot overflow.
      const V small = hn::Exp(d, hn::Max(hn::Neg(hn::Abs(x)), hn::Set(d, -200.0F)));
      const V value =
          hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(d)), small, one), hn::Add(one, small));
      return hn::IfThenElse(hn::IsNaN(x), x, value);
    }
    if constexpr (kFunction == UnaryFunction::kTanh) {
      return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(d, x));
    }
  }
};

// `length` is at least one vector. The last vector overlaps the one before rather than overrun.
template <class Function, class D>
HWY_INLINE void Runs(const ElementwiseArgs& args) {
  const D d;
  constexpr ptrdiff_t kStep = kLanesOf<D>;
  const ElementwiseArgs own = args;  // Stores cannot change a copy, so it stays in registers.
  const auto min = hn::Set(d, own.clamp.min);
  const auto max = hn::Set(d, own.clamp.max);
  for (ptrdiff_t run = 0; run < own.runs; ++run) {
    const float* left = own.left.data + run * own.left.run_step;
    const float* right = own.right.data + run * own.right.run_step;
    float* output = own.output + run * own.length;
    for (ptrdiff_t next = 0; next < own.length; next += kStep) {
      const ptrdiff_t at = std::min(next, own.length - kStep);
      const auto value =
          Function::Apply(d, own.left.is_scalar ? hn::Set(d, *left) : hn::LoadU(d, left + at),
                          own.right.is_scalar ? hn::Set(d, *right) : hn::LoadU(d, right + at));
      hn::StoreU(own.clamps ? Clamped(value, min, max) : value, d, output + at);
    }
  }
}

template <class Function>
void Elementwise(const ElementwiseArgs& args) {
  if (args.length >= kLanes) return Runs<Function, Wide>(args);
  if (kGranule < kLanes && args.length >= kGranule) return Runs<Function, Narrow>(args);
  Runs<Function, hn::CappedTag<float, 1>>(args);
}

}  // namespace

ElementwiseKernel SelectBinary(BinaryFunction function) {
  switch (function) {
#define LISSOM_CASE(name)    \
  case BinaryFunction::name: \
    return Elementwise<Binary<BinaryFunction::name>>
    LISSOM_CASE(kAdd);
    LISSOM_CASE(kSubtract);
    LISSOM_CASE(kMultiply);
    LISSOM_CASE(kDivide);
    LISSOM_CASE(kMinimum);
    LISSOM_CASE(kMaximum);
    LISSOM_CASE(kSquaredDifference);
    LISSOM_CASE(kPrelu);
#undef LISSOM_CASE
  }
  return nullptr;
}

ElementwiseKernel SelectUnary(UnaryFunction function) {
  switch (function) {
#define LISSOM_CASE(name)   \
  case UnaryFunction::name: \
    return Elementwise<Unary<UnaryFunction::name>>
    LISSOM_CASE(kIdentity);
    LISSOM_CASE(kHardSwish);
    LISSOM_CASE(kLogistic);
    LISSOM_CASE(kTanh);
    LISSOM_CASE(kNegate);
    LISSOM_CASE(kSquare);
    LISSOM_CASE(kSqrt);
    LISSOM_CASE(kRsqrt);
#undef LISSOM_CASE
    case UnaryFunction::kLeakyRelu:
      return SelectBinary(BinaryFunction::kPrelu);
  }
  return nullptr;
}
#else
ElementwiseKernel SelectBinary(passes::BinaryFunction) { return nullptr; }
ElementwiseKernel SelectUnary(passes::UnaryFunction) { return nullptr; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

ElementwiseKernel SelectBinaryKernel(passes::BinaryFunction function) {
  return LISSOM_SIMD_SELECT(SelectBinary)(function);
}
ElementwiseKernel SelectUnaryKernel(passes::UnaryFunction function) {
  return LISSOM_SIMD_SELECT(SelectUnary)(function);
}

}  // namespace lissom::cpu
#endif
