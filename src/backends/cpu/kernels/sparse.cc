// 1x1 convolution that skips zero weights. Pixels are transposed into the lanes of vectors, so
// that each weight is one multiply-add for all of them, and transposed back at the end.

#include <algorithm>

#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/sparse.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

constexpr int kRowFloats = SparseArgs::kVectors * kLanes;  // One channel of the transposed pixels.

// Lanes past the last pixel repeat it, in both directions.
void PixelOffsets(int32_t first, int32_t pixels, int32_t stride, int32_t (&offsets)[kLanes]) {
  for (int lane = 0; lane < kLanes; ++lane)
    offsets[lane] = std::min(first + lane, pixels - 1) * stride;
}

void ToChannelRows(const float* input, int32_t stride, int32_t pixels, int32_t channels,
                   float* HWY_RESTRICT rows) {
  for (int32_t first = 0; first < pixels; first += kLanes) {
    int32_t offsets[kLanes];
    PixelOffsets(first, pixels, stride, offsets);
    for (ptrdiff_t channel = 0; channel < channels; channel += 4) {
      TransposeColumns(Wide(), input + channel, offsets, rows + channel * kRowFloats + first,
                       kRowFloats);
    }
  }
}

void ToPixels(const float* rows, IndexRange channels, int32_t pixels, int32_t stride,
              float* HWY_RESTRICT output) {
  for (int32_t first = 0; first < pixels; first += kLanes) {
    int32_t offsets[kLanes];
    PixelOffsets(first, pixels, stride, offsets);
    for (ptrdiff_t channel = channels.begin; channel < channels.end; channel += 4) {
      hn::Vec<Wide> block[4];
      LISSOM_UNROLL for (int i = 0; i < 4; ++i) {
        block[i] = hn::LoadU(Wide(), rows + (channel + i) * kRowFloats + first);
      }
      TransposeBlocks(Wide(), block);
      LISSOM_UNROLL for (int i = 0; i < 4; ++i)
          StoreBlocks(block[i], Wide(), output + channel, offsets + i);
    }
  }
}

// Adds one slice of input channels to the sums; the first slice starts from the bias.
template <int kVectors>
void AddSlice(const SparseArgs& args, int32_t slice, const float* inputs,
              float* HWY_RESTRICT totals) {
  const Wide d;
  const int32_t* starts = args.starts + ptrdiff_t{slice} * args.output_stride;
  const SparseArgs::Weight* weight = args.weights + starts[args.channels.begin];
  for (ptrdiff_t channel = args.channels.begin; channel < args.channels.end; ++channel) {
    float* total = totals + channel * kRowFloats;
    hn::Vec<Wide> sums[kVectors];
    LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
      sums[v] = slice == 0 ? hn::Set(d, args.bias[channel]) : hn::LoadU(d, total + v * kLanes);
    }
    for (const auto* end = args.weights + starts[channel + 1]; weight != end; ++weight) {
      const auto value = hn::Set(d, weight->value);
      const float* input = inputs + weight->offset;
      LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[v] = hn::MulAdd(value, hn::LoadU(d, input + v * kLanes), sums[v]);
      }
    }
    LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[v], d, total + v * kLanes);
  }
}

void Sparse(const SparseArgs& args) {
  static_assert(SparseArgs::kVectors == 4);
  constexpr decltype(&AddSlice<1>) kByVectors[] = {AddSlice<1>, AddSlice<2>, AddSlice<3>,
                                                   AddSlice<4>};
  float* inputs = args.scratch;
  float* totals = inputs + SparseArgs::kSlice * kRowFloats;
  for (int32_t first = 0, slice = 0; first < args.input_channels; first += SparseArgs::kSlice) {
    ToChannelRows(args.input + first, args.input_stride, args.pixels,
                  std::min(SparseArgs::kSlice, args.input_channels - first), inputs);
    kByVectors[(args.pixels - 1) / kLanes](args, slice++, inputs, totals);
  }
  ToPixels(totals, args.channels, args.pixels, args.output_stride, args.output);
}

}  // namespace

SparseKernel SelectSparse() { return Sparse; }
#else
SparseKernel SelectSparse() { return nullptr; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

SparseKernel SelectSparseKernel() { return LISSOM_SIMD_SELECT(SelectSparse)(); }

}  // namespace lissom::cpu
#endif
