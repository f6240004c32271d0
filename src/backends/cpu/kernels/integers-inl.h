// Vectors of quantised values.

#if defined(LISSOM_CPU_INTEGERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LISSOM_CPU_INTEGERS_INL_H
#undef LISSOM_CPU_INTEGERS_INL_H
#else
#define LISSOM_CPU_INTEGERS_INL_H
#endif

#include "backends/cpu/kernels/vectors-inl.h"

#if LISSOM_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {

template <class D>
HWY_INLINE hn::Vec<D> LoadBytes(D d, const uint8_t* from, ByteReading reading) {
  const hn::Rebind<uint8_t, D> bytes;
  return hn::Sub(hn::PromoteTo(d, hn::Xor(hn::LoadU(bytes, from), hn::Set(bytes, reading.flip))),
                 hn::Set(d, static_cast<hn::TFromD<D>>(reading.offset)));
}

// For values that fit, which spares x86 the steps that Highway adds to saturate.
template <class D>
HWY_INLINE hn::Vec<hn::RebindToSigned<D>> Truncated(D, hn::Vec<D> values) {
#if defined(__x86_64__) && HWY_TARGET != HWY_SSE4
  hn::Vec<hn::RebindToSigned<D>> ints;
  asm("vcvttps2dq %1, %0" : "=v"(ints.raw) : "v"(values.raw));
  return ints;
#else
  return hn::ConvertTo(hn::RebindToSigned<D>(), values);
#endif
}

// Stores the low byte of each 32-bit lane.
template <class D>
HWY_INLINE void StoreBytes(hn::Vec<D> values, D, uint8_t* to) {
  const hn::Rebind<uint8_t, D> bytes;
#if defined(__x86_64__) && HWY_TARGET == HWY_AVX3
  if constexpr (kLanesOf<D> >= 8) {
    hn::Vec<decltype(bytes)> narrowed;
    asm("vpmovdb %1, %0" : "=v"(narrowed.raw) : "v"(values.raw));
    return hn::StoreU(narrowed, bytes, to);
  }
#endif
  hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(hn::RebindToUnsigned<D>(), values)), bytes, to);
}

// ops::Multiplier::Apply for each lane, after its left shift. Significands are not negative.
template <class D>
class LaneMultipliers {
  using V = hn::Vec<D>;
  using Unsigned = hn::RebindToUnsigned<D>;
  using Longs = hn::RepartitionToWide<D>;

 public:
  HWY_INLINE LaneMultipliers(V significands, V right_shifts)
      : even_(significands),
        odd_(OddLanesDown(significands)),
        shifts_(hn::BitCast(Unsigned(), right_shifts)),
        halves_(hn::ShiftRight<1>(hn::Shl(hn::Set(Unsigned(), 1U), shifts_))) {}

  HWY_INLINE V Apply(V value) const {
    const D d;
#if defined(__aarch64__)
    // Taking 1 from a negative value makes the rounding shift send its ties away from zero.
    const int32x4_t shifts = vnegq_s32(hn::BitCast(d, shifts_).raw);
    const int32x4_t doubled = vqrdmulhq_s32(value.raw, even_.raw);
    return V(vrshlq_s32(vsraq_n_s32(doubled, vandq_s32(doubled, shifts), 31), shifts));
#else
    const auto half = hn::Set(Longs(), int64_t{1} << 30);
    const hn::RebindToUnsigned<Longs> bits;
    const auto even = hn::BitCast(bits, hn::Add(hn::MulEven(value, even_), half));
    const auto odd = hn::BitCast(bits, hn::Add(hn::MulEven(OddLanesDown(value), odd_), half));
    const V high =
        hn::OddEven(hn::BitCast(d, hn::Add(odd, odd)), hn::BitCast(d, hn::ShiftRight<31>(even)));
    // Rounding the magnitude sends ties away from zero, and cannot overflow.
    const V magnitude =
        hn::BitCast(d, hn::Shr(hn::Add(hn::BitCast(Unsigned(), hn::Abs(high)), halves_), shifts_));
    return hn::IfThenElse(hn::Lt(high, hn::Zero(d)), hn::Neg(magnitude), magnitude);
#endif
  }

 private:
  static HWY_INLINE V OddLanesDown(V value) { return hn::Shuffle2301(value); }

  V even_;
  V odd_;
  hn::Vec<Unsigned> shifts_;
  hn::Vec<Unsigned> halves_;
};

// One multiplier for every lane, its left shift included.
template <class D>
HWY_INLINE hn::Vec<D> Times(ops::Multiplier multiplier, hn::Vec<D> value) {
  return LaneMultipliers<D>(hn::Set(D(), multiplier.significand),
                            hn::Set(D(), std::max(-multiplier.shift, 0)))
      .Apply(hn::ShiftLeftSame(value, std::max(multiplier.shift, 0)));
}

// LaneMultipliers for right shifts of at least 1, where a negative result only has to stay below 1.
// Both roundings are then one addition to the 64-bit product.
template <class D>
class RectifiedMultipliers {
  using V = hn::Vec<D>;
  using Longs = hn::RepartitionToWide<D>;

 public:
  HWY_INLINE RectifiedMultipliers(V significands, V right_shifts)
      : even_(significands),
        odd_(hn::Shuffle2301(significands)),
        shifts_(hn::Sub(right_shifts, hn::Set(D(), 1))),
        even_halves_(Halves(right_shifts)),
        odd_halves_(Halves(hn::Shuffle2301(right_shifts))) {}

  HWY_INLINE V Apply(V value) const {
    const V even = hn::BitCast(D(), hn::Add(hn::MulEven(value, even_), even_halves_));
    const V odd = hn::BitCast(D(), hn::Add(hn::MulEven(hn::Shuffle2301(value), odd_), odd_halves_));
    return hn::Shr(hn::OddEven(odd, hn::Shuffle2301(even)), shifts_);
  }

 private:
  static HWY_INLINE hn::Vec<Longs> Halves(V right_shifts) {
    const Longs d;
    const auto half = hn::Set(d, int64_t{1} << 30);
    return hn::Add(half, hn::Shl(half, hn::And(hn::BitCast(d, right_shifts), hn::Set(d, 31))));
  }

  V even_;
  V odd_;
  V shifts_;
  hn::Vec<Longs> even_halves_;
  hn::Vec<Longs> odd_halves_;
};

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // LISSOM_HAS_VECTORS

#endif  // LISSOM_CPU_INTEGERS_INL_H
