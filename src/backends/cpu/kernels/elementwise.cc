// Element-wise functions.

#include <algorithm>

#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/elementwise.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/integers-inl.h"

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

// Computes one vector of floats.
template <class Function, class D>
class FloatStep {
 public:
  using Element = float;
  HWY_INLINE explicit FloatStep(const ElementwiseArgs& args)
      : clamps_(args.clamps),
        min_(hn::Set(D(), args.clamp.min)),
        max_(hn::Set(D(), args.clamp.max)) {}

  HWY_INLINE hn::Vec<D> Load(const float* from, int /*side*/) const { return hn::LoadU(D(), from); }
  HWY_INLINE hn::Vec<D> Repeat(const float* from, int /*side*/) const {
    return hn::Set(D(), *from);
  }
  HWY_INLINE void Store(hn::Vec<D> left, hn::Vec<D> right, float* to) const {
    const auto value = Function::Apply(D(), left, right);
    hn::StoreU(clamps_ ? Clamped(value, min_, max_) : value, D(), to);
  }

 private:
  bool clamps_;
  hn::Vec<D> min_;
  hn::Vec<D> max_;
};

// The same for 8-bit values, as in ops::QuantizedSum and ops::QuantizedProduct.
template <BinaryFunction kFunction, class D>
class ByteStep {
  using V = hn::Vec<D>;

 public:
  using Element = uint8_t;
  HWY_INLINE explicit ByteStep(const ElementwiseArgs& args)
      : params_(*args.quantized),
        readings_{ByteReading::Of(args.byte_type, params_.a.zero_point),
                  ByteReading::Of(args.byte_type, params_.b.zero_point)} {}

  HWY_INLINE V Load(const uint8_t* from, int side) const {
    return LoadBytes(D(), from, readings_[side]);
  }
  HWY_INLINE V Repeat(const uint8_t* from, int side) const {
    return hn::Set(D(), readings_[side](*from));
  }
  HWY_INLINE void Store(V left, V right, uint8_t* to) const {
    const D d;
    if constexpr (kFunction != BinaryFunction::kMultiply) {
      left = Times<D>(params_.a.multiplier, hn::ShiftLeftSame(left, params_.a.left_shift));
      right = Times<D>(params_.b.multiplier, hn::ShiftLeftSame(right, params_.b.left_shift));
    }
    const ops::Requantize& output = params_.output;
    const V value = hn::Add(Times<D>(output.multiplier, Binary<kFunction>::Apply(d, left, right)),
                            hn::Set(d, output.zero_point));
    StoreBytes(Clamped(value, hn::Set(d, output.clamp.min), hn::Set(d, output.clamp.max)), d, to);
  }

 private:
  ops::QuantizedSum params_;
  ByteReading readings_[2];
};

// `length` is at least kStep. Takes a copy, which stores cannot change, to keep it in registers.
template <class Step, int kStep>
HWY_INLINE void Runs(const ElementwiseArgs args) {
  using T = typename Step::Element;
  const Step step(args);
  for (ptrdiff_t run = 0; run < args.runs; ++run) {
    const T* left = static_cast<const T*>(args.left.data) + run * args.left.run_step;
    const T* right = static_cast<const T*>(args.right.data) + run * args.right.run_step;
    T* output = static_cast<T*>(args.output) + run * args.length;
    LISSOM_FOR_VECTORS(at, args.length, kStep) {
      step.Store(args.left.is_scalar ? step.Repeat(left, 0) : step.Load(left + at, 0),
                 args.right.is_scalar ? step.Repeat(right, 1) : step.Load(right + at, 1),
                 output + at);
    }
  }
}

template <class Function>
void Elementwise(const ElementwiseArgs& args) {
  if (args.length >= kLanes) return Runs<FloatStep<Function, Wide>, kLanes>(args);
  if (kGranule < kLanes && args.length >= kGranule) {
    return Runs<FloatStep<Function, Narrow>, kGranule>(args);
  }
  Runs<FloatStep<Function, hn::CappedTag<float, 1>>, 1>(args);
}

// Runs are at least a granule long.
template <BinaryFunction kFunction>
void ByteElementwise(const ElementwiseArgs& args) {
  if (kGranule < kLanes && args.length < kLanes) {
    return Runs<ByteStep<kFunction, hn::RebindToSigned<Narrow>>, kGranule>(args);
  }
  Runs<ByteStep<kFunction, hn::RebindToSigned<Wide>>, kLanes>(args);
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

ElementwiseKernel SelectByte(BinaryFunction function) {
  if (function == BinaryFunction::kAdd) return ByteElementwise<BinaryFunction::kAdd>;
  if (function == BinaryFunction::kSubtract) return ByteElementwise<BinaryFunction::kSubtract>;
  return ByteElementwise<BinaryFunction::kMultiply>;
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
ElementwiseKernel SelectByte(passes::BinaryFunction) { return nullptr; }
ElementwiseKernel SelectUnary(passes::UnaryFunction) { return nullptr; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

ElementwiseKernel SelectBinaryKernel(passes::BinaryFunction function) {
  return LISSOM_SIMD_SELECT(SelectBinary)(function);
}
ElementwiseKernel SelectByteKernel(passes::BinaryFunction function) {
  return LISSOM_SIMD_SELECT(SelectByte)(function);
}
ElementwiseKernel SelectUnaryKernel(passes::UnaryFunction function) {
  return LISSOM_SIMD_SELECT(SelectUnary)(function);
}

}  // namespace lissom::cpu
#endif
