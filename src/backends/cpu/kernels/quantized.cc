// Conversions into and out of 8-bit values.

#include <type_traits>

#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/quantized.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

// The last vector overlaps the one before rather than overrun.
template <typename To>
void Widen(const uint8_t* from, ByteReading reading, To* to, size_t count) {
  const hn::ScalableTag<To> d;
  const hn::RebindToSigned<decltype(d)> ints;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  constexpr size_t kStep = kLanesOf<decltype(d)>;
  if (count < kStep) {
    for (size_t i = 0; i < count; ++i) {
      to[i] = static_cast<To>((from[i] ^ reading.flip) - reading.offset);
    }
    return;
  }
  const auto flip = hn::Set(bytes, reading.flip);
  const auto offset = hn::Set(ints, static_cast<hn::TFromD<decltype(ints)>>(reading.offset));
  for (size_t next = 0; next < count; next += kStep) {
    const size_t at = std::min(next, count - kStep);
    const auto value =
        hn::Sub(hn::PromoteTo(ints, hn::Xor(hn::LoadU(bytes, from + at), flip)), offset);
    if constexpr (std::is_same_v<To, float>) {
      hn::StoreU(hn::ConvertTo(d, value), d, to + at);
    } else {
      hn::StoreU(value, d, to + at);
    }
  }
}

void FlipBytes(const uint8_t* HWY_RESTRICT from, uint8_t flip, uint8_t* HWY_RESTRICT to,
               size_t count) {
  for (size_t i = 0; i < count; ++i) to[i] = from[i] ^ flip;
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
  }

 private:
  static HWY_INLINE V OddLanesDown(V value) { return hn::Shuffle2301(value); }

  V even_;
  V odd_;
  hn::Vec<Unsigned> shifts_;
  hn::Vec<Unsigned> halves_;
};

// One vector of channels for every pixel.
template <typename Sum, class Floats>
HWY_INLINE void RequantizeColumn(const RequantizeArgs& args, ptrdiff_t channel) {
  const hn::RebindToSigned<Floats> d;
  const hn::RebindToUnsigned<Floats> words;
  const hn::Rebind<uint8_t, Floats> bytes;
  const LaneMultipliers<decltype(d)> multipliers(hn::LoadU(d, args.significands + channel),
                                                 hn::LoadU(d, args.right_shifts + channel));
  const auto zero_point = hn::Set(d, args.zero_point);
  const auto min = hn::Set(d, args.clamp.min);
  const auto max = hn::Set(d, args.clamp.max);
  const RequantizeArgs own = args;  // Stores cannot change a copy, so it stays in registers.
  const Sum* sums = static_cast<const Sum*>(own.sums) + channel;
  for (ptrdiff_t pixel = 0; pixel < own.pixels; ++pixel) {
    auto value = hn::Zero(d);
    if constexpr (std::is_same_v<Sum, float>) {
      value = hn::Add(hn::NearestInt(hn::LoadU(Floats(), sums + pixel * own.sum_stride)),
                      hn::LoadU(d, own.bias + channel));
    } else {
      value = hn::LoadU(d, sums + pixel * own.sum_stride);
      if (own.corrections != nullptr) {
        value = hn::Add(value, hn::LoadU(d, own.corrections + pixel * kLanes));
      }
    }
    if (own.left_shifts != nullptr) {
      value = hn::BitCast(d, hn::Shl(hn::BitCast(words, value),
                                     hn::BitCast(words, hn::LoadU(d, own.left_shifts + channel))));
    }
    value = Clamped(hn::Add(multipliers.Apply(value), zero_point), min, max);
    hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(words, value)), bytes,
               own.output + pixel * own.output_stride + channel);
  }
}

template <typename Sum>
void Requantize(const RequantizeArgs& args) {
  ptrdiff_t channel = 0;
  for (; channel + kLanes <= args.channels; channel += kLanes) {
    RequantizeColumn<Sum, Wide>(args, channel);
  }
  if (kGranule < kLanes && channel < args.channels) RequantizeColumn<Sum, Narrow>(args, channel);
}

}  // namespace

QuantizedKernels SelectQuantized() {
  return {Widen<float>, Widen<int16_t>, FlipBytes, Requantize<int32_t>, Requantize<float>};
}
#else
QuantizedKernels SelectQuantized() { return {}; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

QuantizedKernels SelectQuantizedKernels() { return LISSOM_SIMD_SELECT(SelectQuantized)(); }

}  // namespace lissom::cpu
#endif
