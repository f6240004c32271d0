// What the kernels know about each target, and the few instructions that Highway 1.0.3 lacks.

#if defined(LISSOM_CPU_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LISSOM_CPU_VECTORS_INL_H
#undef LISSOM_CPU_VECTORS_INL_H
#else
#define LISSOM_CPU_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include "backends/cpu/kernels/kernels.h"

// Without real vectors the backend declines every node, and its Select functions are not called.
#undef LISSOM_HAS_VECTORS
#define LISSOM_HAS_VECTORS (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)

// For loops over registers, which must disappear.
#undef LISSOM_UNROLL
#define LISSOM_UNROLL _Pragma("GCC unroll 32")

#if LISSOM_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::ScalableTag<float>;
// Half of an AVX-512 vector, which fits channel counts such as 24 and 40 without waste.
using Narrow = hn::CappedTag<float, 8>;
template <class D>
constexpr int kLanesOf = static_cast<int>(hn::MaxLanes(D()));
constexpr int kLanes = kLanesOf<Wide>;
constexpr int kGranule = kLanesOf<Narrow>;

#if defined(__aarch64__)
constexpr int kRegisters = 32;
#else
constexpr int kRegisters = kLanes == 16 ? 32 : 16;
#endif

using Ints = hn::Vec<hn::ScalableTag<int32_t>>;

// On x86 a NaN passes through, as in the portable ops.
template <class V>
HWY_INLINE V Clamped(V value, V min, V max) {
  return hn::Min(max, hn::Max(min, value));
}

template <class D, class V = hn::Vec<D>>
HWY_INLINE V Prelu(D d, V value, V slope) {
  return hn::IfThenElse(hn::Lt(value, hn::Zero(d)), hn::Mul(value, slope), value);
}

// Keeps a value in a register, where the compiler would load it again for each use.
template <class V>
HWY_INLINE V InRegister(V value) {
#if defined(__x86_64__)
  asm("" : "+v"(value.raw));
#endif
  return value;
}

// Adds to each lane of `sum` the products of the lane's two int16 values in `a` and `b`.
HWY_INLINE Ints AddPairProducts(Ints sum, Ints a, Ints b) {
  const hn::ScalableTag<int16_t> d16;
  const hn::ScalableTag<int32_t> d32;
  Ints other = hn::Zero(d32);
#if defined(__x86_64__)
  return InRegister(
      hn::ReorderWidenMulAccumulate(d32, hn::BitCast(d16, a), hn::BitCast(d16, b), sum, other));
#else
  const Ints some = hn::ReorderWidenMulAccumulate(d32, hn::BitCast(d16, a), hn::BitCast(d16, b),
                                                  hn::Zero(d32), other);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(some, other));
#endif
}

// The same for four bytes. Needs VectorInfo::has_byte_dot, which is checked at run time.
#if defined(__x86_64__) && HWY_TARGET == HWY_AVX3
constexpr bool kCanByteDot = true;
HWY_INLINE Ints AddQuadProducts(Ints sum, Ints inputs, Ints weights) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(inputs.raw), "v"(weights.raw));
  return sum;
}
#elif defined(__aarch64__)
constexpr bool kCanByteDot = true;
HWY_INLINE Ints AddQuadProducts(Ints sum, Ints inputs, Ints weights) {
  asm(".arch armv8.2-a+crypto+dotprod\n sdot %0.4s, %1.16b, %2.16b"
      : "+w"(sum.raw)
      : "w"(inputs.raw), "w"(weights.raw));
  return sum;
}
#else
constexpr bool kCanByteDot = false;
Ints AddQuadProducts(Ints sum, Ints inputs, Ints weights);
#endif

#if defined(__x86_64__)
constexpr bool kLoadsHalf = kLanes >= 8;
#elif defined(__aarch64__)
constexpr bool kLoadsHalf = true;
#else
constexpr bool kLoadsHalf = false;
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // LISSOM_HAS_VECTORS

#endif  // LISSOM_CPU_VECTORS_INL_H
