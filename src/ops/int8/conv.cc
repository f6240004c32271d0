// Each pixel's window is gathered into one run, which is a row of a matrix product. With the DSP
// extension, four such runs are widened to int16 in a tile. A word of weights is then unpacked once
// for 16 products, and the weights are read in the order in which a file stores them.

#include "ops/int8/conv.h"

#include <algorithm>
#include <cstring>

#include "ops/int8/dense.h"
#include "ops/int8/patch.h"

namespace lissom::ops::int8 {
namespace {

constexpr int32_t kTilePixels = 4;
// A step of the tile is four terms: each pixel's even pair, then each pixel's odd pair.
constexpr int32_t kStepTerms = 4;
constexpr int32_t kStepWords = 2 * kTilePixels;

LISSOM_INLINE int32_t DepthOf(const ConvLayer& layer) {
  return layer.window.y.taps * layer.window.x.taps * layer.input_channels;
}

LISSOM_INLINE bool IsPointwise(const Window& window) {
  return window.y.taps == 1 && window.x.taps == 1;
}

// Of a tile, or 0 for a layer that cannot fill one.
int32_t StepsOf(const ConvLayer& layer) {
  const int32_t depth = DepthOf(layer);
  const bool fills =
      depth >= kStepTerms && layer.window.y.output * layer.window.x.output >= kTilePixels;
  return fills ? (depth - 1) / kStepTerms + 1 : 0;
}

// For a count above 0. Runs are too short to repay a call to memcpy.
LISSOM_INLINE void CopyRun(const int8_t* from, int32_t count, int8_t* to) {
#if LISSOM_DSP
  if (count >= 4) {
    // The last word may overlap the one before it.
    int32_t i = count - 4;
    for (; i > 0; i -= 4) Store(Load(from + i), to + i);
    Store(Load(from), to);
  } else {
    to[0] = from[0];
    to[count >> 1] = from[count >> 1];
    to[count - 1] = from[count - 1];
  }
#else
  std::memcpy(to, from, count);
#endif
}

// Copies a window to `run`, with the zero point for its padding.
[[gnu::noinline]] void Gather(const ConvLayer& layer, const Patch& patch, int8_t* run) {
  const int32_t channels = layer.input_channels;
  const int32_t line = layer.window.x.taps * channels;
  if (patch.height != layer.window.y.taps || patch.width != layer.window.x.taps) {
    std::memset(run, layer.input_zero_point, DepthOf(layer));
    if (patch.width == 0) return;
    run += patch.first_y * line + patch.first_x * channels;
  }
  const auto copy_lines = [&](const int8_t* from, int32_t count, int8_t* to) {
    const int32_t step = patch.y_step;
    for (int32_t left = patch.height;; from += step, to += line) {
      CopyRun(from, count, to);
      if (--left == 0) break;
    }
  };
  const bool is_joined = patch.x_step == channels;
  const int32_t columns = is_joined ? 1 : patch.width;
  for (int32_t x = 0; x < columns; ++x) {
    copy_lines(patch.first + x * patch.x_step, is_joined ? patch.width * channels : channels,
               run + x * channels);
  }
}

#if LISSOM_DSP
// The terms in a tile's first step. The short step comes first, so that the whole word of weights
// that it reads lies inside their row.
LISSOM_INLINE int32_t LeadOf(int32_t depth) { return ((depth - 1) & (kStepTerms - 1)) + 1; }

// Puts one pixel's run into the tile, from `slot` on.
[[gnu::noinline]] void Widen(const int8_t* run, int32_t depth, int32_t zero_point, Word* slot) {
  const int32_t offset = OffsetPair(zero_point);
  const int8_t* const end = run + depth;
  int32_t word = Load(run);
  const int32_t lead = LeadOf(depth);
  if (lead != kStepTerms) {
    const uint32_t unused = ~uint32_t{0} << (8 * lead);
    word = static_cast<int32_t>((word & ~unused) |
                                (static_cast<uint8_t>(zero_point) * 0x01010101U & unused));
  }
  for (run += lead;; slot += kStepWords) {
    slot[0] = Even(word, offset);
    slot[kTilePixels] = Odd(word, offset);
    if (run == end) break;
    word = LoadNext(run);
  }
}

struct TileSums {
  int32_t a;
  int32_t b;
  int32_t c;
  int32_t d;

  // One LDM brings a pair of each pixel. It needs its registers in order, so they are named.
  LISSOM_INLINE void AddPairs(const Word*& tile, int32_t weights) {
    asm volatile(
        "ldmia %[tile]!, {r0-r3}\n"
        "smlad %[a], r0, %[weights], %[a]\n"
        "smlad %[b], r1, %[weights], %[b]\n"
        "smlad %[c], r2, %[weights], %[c]\n"
        "smlad %[d], r3, %[weights], %[d]"
        : [a] "+r"(a), [b] "+r"(b), [c] "+r"(c), [d] "+r"(d), [tile] "+r"(tile)
        : [weights] "r"(weights)
        : "r0", "r1", "r2", "r3", "memory");
  }
  LISSOM_INLINE void AddStep(const Word*& tile, int32_t weights) {
    AddPairs(tile, Even(weights));
    AddPairs(tile, Odd(weights));
  }
};

// Computes every channel of a tile's pixels.
[[gnu::noinline]] void MultiplyTile(const ConvLayer& layer, int32_t depth, const Word* tile,
                                    int8_t* output) {
  const int32_t lead = LeadOf(depth);
  const int32_t later_steps = (depth - lead) / kStepTerms;
  const Word* const end = tile + (later_steps + 1) * kStepWords;
  const uint32_t entry = later_steps == 0 ? 8 : later_steps & 7;
  const int32_t channels = layer.output_channels;
  const int8_t* weights = layer.weights.data();
  const int32_t* const bias = layer.output.bias.empty() ? nullptr : layer.output.bias.data();
  const int32_t* const significands = layer.output.significands.data();
  const int8_t* const shifts = layer.output.shifts.data();
  const int32_t rounding = RoundingOf(layer.output.zero_point);
  int32_t channel = 0;
  do {
    const int32_t start = bias != nullptr ? bias[channel] : 0;
    TileSums sums{start, start, start, start};
    const Word* next = tile;
    sums.AddStep(next, Load(weights));
    weights += lead;
    // Eight steps a turn, entered part of the way through.
    switch (entry) {
      case 0:
        do {
          sums.AddStep(next, LoadNext(weights));
          [[fallthrough]];
          case 7:
            sums.AddStep(next, LoadNext(weights));
            [[fallthrough]];
          case 6:
            sums.AddStep(next, LoadNext(weights));
            [[fallthrough]];
          case 5:
            sums.AddStep(next, LoadNext(weights));
            [[fallthrough]];
          case 4:
            sums.AddStep(next, LoadNext(weights));
            [[fallthrough]];
          case 3:
            sums.AddStep(next, LoadNext(weights));
            [[fallthrough]];
          case 2:
            sums.AddStep(next, LoadNext(weights));
            [[fallthrough]];
          case 1:
            sums.AddStep(next, LoadNext(weights));
        } while (next != end);
        break;
      default:
        break;
    }
    const int32_t significand = significands[channel];
    const int32_t shift = shifts[channel];
    int8_t* const first = output + channel;
    if (shift < 0) [[likely]] {
      first[0] = RequantizeSmall(sums.a, significand, ~shift, rounding);
      first[channels] = RequantizeSmall(sums.b, significand, ~shift, rounding);
      first[2 * channels] = RequantizeSmall(sums.c, significand, ~shift, rounding);
      first[3 * channels] = RequantizeSmall(sums.d, significand, ~shift, rounding);
    } else {
      first[0] = Requantize(sums.a, significand, shift, rounding >> 1);
      first[channels] = Requantize(sums.b, significand, shift, rounding >> 1);
      first[2 * channels] = Requantize(sums.c, significand, shift, rounding >> 1);
      first[3 * channels] = Requantize(sums.d, significand, shift, rounding >> 1);
    }
  } while (++channel != channels);
}
#endif

}  // namespace

void ConvRows(const ConvLayer& layer, const int8_t* input, int32_t first_input_row, IndexRange rows,
              int8_t* output, void* scratch) {
  const int32_t depth = DepthOf(layer);
  const int32_t channels = layer.output_channels;
  const int32_t steps = StepsOf(layer);
  int8_t* const gathered = IsPointwise(layer.window) ? nullptr
                                                     : static_cast<int8_t*>(scratch) +
                                                           sizeof(int32_t) * kStepWords * steps;
  [[maybe_unused]] const int32_t tiled =
      steps == 0 ? 0 : rows.size() * layer.window.x.output & -kTilePixels;
  int32_t pixel = 0;
  ForEachPatch(layer.window, layer.input_channels, input, first_input_row, rows,
               [&](const Patch& patch) {
                 const int8_t* run = patch.first;
                 if (gathered != nullptr) {
                   Gather(layer, patch, gathered);
                   run = gathered;
                 }
#if LISSOM_DSP
                 if (pixel < tiled) {
                   Word* const tile = static_cast<Word*>(scratch);
                   const int32_t slot = pixel++ & (kTilePixels - 1);
                   Widen(run, depth, layer.input_zero_point, tile + slot);
                   if (slot != kTilePixels - 1) return;
                   int8_t* const first = output + (pixel - kTilePixels) * channels;
                   MultiplyTile(layer, depth, tile, first);
                   layer.output.limits.Apply(first, output + pixel * channels);
                   return;
                 }
#endif
                 Dense({channels, depth, layer.input_zero_point, layer.weights, layer.output}, run,
                       output + pixel++ * channels);
               });
}

int64_t ConvScratchBytes(const ConvLayer& layer) {
  return int64_t{sizeof(int32_t)} * kStepWords * StepsOf(layer) +
         (IsPointwise(layer.window) ? 0 : DepthOf(layer));
}

ConvLayer ArrangeAsConv(const ConvLayer& depthwise, std::span<int8_t> weights) {
  const int32_t taps = DepthOf(depthwise);
  const int32_t channels = depthwise.output_channels;
  for (int32_t tap = 0; tap < taps; ++tap) {
    for (int32_t channel = 0; channel < channels; ++channel) {
      weights[channel * taps + tap] = depthwise.weights[tap * channels + channel];
    }
  }
  ConvLayer layer = depthwise;
  layer.weights = weights.first(depthwise.weights.size());
  return layer;
}

}  // namespace lissom::ops::int8
