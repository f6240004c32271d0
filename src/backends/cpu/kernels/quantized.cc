// Conversions into and out of 8-bit values.

#include <type_traits>

#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/quantized.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/integers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

// Converts `count` values with `Step`, which handles one vector of any width.
template <class D, class Step>
HWY_INLINE void ForVectors(size_t count, const Step step) {
  const auto length = static_cast<ptrdiff_t>(count);
  if (length >= kLanesOf<D>) {
    LISSOM_FOR_VECTORS(at, length, kLanesOf<D>) step(D(), at);
  } else {
    for (ptrdiff_t at = 0; at < length; ++at) step(hn::CappedTag<hn::TFromD<D>, 1>(), at);
  }
}

template <typename To>
struct WidenStep {
  const uint8_t* from;
  ByteReading reading;
  float scale;
  To* to;

  template <class D>
  HWY_INLINE void operator()(D d, ptrdiff_t at) const {
    const auto value = LoadBytes(hn::RebindToSigned<D>(), from + at, reading);
    if constexpr (std::is_same_v<To, float>) {
      hn::StoreU(hn::Mul(hn::ConvertTo(d, value), hn::Set(d, scale)), d, to + at);
    } else {
      hn::StoreU(value, d, to + at);
    }
  }
};

void ToFloat(const uint8_t* from, ByteReading reading, float scale, float* to, size_t count) {
  ForVectors<Wide>(count, WidenStep<float>{from, reading, scale, to});
}

void ToInt16(const uint8_t* from, ByteReading reading, int16_t* to, size_t count) {
  ForVectors<hn::ScalableTag<int16_t>>(count, WidenStep<int16_t>{from, reading, 1, to});
}

template <typename To>
struct QuantizeStep {
  const float* from;
  QuantizeArgs args;
  To* to;

  template <class D>
  HWY_INLINE void operator()(D d, ptrdiff_t at) const {
    const hn::RebindToSigned<D> ints;
    auto value = hn::LoadU(d, from + at);
    const auto factor = hn::Set(d, args.factor);
    value = args.divides ? hn::Div(value, factor)
                         : hn::Add(InRegister(hn::Mul(value, factor)), hn::Set(d, args.before));
    // Bounds that are integers commute with rounding. NaN becomes the lower one.
    const auto min = hn::Set(d, args.clamp.min);
    value = hn::Min(hn::IfThenElse(hn::Gt(value, min), value, min), hn::Set(d, args.clamp.max));
    constexpr float kJustBelowHalf = 0.49999997F;
    value = hn::Add(value, hn::CopySignToAbs(hn::Set(d, kJustBelowHalf), value));
    const auto stored = hn::Add(Truncated(d, value), hn::Set(ints, args.after));
    if constexpr (std::is_same_v<To, float>) {
      hn::StoreU(hn::Mul(hn::ConvertTo(d, stored), hn::Set(d, args.scale)), d, to + at);
    } else if constexpr (std::is_same_v<To, int16_t>) {
      const hn::Rebind<int16_t, D> shorts;
      hn::StoreU(hn::DemoteTo(shorts, stored), shorts, to + at);
    } else {
      StoreBytes(stored, ints, to + at);
    }
  }
};

template <typename To>
void Quantize(const float* from, const QuantizeArgs& args, To* to, size_t count) {
  ForVectors<Wide>(count, QuantizeStep<To>{from, args, to});
}

struct FlipStep {
  const uint8_t* from;
  uint8_t flip;
  uint8_t* to;

  template <class D>
  HWY_INLINE void operator()(D d, ptrdiff_t at) const {
    hn::StoreU(hn::Xor(hn::LoadU(d, from + at), hn::Set(d, flip)), d, to + at);
  }
};

void FlipBytes(const uint8_t* from, uint8_t flip, uint8_t* to, size_t count) {
  const FlipStep step = {from, flip, to};
  if (count < size_t{4} * kLanes) return ForVectors<hn::CappedTag<uint8_t, 8>>(count, step);
  ForVectors<hn::ScalableTag<uint8_t>>(count, step);
}

// Looks up the entries from `table` on whose indices have kBits bits.
template <int kBits, class D>
HWY_INLINE hn::Vec<D> Entries(D d, const uint8_t* table, hn::Vec<D> indices) {
#if defined(__aarch64__)
  if constexpr (kBits == 6) {
    return hn::Vec<D>(vqtbl4q_u8(vld1q_u8_x4(table), hn::And(indices, hn::Set(d, 63)).raw));
  }
#endif
  if constexpr (kBits == 4) {
    return hn::TableLookupBytes(hn::LoadDup128(d, table), hn::And(indices, hn::Set(d, 15)));
  } else {
    constexpr uint8_t kHalf = 1 << (kBits - 1);
    return hn::IfThenElse(hn::TestBit(indices, hn::Set(d, kHalf)),
                          Entries<kBits - 1>(d, table + kHalf, indices),
                          Entries<kBits - 1>(d, table, indices));
  }
}

void LookUp(const uint8_t* from, const uint8_t* table, uint8_t* to, size_t count) {
  const hn::ScalableTag<uint8_t> d;
  constexpr ptrdiff_t kBytes = kLanesOf<hn::ScalableTag<uint8_t>>;
  if (count < kBytes) {
    for (size_t at = 0; at < count; ++at) to[at] = table[from[at]];
    return;
  }
  LISSOM_FOR_VECTORS(at, static_cast<ptrdiff_t>(count), kBytes) {
    hn::StoreU(Entries<8>(d, table, hn::LoadU(d, from + at)), d, to + at);
  }
}

// One vector of channels for every pixel.
template <typename Sum, class Floats, template <class> class Multipliers>
HWY_INLINE void RequantizeColumn(const RequantizeArgs& args, ptrdiff_t channel) {
  const hn::RebindToSigned<Floats> d;
  const hn::RebindToUnsigned<Floats> words;

  const Multipliers<hn::RebindToSigned<Floats>> multipliers(
      hn::LoadU(d, args.significands + channel), hn::LoadU(d, args.right_shifts + channel));
  const auto zero_point = hn::Set(d, args.zero_point);
  const auto min = hn::Set(d, args.clamp.min);
  const auto max = hn::Set(d, args.clamp.max);
  const RequantizeArgs own = args;  // Stores cannot change a copy, so it stays in registers.
  const Sum* sums = static_cast<const Sum*>(own.sums) + channel;
  for (ptrdiff_t pixel = 0; pixel < own.pixels; ++pixel) {
    auto value = hn::Zero(d);
    if constexpr (std::is_same_v<Sum, float>) {
      value = hn::Add(Truncated(Floats(), hn::LoadU(Floats(), sums + pixel * own.sum_stride)),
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
    const ptrdiff_t at = pixel * own.output_stride + channel;
    if (own.writes_floats) {
      hn::StoreU(hn::ConvertTo(Floats(), value), Floats(), static_cast<float*>(own.output) + at);
    } else {
      StoreBytes(value, d, static_cast<uint8_t*>(own.output) + at);
    }
  }
}

template <typename Sum, template <class> class Multipliers>
HWY_INLINE void RequantizeWith(const RequantizeArgs& args) {
  ptrdiff_t channel = 0;
  for (; channel + kLanes <= args.channels; channel += kLanes) {
    RequantizeColumn<Sum, Wide, Multipliers>(args, channel);
  }
  if (kGranule < kLanes && channel < args.channels) {
    RequantizeColumn<Sum, Narrow, Multipliers>(args, channel);
  }
}

template <typename Sum>
void Requantize(const RequantizeArgs& args) {
  // Arm has instructions for the general rule.
  if (HWY_ARCH_X86 && args.is_rectified) return RequantizeWith<Sum, RectifiedMultipliers>(args);
  RequantizeWith<Sum, LaneMultipliers>(args);
}

}  // namespace

QuantizedKernels SelectQuantized() {
  return {ToFloat,           ToInt16,           FlipBytes,       LookUp,
          Quantize<uint8_t>, Quantize<int16_t>, Quantize<float>, Requantize<int32_t>,
          Requantize<float>};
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
