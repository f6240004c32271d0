// Works on four channels at a time. A strip of three input rows is widened to int16 once, column by
// column, and so are the weights. Each output is then three neighbouring columns times those, with
// no unpacking and no test for an edge.

#include "ops/int8/depthwise_3x3.h"

#include <algorithm>

#include "ops/int8/loops.h"

#if LISSOM_DSP
namespace lissom::ops::int8 {
namespace {

constexpr int32_t kGroup = 4;
constexpr int32_t kTaps = 3;
// For 12 outputs, or 6 at stride 2, which divide the usual widths. A strip is on the stack.
constexpr int32_t kStripColumns = 14;

// Assigning an empty column would call memset.
LISSOM_INLINE void Clear(volatile Column& column) {
  column.a = 0;
  column.c = 0;
  column.ac = 0;
  column.b = 0;
  column.d = 0;
  column.bd = 0;
}

// MultiplyColumns for any multipliers.
[[gnu::noinline]] void MultiplyColumnsSlowly(const ChannelGroup& group, const Column* columns,
                                             int8_t* output, const int8_t* end) {
  for (; output != end; output += group.output_step) {
    int32_t sums[kGroup] = {group.bias[0], group.bias[1], group.bias[2], group.bias[3]};
    for (const Column& weights : group.weights) {
      const Column& inputs = *columns++;
      sums[0] = __smlad(inputs.a, weights.a, sums[0]);
      sums[1] = __smlad(inputs.b, weights.b, sums[1]);
      sums[2] = __smlad(inputs.c, weights.c, sums[2]);
      sums[3] = __smlad(inputs.d, weights.d, sums[3]);
      AddLowLow(sums[0], inputs.ac, weights.ac);
      AddLowLow(sums[1], inputs.bd, weights.bd);
      AddHighHigh(sums[2], inputs.ac, weights.ac);
      AddHighHigh(sums[3], inputs.bd, weights.bd);
    }
    columns -= group.rewind / sizeof(Column);
    for (int32_t i = 0; i < kGroup; ++i) {
      const ChannelGroup::Scale& scale = (i < 2 ? group.first_scales : group.last_scales)[i & 1];
      const auto significand = static_cast<uint32_t>(scale.doubled_significand) >> 1;
      output[i] = Requantize(sums[i], static_cast<int32_t>(significand), ~scale.flipped_shift,
                             group.rounding >> 1);
    }
  }
}

LISSOM_HOT void SetChannels(const ConvLayer& layer, int32_t first, ChannelGroup& group) {
  const OutputStage& stage = layer.output;
  const int32_t step = layer.output_channels;
  const int8_t* const weights = layer.weights.data() + first;
  WidenColumns(
      {{weights, weights + kTaps * step, weights + 2 * kTaps * step}, {step, step, step}, 0}, 0,
      group.weights, group.weights + kTaps);
  static constexpr int32_t kNoBias[kGroup] = {};
  const int32_t* const bias = stage.bias.empty() ? kNoBias : stage.bias.data() + first;
  const int32_t* const significands = stage.significands.data() + first;
  const int8_t* const shifts = stage.shifts.data() + first;
#pragma GCC unroll 4
  for (int32_t i = 0; i < kGroup; ++i) {
    group.bias[i] = bias[i];
    (i < 2 ? group.first_scales : group.last_scales)[i & 1] = {Doubled(significands[i]),
                                                               ~shifts[i]};
  }
}

}  // namespace

bool Suits3x3(const ConvLayer& layer) {
  const Window& window = layer.window;
  return window.y.taps == kTaps && window.x.taps == kTaps && window.y.dilation == 1 &&
         window.x.dilation == 1 && window.x.stride <= kTaps &&
         layer.input_channels == layer.output_channels;
}

LISSOM_HOT void Depthwise3x3Rows(const ConvLayer& layer, const int8_t* input,
                                 int32_t first_input_row, IndexRange rows, int8_t* output) {
  const WindowAxis& down = layer.window.y;
  const WindowAxis& across = layer.window.x;
  const int32_t channels = layer.output_channels;
  ColumnSource source;
  source.offset = OffsetPair(layer.input_zero_point);
  const uint32_t zero_points = static_cast<uint8_t>(layer.input_zero_point) * 0x01010101U;
  const int32_t strip_outputs = (kStripColumns - kTaps) / across.stride + 1;
  const auto* padding = reinterpret_cast<const int8_t*>(&zero_points);
  const int32_t row_size = across.input * channels;
  source.steps[1] = channels;
  ChannelGroup group;
  group.rounding = RoundingOf(layer.output.zero_point);
  group.output_step = channels;
  group.rewind = (kTaps - across.stride) * static_cast<int32_t>(sizeof(Column));
  Column strip[kStripColumns];
  for (int32_t first = 0; first <= channels - kGroup; first += kGroup) {
    SetChannels(layer, first, group);
    const auto multiply =
        AreSmall(layer.output.shifts.data() + first) ? MultiplyColumns : MultiplyColumnsSlowly;
    int8_t* next = output + first;
    for (int32_t y = rows.begin; y < rows.end; ++y) {
      const int32_t top = y * down.stride - down.padding;
      const int8_t* const middle = input + (top + 1 - first_input_row) * row_size + first;
      // The padding is at most one row or column on each side. A row of it stays on one word.
      const bool has_top = top >= 0;
      const bool has_bottom = top + kTaps <= down.input;
      source.rows[0] = has_top ? middle - row_size : padding;
      source.rows[1] = middle;
      source.rows[2] = has_bottom ? middle + row_size : padding;
      source.steps[0] = has_top ? channels : 0;
      source.steps[2] = has_bottom ? channels : 0;
      for (int32_t x = 0; x < across.output; x += strip_outputs) {
        const int32_t count = std::min(strip_outputs, across.output - x);
        int32_t from = x * across.stride - across.padding;
        Column* begin = strip;
        Column* end = strip + (count - 1) * across.stride + kTaps;
        if (from + (end - begin) > across.input) Clear(*--end);
        if (from < 0) {
          Clear(*begin++);
          from = 0;
        }
        WidenColumns(source, from, begin, end);
        int8_t* const past = next + count * channels;
        multiply(group, strip, next, past);
        next = past;
      }
    }
  }
}

}  // namespace lissom::ops::int8
#endif
