// With the DSP extension a pixel's channels are computed four at a time, from one word of weights
// for each tap. Taps in the padding are skipped. The usual 3x3 window has a kernel of its own.

#include "ops/int8/depthwise.h"

#include "ops/int8/depthwise_3x3.h"
#include "ops/int8/patch.h"

namespace lissom::ops::int8 {
namespace {

// The weights of a patch's first tap.
LISSOM_INLINE const int8_t* FirstWeights(const ConvLayer& layer, const Patch& patch) {
  return layer.weights.data() +
         (patch.first_y * layer.window.x.taps + patch.first_x) * layer.output_channels;
}

// Computes a pixel's channels from `first` on.
LISSOM_HOT void ComputeSingly(const ConvLayer& layer, const Band& band, const Patch& patch,
                              int32_t first, int8_t* output) {
  const int32_t channels = layer.output_channels;
  const int32_t multiplier = channels / layer.input_channels;
  const int32_t zero_point = layer.input_zero_point;
  const int32_t line = layer.window.x.taps * channels;
  const int32_t x_step = band.x_step;
  const int32_t reach = patch.width * channels;
  const int8_t* const weights = FirstWeights(layer, patch);
  const OutputStage& stage = layer.output;
  for (int32_t channel = first; channel < channels; ++channel) {
    uint32_t sum = stage.bias.empty() ? 0 : stage.bias[channel];
    const int32_t source = multiplier == 1 ? channel : channel / multiplier;
    for (int32_t y = 0; y < patch.height; ++y) {
      const int8_t* const from = patch.first + source + y * band.y_step;
      const int8_t* const factors = weights + channel + y * line;
      int32_t i = 0;
      int32_t k = 0;
      do {
        sum += (from[i] - zero_point) * factors[k];
        i += x_step;
        k += channels;
      } while (k != reach);
    }
    output[channel] = RequantizeInline(static_cast<int32_t>(sum), stage.significands[channel],
                                       stage.shifts[channel], stage.zero_point);
  }
}

#if LISSOM_DSP
constexpr int32_t kGroup = 4;

// A patch's taps as lines of one length, which is not 0.
struct Lines {
  int32_t input_step;  // From one tap to the next.
  int32_t weight_step;
  int32_t reach;       // In the weights, from a line's first tap to past its last.
  int32_t input_skip;  // From there to the next line.
  int32_t weight_skip;
  int32_t count;
};

// Adds a group's terms. With `kShared` its channels have one input, and `zero` is the zero point;
// otherwise each has its own, and `zero` is an OffsetPair.
template <bool kShared>
LISSOM_HOT void AddLines(const Lines& lines, const int8_t* inputs, const int8_t* weights,
                         int32_t zero, Word* totals) {
  int32_t a = 0;
  int32_t b = 0;
  int32_t c = 0;
  int32_t d = 0;
  const int32_t input_step = lines.input_step;
  const int32_t weight_step = lines.weight_step;
  for (int32_t left = lines.count;; inputs += lines.input_skip, weights += lines.weight_skip) {
    const int8_t* const end = weights + lines.reach;
    do {
      const int32_t word = Load(weights);
      if constexpr (kShared) {
        const int32_t input = *inputs - zero;
        AddLowLow(a, input, Even(word));
        AddLowHigh(c, input, Even(word));
        const int32_t odd = Odd(word);
        AddLowLow(b, input, odd);
        AddLowHigh(d, input, odd);
      } else {
        const int32_t own = Load(inputs);
        AddLowLow(a, Even(own, zero), Even(word));
        AddHighHigh(c, Even(own, zero), Even(word));
        const int32_t odd_inputs = Odd(own, zero);
        const int32_t odd = Odd(word);
        AddLowLow(b, odd_inputs, odd);
        AddHighHigh(d, odd_inputs, odd);
      }
      inputs += input_step;
      weights += weight_step;
    } while (weights != end);
    if (--left == 0) break;
  }
  totals[0] = a;
  totals[1] = b;
  totals[2] = c;
  totals[3] = d;
}

// Computes a pixel's first `count` channels, for a multiplier of 1 or of whole groups.
LISSOM_HOT void ComputeGroups(const ConvLayer& layer, const Band& band, const Patch& patch,
                              int32_t count, int8_t* output) {
  const int32_t channels = layer.output_channels;
  const int32_t line = layer.window.x.taps * channels;
  // A single column, as in models of sound, is one line.
  const Lines lines = patch.width == 1 ? Lines{band.y_step, line, patch.height * line, 0, 0, 1}
                                       : Lines{band.x_step,
                                               channels,
                                               patch.width * channels,
                                               band.y_step - patch.width * band.x_step,
                                               line - patch.width * channels,
                                               patch.height};
  const int8_t* const weights = FirstWeights(layer, patch);
  const int32_t multiplier = channels / layer.input_channels;
  const int32_t zero =
      multiplier == 1 ? OffsetPair(layer.input_zero_point) : layer.input_zero_point;
  const auto add_lines = multiplier == 1 ? AddLines<false> : AddLines<true>;
  const OutputStage& stage = layer.output;
  const int32_t rounding = RoundingOf(stage.zero_point);
  for (int32_t first = 0; first < count; first += kGroup) {
    uint32_t sums[kGroup];
    add_lines(lines, patch.first + first / multiplier, weights + first, zero,
              reinterpret_cast<Word*>(sums));
    const int8_t* const shifts = stage.shifts.data() + first;
    if (!AreSmall(shifts) || stage.bias.empty()) {
      stage.Finish(sums, first, kGroup, output + first);
      continue;
    }
    const int32_t* const bias = stage.bias.data() + first;
    const int32_t* const significands = stage.significands.data() + first;
#pragma GCC unroll 4
    for (int32_t i = 0; i < kGroup; ++i) {
      output[first + i] = RequantizeSmall(static_cast<int32_t>(sums[i] + bias[i]),
                                          Doubled(significands[i]), ~shifts[i], rounding);
    }
  }
}
#endif

}  // namespace

void DepthwiseRows(const ConvLayer& layer, const int8_t* input, int32_t first_input_row,
                   IndexRange rows, int8_t* output) {
  const int32_t channels = layer.output_channels;
  const int32_t width = layer.window.x.output;
  int8_t* const end = output + rows.size() * width * channels;
  int32_t done = 0;  // Channels of every pixel.
#if LISSOM_DSP
  const int32_t multiplier = channels / layer.input_channels;
  const int32_t grouped = multiplier == 1 || multiplier % kGroup == 0 ? channels & -kGroup : 0;
  if (Suits3x3(layer)) {
    Depthwise3x3Rows(layer, input, first_input_row, rows, output);
    done = grouped;
  }
#endif
  if (done != channels) {
    const Band band(layer.window, layer.input_channels, input, first_input_row);
    int8_t* next = output;
    for (int32_t y = rows.begin; y < rows.end; ++y) {
      for (int32_t x = 0; x < width; ++x, next += channels) {
        const Patch patch = band.PatchAt(y, x);
        int32_t first = done;
#if LISSOM_DSP
        if (first != grouped && patch.width != 0) {
          ComputeGroups(layer, band, patch, grouped, next);
          first = grouped;
        }
#endif
        if (first != channels) ComputeSingly(layer, band, patch, first, next);
      }
    }
  }
  layer.output.limits.Apply(output, end);
}

}  // namespace lissom::ops::int8
