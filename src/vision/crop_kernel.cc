// The crop works on runs of output pixels, in short stages that meet in L1-sized arrays. Only
// fetching is scalar: plain loads are as fast as gather instructions, where those exist at all, and
// one load brings two neighbouring pixels.
#include "vision/crop_kernel.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vision/crop_kernel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lissom::vision::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(std::endian::native == std::endian::little, "pixels are unpacked from words");

constexpr hn::ScalableTag<float> df;
constexpr hn::RebindToSigned<decltype(df)> di;
constexpr hn::RebindToUnsigned<decltype(df)> du;
using Floats = hn::Vec<decltype(df)>;
using Words = hn::Vec<decltype(du)>;

constexpr int kLanes = hn::MaxLanes(df);
constexpr int kRun = 96;
static_assert(kRun % kLanes == 0);

// Every stage works on whole vectors. Positions are clamped, so the extra lanes are harmless.
struct alignas(64) Run {
  float x[kRun];
  float y[kRun];
  float coverage[kRun];
  // Of each top-left tap, from the plane's first sample.
  int32_t offsets[kRun];
  float right_weights[kRun];
  float bottom_weights[kRun];
  // The bytes from each left tap on: two words for RGB pixels, otherwise one.
  uint32_t top[2 * kRun];
  uint32_t bottom[2 * kRun];
  float channels[3][kRun];
  float interleaved[4 * kRun];
  uint8_t bytes[4 * kRun];
  int count;
  int32_t highest_offset;
};

HWY_INLINE Floats Clamped(Floats value, float low, float high) {
  return hn::Min(hn::Max(value, hn::Set(df, low)), hn::Set(df, high));
}

HWY_INLINE Floats Lerp(Floats from, Floats to, Floats weight) {
  return hn::MulAdd(hn::Sub(to, from), weight, from);
}

// Adding this rounds a small float to a whole number, which the low bits of the sum then hold. It
// takes fewer instructions than a conversion, which saturates.
constexpr float kRounder = 0x1.8p23F;

HWY_INLINE Floats Rounded(Floats value) { return hn::Add(value, hn::Set(df, kRounder)); }
HWY_INLINE Floats AsFloats(Floats rounded) { return hn::Sub(rounded, hn::Set(df, kRounder)); }
HWY_INLINE Words AsWords(Floats rounded, uint32_t mask) {
  return hn::And(hn::BitCast(du, rounded), hn::Set(du, mask));
}

// The floor of a position, except that a positive whole number may give the one below it.
HWY_INLINE Floats RoundedDown(Floats position) {
  return Rounded(hn::Sub(position, hn::Set(df, 0.5F)));
}

// Finds one coordinate of each sample, clamped to the image. With a zero border, it also scales
// the coverage by the weight of the taps that are inside.
void Place(const CropAxis& axis, int column, int row, int32_t size, bool zero_border,
           float* HWY_RESTRICT positions, Run& run) {
  const Floats start =
      hn::Set(df, static_cast<float>(axis.start + column * axis.per_column + row * axis.per_row));
  const Floats step = hn::Set(df, static_cast<float>(axis.per_column));
  Floats index = hn::Iota(df, 0.0F);
  for (int i = 0, count = run.count; i < count; i += kLanes) {
    const Floats position = hn::MulAdd(index, step, start);
    const Floats inside = Clamped(position, 0, static_cast<float>(size - 1));
    hn::Store(inside, df, positions + i);
    if (zero_border) {
      const Floats outside = hn::Min(hn::Abs(hn::Sub(position, inside)), hn::Set(df, 1));
      const Floats coverage = hn::Load(df, run.coverage + i);
      hn::Store(hn::NegMulAdd(outside, coverage, coverage), df, run.coverage + i);
    }
    index = hn::Add(index, hn::Set(df, kLanes));
  }
}

// Moves luma positions to the chroma plane. They stand still within a 2x2 block, which gives the
// same result as interpolating chroma that had been doubled in size.
void ToChroma(float* HWY_RESTRICT positions, int count) {
  for (int i = 0; i < count; i += kLanes) {
    const Floats luma = hn::Load(df, positions + i);
    const Floats block = AsFloats(RoundedDown(hn::Mul(luma, hn::Set(df, 0.5F))));
    const Floats moving = hn::Sub(hn::Sub(luma, block), hn::Set(df, 1));
    hn::Store(hn::Max(block, moving), df, positions + i);
  }
}

// Finds each sample's 2x2 taps, which never start in the last row or column unless it is the only
// one.
void Locate(const PlaneLayout& plane, Run& run) {
  static_assert(kMaxImageSide <= 0xFFFF);
  const Floats last_column = Rounded(hn::Set(df, static_cast<float>(std::max(plane.width - 2, 0))));
  const Floats last_row = Rounded(hn::Set(df, static_cast<float>(std::max(plane.height - 2, 0))));
  const Words pixel_stride = hn::Set(du, static_cast<uint32_t>(plane.pixel_stride));
  const Words row_stride = hn::Set(du, static_cast<uint32_t>(plane.row_stride));
  auto highest = hn::Set(di, INT32_MIN);
  for (int i = 0, count = run.count; i < count; i += kLanes) {
    const Floats x = hn::Load(df, run.x + i);
    const Floats y = hn::Load(df, run.y + i);
    const Floats column = hn::Min(RoundedDown(x), last_column);
    const Floats row = hn::Min(RoundedDown(y), last_row);
    const auto offset = hn::BitCast(di, hn::Add(hn::Mul(AsWords(column, 0xFFFF), pixel_stride),
                                                hn::Mul(AsWords(row, 0xFFFF), row_stride)));
    hn::Store(offset, di, run.offsets + i);
    hn::Store(hn::Sub(x, AsFloats(column)), df, run.right_weights + i);
    hn::Store(hn::Sub(y, AsFloats(row)), df, run.bottom_weights + i);
    highest = hn::Max(highest, offset);
  }
  run.highest_offset = hn::GetLane(hn::MaxOfLanes(di, highest));
}

// Copies the taps of a run's samples to its `top` and `bottom`, kWords words each.
template <int kWords>
class Fetcher {
 public:
  Fetcher(const CropPlane& plane, const Run& run)
      : layout_(plane.layout),
        prefetch_offset_(static_cast<uintptr_t>(plane.prefetch_offset)),
        upper_(plane.data),
        lower_(plane.data + (layout_.height > 1 ? layout_.row_stride : 0)) {
    const int64_t end = std::max<int64_t>(layout_.last_row_offset(), 0) + layout_.row_bytes();
    whole_words_ = layout_.pixel_stride <= 4 && layout_.pixel_stride + layout_.channels <= kBytes &&
                   run.highest_offset + std::max<int64_t>(lower_ - upper_, 0) + kBytes <= end;
  }

  // From a left tap to the right one.
  int tap_bits() const {
    return 8 * (whole_words_ ? static_cast<int>(layout_.pixel_stride) : kBytes / 2);
  }

  // One vector of samples.
  HWY_INLINE void Fetch(int first, Run& run) const {
    if (!whole_words_) return FetchBytes(layout_, upper_, lower_, first, run);
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes; ++lane) {
      const ptrdiff_t i = ptrdiff_t{first} + lane;
      const int32_t offset = run.offsets[i];
      std::memcpy(run.top + i * kWords, upper_ + offset, kBytes);
      std::memcpy(run.bottom + i * kWords, lower_ + offset, kBytes);
      // Neighbours mostly share cache lines, the more so the smaller the pixels.
      if (lane % (4 / kWords) == 0) {
        Prefetch(upper_ + offset);
        Prefetch(lower_ + offset);
      }
    }
  }

 private:
  static constexpr int kBytes = kWords * sizeof(uint32_t);

  // The address may be outside the image, which is harmless, but not as pointer arithmetic.
  HWY_INLINE void Prefetch(const uint8_t* tap) const {
    __builtin_prefetch(
        std::bit_cast<const void*>(std::bit_cast<uintptr_t>(tap) + prefetch_offset_));
  }

  // For when whole words would pass the end of the plane, or would not reach the right tap.
  static HWY_NOINLINE void FetchBytes(const PlaneLayout& layout, const uint8_t* upper,
                                      const uint8_t* lower, int first, Run& run) {
    const int64_t right = layout.width > 1 ? layout.pixel_stride : 0;
    const auto copy = [&](const uint8_t* from, uint32_t* to) {
      uint64_t taps = 0;
      for (int c = 0; c < std::min(layout.channels, 3); ++c) {
        taps |= (from[c] | uint64_t{from[right + c]} << (kBytes * 4)) << (c * 8);
      }
      std::memcpy(to, &taps, kBytes);
    };
    for (int i = first; i < first + kLanes; ++i) {
      copy(upper + run.offsets[i], run.top + i * kWords);
      copy(lower + run.offsets[i], run.bottom + i * kWords);
    }
  }

  const PlaneLayout& layout_;
  uintptr_t prefetch_offset_;
  const uint8_t* upper_;
  const uint8_t* lower_;
  bool whole_words_;
};

// The left and right taps of a vector of samples, each with its channels from the low byte up.
template <int kWords>
HWY_INLINE void Unpack(const uint32_t* words, int tap_bits, Words& left, Words& right) {
  if constexpr (kWords == 1) {
    left = hn::Load(du, words);
    right = hn::ShiftRightSame(left, tap_bits);
  } else {
    hn::LoadInterleaved2(du, words, left, right);
    if (tap_bits == 24) right = hn::Or(hn::ShiftRight<24>(left), hn::ShiftLeft<8>(right));
  }
}

// After Locate, interpolates the plane's first kChannels channels into run.channels, from
// `first_channel` on.
template <int kChannels>
void Sample(const CropPlane& plane, int first_channel, Run& run) {
  constexpr int kWords = kChannels > 2 ? 2 : 1;
  // Fetching overlaps the arithmetic, far enough ahead that its stores have landed.
  constexpr int kAhead = 32;
  static_assert(kAhead % kLanes == 0);
  const Fetcher<kWords> fetcher(plane, run);
  const int tap_bits = fetcher.tap_bits();
  for (int i = -kAhead, count = run.count; i < count; i += kLanes) {
    if (i + kAhead < count) fetcher.Fetch(i + kAhead, run);
    if (i < 0) continue;
    Words top_left, top_right, bottom_left, bottom_right;
    Unpack<kWords>(run.top + i * kWords, tap_bits, top_left, top_right);
    Unpack<kWords>(run.bottom + i * kWords, tap_bits, bottom_left, bottom_right);
    const Floats across = hn::Load(df, run.right_weights + i);
    const Floats down = hn::Load(df, run.bottom_weights + i);
#pragma GCC unroll 3
    for (int c = 0; c < kChannels; ++c) {
      // Each byte stays where it is in its word, and the result is scaled once instead.
      const Words mask = hn::Set(du, 0xFFU << (c * 8));
      const auto value = [mask](Words taps) HWY_ATTR {
        return hn::ConvertTo(df, hn::BitCast(di, hn::And(taps, mask)));
      };
      const Floats mixed = Lerp(Lerp(value(top_left), value(top_right), across),
                                Lerp(value(bottom_left), value(bottom_right), across), down);
      hn::Store(hn::Mul(mixed, hn::Set(df, 1.0F / static_cast<float>(1 << (c * 8)))), df,
                run.channels[first_channel + c] + i);
    }
  }
}

// Leaves red, green and blue in run.channels.
void SampleYuv(const CropJob& job, Run& run) {
  Sample<1>(job.planes[0], 0, run);
  ToChroma(run.x, run.count);
  ToChroma(run.y, run.count);
  const PlaneLayout& chroma = job.planes[1].layout;
  Locate(chroma, run);
  if (job.plane_count == 2) {
    Sample<2>(job.planes[1], 1, run);
  } else {
    Sample<1>(job.planes[1], 1, run);
    if (job.planes[2].layout != chroma) Locate(job.planes[2].layout, run);
    Sample<1>(job.planes[2], 2, run);
  }

  const YuvToRgb m = job.yuv;
  const float* const us = run.channels[job.swap_chroma ? 2 : 1];
  const float* const vs = run.channels[job.swap_chroma ? 1 : 2];
  for (int i = 0, count = run.count; i < count; i += kLanes) {
    const Floats y = hn::MulAdd(hn::Load(df, run.channels[0] + i), hn::Set(df, m.luma_scale),
                                hn::Set(df, m.luma_offset));
    const Floats u = hn::Sub(hn::Load(df, us + i), hn::Set(df, 128));
    const Floats v = hn::Sub(hn::Load(df, vs + i), hn::Set(df, 128));
    const Floats red = hn::MulAdd(v, hn::Set(df, m.red_v), y);
    const Floats green =
        hn::MulAdd(u, hn::Set(df, m.green_u), hn::MulAdd(v, hn::Set(df, m.green_v), y));
    const Floats blue = hn::MulAdd(u, hn::Set(df, m.blue_u), y);
    hn::Store(Clamped(red, 0, 255), df, run.channels[0] + i);
    hn::Store(Clamped(green, 0, 255), df, run.channels[1] + i);
    hn::Store(Clamped(blue, 0, 255), df, run.channels[2] + i);
  }
}

// Applies the border and the value range, and interleaves the output's channels.
void Interleave(const CropJob& job, const float* red, const float* green, const float* blue,
                const Run& run, float* HWY_RESTRICT output) {
  if (job.output_blue_first) std::swap(red, blue);
  const Floats offset = hn::Set(df, job.offset);
  const Floats full_scale = hn::Set(df, job.scale);
  const Floats opaque = hn::Set(df, 255 * job.scale + job.offset);
  const bool zero_border = job.zero_border;
  const int channels = job.output_channels;
  for (int i = 0, count = run.count; i < count; i += kLanes) {
    const Floats scale =
        zero_border ? hn::Mul(full_scale, hn::Load(df, run.coverage + i)) : full_scale;
    const Floats first = hn::MulAdd(hn::Load(df, red + i), scale, offset);
    const Floats second = hn::MulAdd(hn::Load(df, green + i), scale, offset);
    const Floats third = hn::MulAdd(hn::Load(df, blue + i), scale, offset);
    if (channels == 3) {
      hn::StoreInterleaved3(first, second, third, df, output + i * 3);
    } else if (channels == 4) {
      hn::StoreInterleaved4(first, second, third, opaque, df, output + i * 4);
    } else {
      // Relative to green, so that grey stays exactly as it is.
      const Floats luma = hn::MulAdd(hn::Sub(first, second), hn::Set(df, kLumaWeights[0]), second);
      hn::StoreU(hn::MulAdd(hn::Sub(third, second), hn::Set(df, kLumaWeights[2]), luma), df,
                 output + i);
    }
  }
}

// Rounds the first `count` values of run.interleaved into run.bytes.
void RoundToBytes(int count, bool is_signed, Run& run) {
  constexpr hn::Rebind<uint8_t, decltype(df)> d8;
  const float low = is_signed ? -128 : 0;
  for (int i = 0; i < count; i += kLanes) {
    const Floats rounded = Rounded(Clamped(hn::Load(df, run.interleaved + i), low, low + 255));
    hn::StoreU(hn::U8FromU32(AsWords(rounded, 0xFF)), d8, run.bytes + i);
  }
}

void CropRun(const CropJob& job, int column, int row, Run& run) {
  const int pixels = std::min(kRun, job.output_size.width - column);
  run.count = (pixels + kLanes - 1) / kLanes * kLanes;
  const PlaneLayout& source = job.planes[0].layout;
  if (job.zero_border) std::fill_n(run.coverage, run.count, 1.0F);
  Place(job.x, column, row, source.width, job.zero_border, run.x, run);
  Place(job.y, column, row, source.height, job.zero_border, run.y, run);
  Locate(source, run);

  const float* red = run.channels[job.blue_first ? 2 : 0];
  const float* green = run.channels[1];
  const float* blue = run.channels[job.blue_first ? 0 : 2];
  if (job.plane_count > 1) {
    SampleYuv(job, run);
  } else if (source.channels > 1) {
    Sample<3>(job.planes[0], 0, run);
  } else {
    Sample<1>(job.planes[0], 0, run);
    green = blue = red;
  }

  void* const output_row = static_cast<uint8_t*>(job.output) + row * job.output_stride;
  const int first = column * job.output_channels;
  const int values = pixels * job.output_channels;
  if (job.output_type != DataType::kFloat32) {
    Interleave(job, red, green, blue, run, run.interleaved);
    RoundToBytes(values, job.output_type == DataType::kInt8, run);
    std::copy_n(run.bytes, values, static_cast<uint8_t*>(output_row) + first);
  } else if (pixels != run.count) {
    Interleave(job, red, green, blue, run, run.interleaved);
    std::copy_n(run.interleaved, values, static_cast<float*>(output_row) + first);
  } else {
    Interleave(job, red, green, blue, run, static_cast<float*>(output_row) + first);
  }
}

}  // namespace

void Crop(const CropJob& job) {
  // Going down narrow tiles keeps a turned crop's source rows in the cache from run to run.
  const int tile_rows = job.y.per_column != 0 ? 256 : 1;
  const Size size = job.output_size;
  Run run;
  for (int top = 0; top < size.height; top += tile_rows) {
    const int bottom = std::min(top + tile_rows, size.height);
    for (int column = 0; column < size.width; column += kRun) {
      for (int row = top; row < bottom; ++row) CropRun(job, column, row, run);
    }
  }
}

}  // namespace lissom::vision::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::vision {

void RunCrop(const CropJob& job) { LISSOM_SIMD_SELECT(Crop)(job); }

}  // namespace lissom::vision
#endif
