#include "ops/int8/conv.h"

#include <algorithm>
#include <cstring>

#include "ops/int8/dense.h"
#include "ops/int8/patch.h"
#include "ops/int8/tile.h"

namespace lissom::ops::int8 {
namespace {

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
      depth >= kTileStepTerms && layer.window.y.output * layer.window.x.output >= kTilePixels;
  return fills ? (depth - 1) / kTileStepTerms + 1 : 0;
}

// For a count above 0. Runs are too short to repay a call to memcpy.
LISSOM_INLINE void CopyRun(const int8_t* from, int32_t count, int8_t* to) {
#if LISSOM_DSP
  if (count >= 4) {
    // The last word may overlap the one before it.
    for (int32_t i = count - 4; i > 0; i -= 4) Store(Load(from + i), to + i);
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

// Returns a pixel's window as one run, with the zero point for its padding. Unless the layer is
// pointwise, that is a copy in `buffer`.
LISSOM_HOT const int8_t* Gather(const ConvLayer& layer, const Band& band, int32_t y, int32_t x,
                                int8_t* buffer) {
  const Patch patch = band.PatchAt(y, x);
  if (IsPointwise(layer.window)) return patch.first;
  const int32_t channels = band.channels;
  const int32_t line = layer.window.x.taps * channels;
  if (patch.height != layer.window.y.taps || patch.width != layer.window.x.taps) {
    std::memset(buffer, layer.input_zero_point, DepthOf(layer));
  }
  const bool is_joined = band.x_step == channels && patch.width != 0;
  const int32_t count = is_joined ? patch.width * channels : channels;
  const int32_t y_step = band.y_step;
  for (int32_t column = is_joined ? 0 : patch.width - 1; column >= 0; --column) {
    const int8_t* const from = patch.first + column * band.x_step;
    int8_t* const to = buffer + patch.first_y * line + (patch.first_x + column) * channels;
    for (int32_t i = 0; i < patch.height; ++i) CopyRun(from + i * y_step, count, to + i * line);
  }
  return buffer;
}

// Apart, so that its frame is not on the stack beneath the tiles' loops.
[[gnu::noinline]] void MultiplyPixel(const ConvLayer& layer, const int8_t* run, int8_t* output) {
  Dense(
      {layer.output_channels, DepthOf(layer), layer.input_zero_point, layer.weights, layer.output},
      run, output);
}

}  // namespace

LISSOM_HOT void ConvRows(const ConvLayer& layer, const int8_t* input, int32_t first_input_row,
                         IndexRange rows, int8_t* output, void* scratch) {
  const Window& window = layer.window;
  const Band band(window, layer.input_channels, input, first_input_row);
  const int32_t steps = StepsOf(layer);
  int8_t* const buffer =
      IsPointwise(window) ? nullptr : static_cast<int8_t*>(scratch) + kTileStepBytes * steps;
  int32_t left = rows.size() * window.x.output;
  int32_t y = rows.begin;
  int32_t x = 0;
  const auto gather_next = [&] {
    const int8_t* const run = Gather(layer, band, y, x, buffer);
    if (++x == window.x.output) {
      x = 0;
      ++y;
    }
    return run;
  };
#if LISSOM_DSP
  if (steps != 0 && left >= kTilePixels) {
    Tile tile(layer, DepthOf(layer), scratch);
    const int32_t line = window.x.taps * band.channels;
    const int32_t pixel_step = std::min(window.x.stride, window.x.input) * band.channels;
    // The pixels of such a layer are evenly spaced even across rows.
    const bool is_flat = IsPointwise(window) && window.x.stride == 1 && window.y.stride == 1;
    int8_t* const begin = output;
    for (; left >= kTilePixels;
         left -= kTilePixels, output += kTilePixels * layer.output_channels) {
      const int32_t top = y * window.y.stride - window.y.padding;
      const int32_t column = x * window.x.stride - window.x.padding;
      if (is_flat ||
          (x + kTilePixels <= window.x.output && top >= 0 && top <= band.last_top && column >= 0 &&
           column + (kTilePixels - 1) * window.x.stride <= band.last_left &&
           band.x_step == band.channels)) {
        tile.Fill(input + (top - first_input_row) * band.row_size + column * band.channels,
                  pixel_step, line, band.y_step);
        for (x += kTilePixels; x >= window.x.output; x -= window.x.output) ++y;
      } else {
        for (int32_t pixel = 0; pixel < kTilePixels; ++pixel) tile.FillPixel(pixel, gather_next());
      }
      tile.Multiply(output);
    }
    layer.output.limits.Apply(begin, output);
  }
#endif
  for (; left > 0; --left, output += layer.output_channels)
    MultiplyPixel(layer, gather_next(), output);
}

int64_t ConvScratchBytes(const ConvLayer& layer) {
  return int64_t{kTileStepBytes} * StepsOf(layer) +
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
