// Depthwise convolution.

#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/depthwise.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

// What stays the same along one output row, or one phase of a dilated one.
template <int kTaps>
struct RowTask {
  const float* rows[kTaps];  // Only those inside the image, at input column 0.
  int32_t row_count;
  const float* bias;      // For the first vector of channels,
  const float* weights;   // as is this, at the first of `rows`.
  ptrdiff_t vector_step;  // From one vector's bias and weights to the next's.
  ptrdiff_t pixel_step;
  int32_t input_width;
  int32_t output_width;
  int32_t padding;
  float* output;
};

// Computes tiles of kPixels pixels from `x` on, while they fit. Returns the next pixel. Each input
// is loaded once per filter row. At most kTaps / 2 columns on either side lie outside the image.
template <class D, int kTaps, int kStride, int kPixels>
HWY_NOINLINE int32_t Tiles(const WindowArgs& args, const RowTask<kTaps>& task, int32_t x) {
  const D d;
  constexpr int kStep = kLanesOf<D>;
  constexpr int kColumns = (kPixels - 1) * kStride + kTaps;
  const ptrdiff_t step = task.pixel_step;
  for (; x + kPixels <= task.output_width; x += kPixels) {
    const int32_t origin = x * kStride - task.padding;
    const int32_t first_inside = -origin;
    const int32_t end_inside = task.input_width - origin;
    ptrdiff_t vector = 0;
    for (ptrdiff_t channel = 0; channel < args.channels;
         channel += kStep, vector += task.vector_step) {
      hn::Vec<D> sums[kPixels];
      LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) sums[p] = hn::LoadU(d, task.bias + vector);
      const float* weights = task.weights + vector;
      for (int32_t row = 0; row < task.row_count; ++row, weights += kTaps * kStep) {
        hn::Vec<D> taps[kTaps];
        LISSOM_UNROLL for (int t = 0; t < kTaps; ++t) taps[t] = hn::LoadU(d, weights + t * kStep);
        const float* inputs = task.rows[row];
        ptrdiff_t at = origin * step + channel;
        LISSOM_UNROLL for (int column = 0; column < kColumns; ++column, at += step) {
          if (column < kTaps / 2 && HWY_UNLIKELY(column < first_inside)) continue;
          if (column >= kColumns - kTaps / 2 && HWY_UNLIKELY(column >= end_inside)) continue;
          const auto input = InRegister(hn::LoadU(d, inputs + at));
          LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) {
            const int tap = column - p * kStride;
            if (tap >= 0 && tap < kTaps) sums[p] = hn::MulAdd(input, taps[tap], sums[p]);
          }
        }
      }
      if (args.clamps) {
        const auto min = hn::Set(d, args.clamp.min);
        const auto max = hn::Set(d, args.clamp.max);
        LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) sums[p] = Clamped(sums[p], min, max);
      }
      float* output = task.output + x * step + channel;
      LISSOM_UNROLL for (int p = 0; p < kPixels; ++p, output += step)
          hn::StoreU(sums[p], d, output);
    }
  }
  return x;
}

// A dilated row is as many interleaved plain rows as its dilation.
template <class D, int kTaps, int kStride>
void Tiled(const WindowArgs& args, const Job& job) {
  constexpr int kStep = kLanesOf<D>;
  const auto& [y_axis, x_axis] = args.window;
  const int32_t phases = x_axis.dilation;
  RowTask<kTaps> task;
  task.bias = args.weights;
  task.vector_step = (1 + y_axis.taps * kTaps) * kStep;
  task.pixel_step = ptrdiff_t{args.channels} * phases;
  task.padding = phases == 1 ? x_axis.padding : x_axis.padding / phases;
  task.input_width = x_axis.input;
  task.output_width = x_axis.output;
  for (int32_t y = job.rows.begin; y < job.rows.end; ++y) {
    const IndexRange taps = y_axis.ValidTaps(y);
    task.row_count = taps.size();
    task.weights = args.weights + (1 + taps.begin * kTaps) * kStep;
    for (int32_t phase = 0; phase < std::min(phases, x_axis.output); ++phase) {
      for (int32_t row = 0; row < task.row_count; ++row) {
        task.rows[row] =
            job.input.Row<float>(y_axis.Origin(y) + (taps.begin + row) * y_axis.dilation) +
            phase * args.channels;
      }
      task.output = job.output.Row<float>(y) + phase * args.channels;
      if (phases > 1) {
        task.input_width = DivideRoundingUp(x_axis.input - phase, phases);
        task.output_width = DivideRoundingUp(x_axis.output - phase, phases);
      }
      int32_t x = 0;
      const auto left = [&] { return task.output_width - x; };
      if (left() >= 8) x = Tiles<D, kTaps, kStride, 8>(args, task, x);
      if (left() == 6 || left() == 3) x = Tiles<D, kTaps, kStride, 3>(args, task, x);
      if (left() >= 4) x = Tiles<D, kTaps, kStride, 4>(args, task, x);
      if (left() == 3) x = Tiles<D, kTaps, kStride, 3>(args, task, x);
      if (left() > 0) Tiles<D, kTaps, kStride, 1>(args, task, x);
    }
  }
}

// kPixels pixels with the same valid taps, and kVectors vectors of their channels, for any window.
template <class D, int kPixels, int kVectors>
HWY_INLINE void Block(const WindowArgs& args, const Job& job, int32_t y, int32_t x,
                      IndexRange y_taps, IndexRange x_taps, int32_t channel) {
  const D d;
  constexpr int kStep = kLanesOf<D>;
  const auto& [y_axis, x_axis] = args.window;
  const ptrdiff_t channels = args.channels;
  const ptrdiff_t pixel_step = channels * x_axis.stride;
  const ptrdiff_t vector_step = (1 + ptrdiff_t{y_axis.taps} * x_axis.taps) * kStep;
  const float* bias = args.weights + channel / kStep * vector_step;
  hn::Vec<D> sums[kVectors][kPixels];
  LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
    LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) sums[v][p] =
        hn::LoadU(d, bias + v * vector_step);
  }
  for (int32_t ky = y_taps.begin; ky < y_taps.end; ++ky) {
    const float* row = job.input.Row<float>(y_axis.Origin(y) + ky * y_axis.dilation) + channel;
    for (int32_t kx = x_taps.begin; kx < x_taps.end; ++kx) {
      const float* input = row + (x_axis.Origin(x) + kx * x_axis.dilation) * channels;
      const float* weights = bias + (1 + ptrdiff_t{ky} * x_axis.taps + kx) * kStep;
      LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
        const auto weight = hn::LoadU(d, weights + v * vector_step);
        LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) {
          sums[v][p] =
              hn::MulAdd(hn::LoadU(d, input + p * pixel_step + v * kStep), weight, sums[v][p]);
        }
      }
    }
  }
  float* output = job.output.Row<float>(y) + x * channels + channel;
  const auto min = hn::Set(d, args.clamp.min);
  const auto max = hn::Set(d, args.clamp.max);
  const bool clamps = args.clamps;
  LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
    LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) {
      hn::StoreU(clamps ? Clamped(sums[v][p], min, max) : sums[v][p], d,
                 output + p * channels + v * kStep);
    }
  }
}

template <class D>
void AnyWindow(const WindowArgs& args, const Job& job) {
  constexpr int kStep = kLanesOf<D>;
  constexpr int kPixels = 8;
  const ops::WindowAxis& x_axis = args.window.x;
  for (int32_t y = job.rows.begin; y < job.rows.end; ++y) {
    const IndexRange y_taps = args.window.y.ValidTaps(y);
    for (int32_t x = 0; x < x_axis.output;) {
      const IndexRange x_taps = x_axis.ValidTaps(x);
      int32_t channel = 0;
      if (x + kPixels <= x_axis.output && x_taps.size() == x_axis.taps &&
          x_axis.ValidTaps(x + kPixels - 1).size() == x_axis.taps) {
        for (; channel < args.channels; channel += kStep) {
          Block<D, kPixels, 1>(args, job, y, x, y_taps, x_taps, channel);
        }
        x += kPixels;
        continue;
      }
      for (; channel + 4 * kStep <= args.channels; channel += 4 * kStep) {
        Block<D, 1, 4>(args, job, y, x, y_taps, x_taps, channel);
      }
      for (; channel < args.channels; channel += kStep) {
        Block<D, 1, 1>(args, job, y, x, y_taps, x_taps, channel);
      }
      ++x;
    }
  }
}

template <class D>
WindowKernel KernelFor(const ops::Window& window) {
  const ops::WindowAxis& x = window.x;
  const int32_t reach = x.taps / 2 * x.dilation;
  const int32_t overhang = x.Origin(x.output - 1) + (x.taps - 1) * x.dilation + 1 - x.input;
  const bool fits = window.y.taps <= x.taps && x.padding <= reach && overhang <= reach &&
                    (x.dilation == 1 || (x.stride == 1 && x.padding % x.dilation == 0));
  if (fits && x.taps == 3 && x.stride == 1) return Tiled<D, 3, 1>;
  if (fits && x.taps == 3 && x.stride == 2) return Tiled<D, 3, 2>;
  if (fits && x.taps == 5 && x.stride == 1) return Tiled<D, 5, 1>;
  if (fits && x.taps == 5 && x.stride == 2) return Tiled<D, 5, 2>;
  return AnyWindow<D>;
}

}  // namespace

WindowKernel SelectDepthwise(const WindowArgs& args) {
  return args.channels % kLanes == 0 ? KernelFor<Wide>(args.window)
                                     : KernelFor<Narrow>(args.window);
}
#else
WindowKernel SelectDepthwise(const WindowArgs&) { return nullptr; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

WindowKernel SelectDepthwiseKernel(const WindowArgs& args) {
  return LISSOM_SIMD_SELECT(SelectDepthwise)(args);
}

}  // namespace lissom::cpu
#endif
