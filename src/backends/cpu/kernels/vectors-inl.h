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

// Loops over the starts of vectors that cover [0, count), which must hold at least one. The last
// overlaps the one before rather than overrun.
#undef LISSOM_FOR_VECTORS
#define LISSOM_FOR_VECTORS(at, count, lanes)                                      \
  for (ptrdiff_t at = 0, at##_next = 0, at##_end = (count); at##_next < at##_end; \
       at##_next += (lanes), at = std::min<ptrdiff_t>(at##_next, at##_end - (lanes)))

// Keeps a value in a register, where the compiler would load it again for each use.
template <class V>
HWY_INLINE V InRegister(V value) {
#if defined(__x86_64__)
  asm("" : "+v"(value.raw));
#endif
  return value;
}

// Adds to each lane of `sum` the products of the lane's two int16 values in `a` and `b`.
// Every lane of `a` is the same.
template <class V>
HWY_INLINE V AddPairProducts(V sum, V a, V b) {
#if defined(__aarch64__)
  // The compiler separates the pairs once for all pixels.
  const int16x8_t inputs = vreinterpretq_s16_s32(a.raw);
  const int16x8_t weights = vshrn_high_n_s32(vmovn_s32(b.raw), b.raw, 16);
  return Ints(vmlal_high_laneq_s16(vmlal_laneq_s16(sum.raw, vget_low_s16(weights), inputs, 0),
                                   weights, inputs, 1));
#else
  const hn::DFromV<V> d32;
  const hn::Repartition<int16_t, decltype(d32)> d16;
  V other = hn::Zero(d32);
  const V some = hn::ReorderWidenMulAccumulate(d32, hn::BitCast(d16, a), hn::BitCast(d16, b),
                                               hn::Zero(d32), other);
  return InRegister(hn::Add(sum, hn::RearrangeToOddPlusEven(some, other)));
#endif
}

// The same for four bytes. Needs VectorInfo::has_byte_dot, which is checked at run time.
#if defined(__x86_64__) && HWY_TARGET == HWY_AVX3
constexpr bool kCanByteDot = true;
HWY_INLINE Ints AddQuadProducts(Ints sum, Ints inputs, Ints weights) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(inputs.raw), "v"(weights.raw));
  return sum;
}
// AddPairProducts in one instruction, which comes with that one.
template <class V>
HWY_INLINE V AddPairDots(V sum, V inputs, V weights) {
  asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(inputs.raw), "v"(weights.raw));
  return sum;
}
#elif defined(__aarch64__)
constexpr bool kCanByteDot = true;
HWY_INLINE Ints AddQuadProducts(Ints sum, Ints inputs, Ints weights) {
  asm(".arch armv8.2-a+crypto+dotprod+fp16\n sdot %0.4s, %1.16b, %2.16b"
      : "+w"(sum.raw)
      : "w"(inputs.raw), "w"(weights.raw));
  return sum;
}
#else
constexpr bool kCanByteDot = false;
Ints AddQuadProducts(Ints sum, Ints inputs, Ints weights);
#endif

// VectorInfo::fast_product's own steps: narrowing a vector of floats, adding the products of two
// words, and widening the sums.
#if defined(__aarch64__)
constexpr Product kFastProduct = Product::kHalfPairs;
HWY_INLINE void StoreNarrowed(hn::Vec<Wide> values, void* to) {
  vst1_u16(static_cast<uint16_t*>(to), vreinterpret_u16_f16(vcvt_f16_f32(values.raw)));
}
HWY_INLINE Ints AddHalfProducts(Ints sums, Ints a, Ints b) {
  asm(".arch armv8.2-a+crypto+dotprod+fp16\n fmla %0.8h, %1.8h, %2.8h"
      : "+w"(sums.raw)
      : "w"(a.raw), "w"(b.raw));
  return sums;
}
HWY_INLINE hn::Vec<Wide> AddHalfPairs(Ints sums) {
  const float16x8_t halves = vreinterpretq_f16_s32(sums.raw);
  return hn::Vec<Wide>(vpaddq_f32(vcvt_f32_f16(vget_low_f16(halves)), vcvt_high_f32_f16(halves)));
}
#else
constexpr Product kFastProduct = Product::kInt16Pairs;
HWY_INLINE void StoreNarrowed(hn::Vec<Wide> values, void* to) {
  const hn::Rebind<int16_t, Wide> d16;
#if defined(__x86_64__) && HWY_TARGET == HWY_AVX3
  const hn::Vec<decltype(d16)> narrowed{
      _mm512_maskz_cvtepi32_epi16(0xFFFF, _mm512_maskz_cvtps_epi32(0xFFFF, values.raw))};
#elif defined(__x86_64__) && HWY_TARGET == HWY_AVX2
  const __m256i ints = _mm256_cvtps_epi32(values.raw);
  const hn::Vec<decltype(d16)> narrowed{
      _mm_packs_epi32(_mm256_castsi256_si128(ints), _mm256_extracti128_si256(ints, 1))};
#else
  const auto narrowed = hn::DemoteTo(d16, hn::NearestInt(values));
#endif
  hn::StoreU(narrowed, d16, static_cast<int16_t*>(to));
}
template <class V>
V AddHalfProducts(V sums, V a, V b);
template <class V>
hn::Vec<Wide> AddHalfPairs(V sums);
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
