// Reductions along the channels of float pixels, and what is built on them.

#include <algorithm>
#include <bit>
#include <limits>

#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/channels.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

// After the line above, which includes highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

// Every template here needs at least one vector of values.
using Single = hn::CappedTag<float, 1>;

template <class D>
HWY_INLINE float Total(D d, const float* values, ptrdiff_t count) {
  constexpr int kStep = kLanesOf<D>;
  auto sums = hn::Zero(d);
  ptrdiff_t at = 0;
  for (; at + kStep <= count; at += kStep) sums = hn::Add(sums, hn::LoadU(d, values + at));
  if (at < count) {
    const auto counted = hn::FirstN(d, static_cast<size_t>(at + kStep - count));
    sums = hn::Add(sums, hn::IfThenZeroElse(counted, hn::LoadU(d, values + count - kStep)));
  }
  return hn::GetLane(hn::SumOfLanes(d, sums));
}

template <class D>
void SumOf(const ChannelArgs& args) {
  for (ptrdiff_t pixel = 0; pixel < args.pixels; ++pixel) {
    args.output[pixel * args.output_stride] =
        args.factor * Total(D(), args.input + pixel * args.input_stride, args.channels);
  }
}

template <class D>
void SoftmaxOf(const ChannelArgs& args) {
  const D d;
  constexpr int kStep = kLanesOf<D>;
  const ptrdiff_t count = args.channels;
  const auto beta = hn::Set(d, args.factor);
  for (ptrdiff_t pixel = 0; pixel < args.pixels; ++pixel) {
    const float* input = args.input + pixel * args.input_stride;
    float* output = args.output + pixel * args.output_stride;
    auto largest = hn::Set(d, std::numeric_limits<float>::lowest());
    LISSOM_FOR_VECTORS(at, count, kStep) largest = hn::Max(hn::LoadU(d, input + at), largest);
    largest = hn::MaxOfLanes(d, largest);
    LISSOM_FOR_VECTORS(at, count, kStep) {
      const auto exponent = hn::Mul(hn::Sub(hn::LoadU(d, input + at), largest), beta);
      const auto power = hn::Exp(d, hn::Max(exponent, hn::Set(d, -200.0F)));
      hn::StoreU(hn::IfThenElse(hn::IsNaN(exponent), exponent, power), d, output + at);
    }
    const auto share = hn::Set(d, 1 / Total(d, output, count));
    // Read first, because the vector before it overlaps it.
    const auto tail = hn::LoadU(d, output + count - kStep);
    for (ptrdiff_t at = 0; at + kStep < count; at += kStep) {
      hn::StoreU(hn::Mul(hn::LoadU(d, output + at), share), d, output + at);
    }
    hn::StoreU(hn::Mul(tail, share), d, output + count - kStep);
  }
}

// The pixels as one run, when nothing lies between them.
HWY_INLINE ChannelArgs Joined(ChannelArgs args) {
  if (args.input_stride == args.channels) {
    args.channels *= args.pixels;
    args.pixels = 1;
  }
  return args;
}

template <class D>
ops::Clamp<float> RangeOf(const ChannelArgs& args) {
  const D d;
  auto least = hn::Zero(d);
  auto greatest = hn::Zero(d);
  for (ptrdiff_t pixel = 0; pixel < args.pixels; ++pixel) {
    const float* input = args.input + pixel * args.input_stride;
    LISSOM_FOR_VECTORS(at, args.channels, kLanesOf<D>) {
      least = hn::Min(hn::LoadU(d, input + at), least);
      greatest = hn::Max(hn::LoadU(d, input + at), greatest);
    }
  }
  return {hn::GetLane(hn::MinOfLanes(d, least)), hn::GetLane(hn::MaxOfLanes(d, greatest))};
}

void Sum(const ChannelArgs& args) {
  args.channels >= kLanes ? SumOf<Wide>(args) : SumOf<Single>(args);
}

void Softmax(const ChannelArgs& args) {
  if (args.channels >= kLanes) return SoftmaxOf<Wide>(args);
  if (kLanes > 4 && args.channels >= 4) return SoftmaxOf<hn::CappedTag<float, 4>>(args);
  SoftmaxOf<Single>(args);
}

ops::Clamp<float> Range(const ChannelArgs& pixels) {
  const ChannelArgs args = Joined(pixels);
  return args.channels >= kLanes ? RangeOf<Wide>(args) : RangeOf<Single>(args);
}

float Reach(const ChannelArgs& args, const float* gains, float least, float* squares) {
  const Wide d;
  const hn::RebindToSigned<Wide> ints;
  const ptrdiff_t stride = args.input_stride;
  const ptrdiff_t size = args.pixels * stride;
  const float* input = args.input;
  // As integers, magnitudes compare in one cycle, and NaN is the largest and so reaches the result.
  auto largest = hn::BitCast(ints, hn::Set(d, least));
  auto sums = hn::Zero(d);
  LISSOM_FOR_VECTORS(channel, args.channels, kLanes) {
    auto bits = hn::Zero(ints);
    for (ptrdiff_t at = channel; at < size; at += stride) {
      bits = hn::Max(bits, hn::BitCast(ints, hn::Abs(hn::LoadU(d, input + at))));
    }
    const auto gained = hn::Mul(hn::BitCast(d, bits), hn::LoadU(d, gains + channel));
    largest = hn::Max(largest, hn::BitCast(ints, gained));
    if (squares != nullptr) sums = hn::MulAdd(gained, gained, sums);
  }
  if (squares != nullptr) *squares = hn::GetLane(hn::SumOfLanes(d, sums));
  return std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(ints, largest)));
}

void NarrowOperands(const ChannelArgs& args, const float* gains, int16_t* output) {
  const Wide d;
  const ptrdiff_t stride = args.input_stride;
  const ptrdiff_t size = args.pixels * stride;
  const float* input = args.input;
  const auto common = hn::Set(d, args.factor);
  LISSOM_FOR_VECTORS(channel, args.channels, kLanes) {
    const auto factor = hn::Mul(common, hn::LoadU(d, gains + channel));
    for (ptrdiff_t at = channel; at < size; at += stride) {
      StoreNarrowed(hn::Mul(hn::LoadU(d, input + at), factor), output + at);
    }
  }
}

}  // namespace

ChannelKernels SelectChannels() { return {Softmax, Sum, Range, Reach, NarrowOperands}; }
#else
ChannelKernels SelectChannels() { return {}; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

ChannelKernels SelectChannelKernels() { return LISSOM_SIMD_SELECT(SelectChannels)(); }

}  // namespace lissom::cpu
#endif
