// Pooling and bilinear resizing.

#include <limits>

#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/resample.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

template <bool kAverage, class V>
HWY_INLINE V Combine(V state, V value) {
  return kAverage ? hn::Add(state, value) : hn::Max(value, state);
}

// The commonest pool: 2x2 windows that lie wholly inside the image.
template <class D, bool kAverage>
HWY_INLINE void PoolPairs(const WindowArgs& args, const float* top, const float* bottom,
                          float* output) {
  const D d;
  const ptrdiff_t channels = args.channels;
  const ptrdiff_t step = channels * args.window.x.stride;
  const auto min = hn::Set(d, args.clamp.min);
  const auto max = hn::Set(d, args.clamp.max);
  const bool clamps = args.clamps;
  for (ptrdiff_t channel = 0; channel < channels; channel += kLanesOf<D>) {
    for (ptrdiff_t x = 0, width = args.window.x.output, at = channel; x < width; ++x, at += step) {
      auto value = Combine<kAverage>(
          Combine<kAverage>(hn::LoadU(d, top + at), hn::LoadU(d, top + at + channels)),
          Combine<kAverage>(hn::LoadU(d, bottom + at), hn::LoadU(d, bottom + at + channels)));
      if (kAverage) value = hn::Mul(value, hn::Set(d, 0.25F));
      hn::StoreU(clamps ? Clamped(value, min, max) : value, d, output + x * channels + channel);
    }
  }
}

// kVectors vectors of channels of one pixel, for any window.
template <class D, bool kAverage, int kVectors>
HWY_INLINE void PoolPixel(const WindowArgs& args, const Job& job, int32_t y, int32_t x,
                          IndexRange y_taps, IndexRange x_taps, int32_t channel) {
  const D d;
  constexpr int kStep = kLanesOf<D>;
  const ptrdiff_t channels = args.channels;
  hn::Vec<D> states[kVectors];
  LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
    states[v] = hn::Set(d, kAverage ? 0 : std::numeric_limits<float>::lowest());
  }
  for (int32_t ky = y_taps.begin; ky < y_taps.end; ++ky) {
    const float* row = job.input.Row<float>(args.window.y.Origin(y) + ky) + channel;
    for (int32_t kx = x_taps.begin; kx < x_taps.end; ++kx) {
      const float* input = row + (args.window.x.Origin(x) + kx) * channels;
      LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
        states[v] = Combine<kAverage>(states[v], hn::LoadU(d, input + v * kStep));
      }
    }
  }
  float* output = job.output.Row<float>(y) + x * channels + channel;
  LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
    auto value = states[v];
    if (kAverage) {
      value = hn::Div(value, hn::Set(d, static_cast<float>(y_taps.size() * x_taps.size())));
    }
    if (args.clamps) value = Clamped(value, hn::Set(d, args.clamp.min), hn::Set(d, args.clamp.max));
    hn::StoreU(value, d, output + v * kStep);
  }
}

template <class D, bool kAverage>
void Pool(const WindowArgs& args, const Job& job) {
  constexpr int kStep = kLanesOf<D>;
  const auto& [y_axis, x_axis] = args.window;
  const bool has_whole_pairs = x_axis.taps == 2 && x_axis.padding == 0 &&
                               x_axis.Origin(x_axis.output - 1) + 2 <= x_axis.input;
  for (int32_t y = job.rows.begin; y < job.rows.end; ++y) {
    const IndexRange y_taps = y_axis.ValidTaps(y);
    if (has_whole_pairs && y_taps.size() == 2) {
      const int32_t top = y_axis.Origin(y) + y_taps.begin;
      PoolPairs<D, kAverage>(args, job.input.Row<float>(top), job.input.Row<float>(top + 1),
                             job.output.Row<float>(y));
      continue;
    }
    for (int32_t x = 0; x < x_axis.output; ++x) {
      const IndexRange x_taps = x_axis.ValidTaps(x);
      int32_t channel = 0;
      for (; channel + 4 * kStep <= args.channels; channel += 4 * kStep) {
        PoolPixel<D, kAverage, 4>(args, job, y, x, y_taps, x_taps, channel);
      }
      for (; channel < args.channels; channel += kStep) {
        PoolPixel<D, kAverage, 1>(args, job, y, x, y_taps, x_taps, channel);
      }
    }
  }
}

template <class V>
HWY_INLINE V Mix(V from, V to, V fraction) {
  return hn::MulAdd(hn::Sub(to, from), fraction, from);
}

template <class D>
void Blend(const BlendArgs& args) {
  const D d;
  const auto down = hn::Set(d, args.fraction);
  const ptrdiff_t channels = args.channels;
  float* output = args.output;
  for (int32_t x = 0; x < args.width; ++x, output += channels) {
    const BlendArgs::Column column = args.columns[x];
    const auto across = hn::Set(d, column.fraction);
    for (ptrdiff_t channel = 0; channel < channels; channel += kLanesOf<D>) {
      const float* top = args.top + channel;
      const float* bottom = args.bottom + channel;
      hn::StoreU(
          Mix(Mix(hn::LoadU(d, top + column.left), hn::LoadU(d, top + column.right), across),
              Mix(hn::LoadU(d, bottom + column.left), hn::LoadU(d, bottom + column.right), across),
              down),
          d, output + channel);
    }
  }
}

}  // namespace

WindowKernel SelectPool(bool average, int32_t channels) {
  if (channels % kLanes == 0) return average ? Pool<Wide, true> : Pool<Wide, false>;
  return average ? Pool<Narrow, true> : Pool<Narrow, false>;
}
BlendKernel SelectBlend(int32_t channels) {
  return channels % kLanes == 0 ? Blend<Wide> : Blend<Narrow>;
}
#else
WindowKernel SelectPool(bool, int32_t) { return nullptr; }
BlendKernel SelectBlend(int32_t) { return nullptr; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

WindowKernel SelectPoolKernel(bool average, int32_t channels) {
  return LISSOM_SIMD_SELECT(SelectPool)(average, channels);
}
BlendKernel SelectBlendKernel(int32_t channels) {
  return LISSOM_SIMD_SELECT(SelectBlend)(channels);
}

}  // namespace lissom::cpu
#endif
