// With the DSP extension a pixel's channels are computed four at a time, from one word of weights
// for each tap. Taps in the padding are skipped.

#include "ops/int8/depthwise.h"

#include "ops/int8/patch.h"

namespace lissom::ops::int8 {
namespace {

// The weights of a patch's first tap.
LISSOM_INLINE const int8_t* FirstWeights(const ConvLayer& layer, const Patch& patch) {
  return layer.weights.data() +
         (patch.first_y * layer.window.x.taps + patch.first_x) * layer.output_channels;
}

// Computes a pixel's channels from `first` on.
[[gnu::noinline]] void ComputeSingly(const ConvLayer& layer, const Patch& patch, int32_t first,
                                     int8_t* output) {
  const int32_t channels = layer.output_channels;
  const int32_t multiplier = channels / layer.input_channels;
  const int32_t zero_point = layer.input_zero_point;
  const int32_t line = layer.window.x.taps * channels;
  const int32_t x_step = patch.x_step;
  const int32_t reach = patch.width * channels;
  const int8_t* const weights = patch.width == 0 ? nullptr : FirstWeights(layer, patch);
  const OutputStage& stage = layer.output;
  for (int32_t channel = first; channel < channels; ++channel) {
    uint32_t sum = stage.bias.empty() ? 0 : stage.bias[channel];
    const int32_t source = multiplier == 1 ? channel : channel / multiplier;
    for (int32_t y = 0; reach != 0 && y < patch.height; ++y) {
      const int8_t* const from = patch.first + source + y * patch.y_step;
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

// The sums of four neighbouring channels.
struct GroupSums {
  int32_t a;
  int32_t b;
  int32_t c;
  int32_t d;

  // Each channel has its own input.
  LISSOM_INLINE void AddTap(int32_t inputs, int32_t offset, int32_t weights) {
    const int32_t even_inputs = Even(inputs, offset);
    const int32_t even_weights = Even(weights);
    AddLowLow(a, even_inputs, even_weights);
    AddHighHigh(c, even_inputs, even_weights);
    const int32_t odd_inputs = Odd(inputs, offset);
    const int32_t odd_weights = Odd(weights);
    AddLowLow(b, odd_inputs, odd_weights);
    AddHighHigh(d, odd_inputs, odd_weights);
  }

  // The channels share one input.
  LISSOM_INLINE void AddSharedTap(int32_t input, int32_t weights) {
    const int32_t even = Even(weights);
    AddLowLow(a, input, even);
    AddLowHigh(c, input, even);
    const int32_t odd = Odd(weights);
    AddLowLow(b, input, odd);
    AddLowHigh(d, input, odd);
  }
};

// Computes the whole groups of one pixel. `add_line(sums, inputs, weights)` adds a line of taps,
// and `source(channel)` is the input channel of a group.
template <typename Source, typename AddLine>
LISSOM_INLINE void ComputeGroups(const ConvLayer& layer, const Patch& patch, int8_t* output,
                                 Source source, AddLine add_line) {
  const OutputStage& stage = layer.output;
  const int32_t* const bias = stage.bias.empty() ? nullptr : stage.bias.data();
  const int32_t line = layer.window.x.taps * layer.output_channels;
  const int8_t* const first_weights = FirstWeights(layer, patch);
  const int32_t rounding = RoundingOf(stage.zero_point);
  int32_t channel = (layer.output_channels & -kGroup) - kGroup;
  do {
    GroupSums sums{};
    if (bias != nullptr) {
      const int32_t* const own = bias + channel;
      sums = {own[0], own[1], own[2], own[3]};
    }
    const int8_t* inputs = patch.first + source(channel);
    const int8_t* weights = first_weights + channel;
    for (int32_t left = patch.height;; inputs += patch.y_step, weights += line) {
      add_line(sums, inputs, weights);
      if (--left == 0) break;
    }
    const int32_t* const significands = stage.significands.data() + channel;
    const int8_t* const shifts = stage.shifts.data() + channel;
    int8_t* const to = output + channel;
    if (const uint32_t flipped = ~Load(shifts); (flipped & 0x80808080) == 0) [[likely]] {
      to[0] = RequantizeSmall(sums.a, significands[0], flipped, rounding);
      to[1] = RequantizeSmall(sums.b, significands[1], flipped >> 8, rounding);
      to[2] = RequantizeSmall(sums.c, significands[2], flipped >> 16, rounding);
      to[3] = RequantizeSmall(sums.d, significands[3], flipped >> 24, rounding);
    } else {
      to[0] = Requantize(sums.a, significands[0], shifts[0], rounding >> 1);
      to[1] = Requantize(sums.b, significands[1], shifts[1], rounding >> 1);
      to[2] = Requantize(sums.c, significands[2], shifts[2], rounding >> 1);
      to[3] = Requantize(sums.d, significands[3], shifts[3], rounding >> 1);
    }
    channel -= kGroup;
  } while (channel >= 0);
}

// For a multiplier of 1, and lines of 1 to 3 taps with nothing between them.
template <int kWidth>
[[gnu::noinline]] void ComputeNarrow(const ConvLayer& layer, const Patch& patch, int8_t* output) {
  const int32_t offset = OffsetPair(layer.input_zero_point);
  const int32_t step = layer.output_channels;
  ComputeGroups(
      layer, patch, output, [](int32_t channel) { return channel; },
      [=](GroupSums& sums, const int8_t* inputs, const int8_t* weights) {
        sums.AddTap(Load(inputs), offset, Load(weights));
        if constexpr (kWidth > 1) sums.AddTap(LoadAt(inputs, step), offset, LoadAt(weights, step));
        if constexpr (kWidth > 2)
          sums.AddTap(LoadAt<1>(inputs, step), offset, LoadAt<1>(weights, step));
      });
}

// For a multiplier of 1.
[[gnu::noinline]] void ComputeWide(const ConvLayer& layer, const Patch& patch, int8_t* output) {
  const int32_t offset = OffsetPair(layer.input_zero_point);
  const int32_t step = layer.output_channels;
  const int32_t reach = patch.width * step;
  ComputeGroups(
      layer, patch, output, [](int32_t channel) { return channel; },
      [&](GroupSums& sums, const int8_t* inputs, const int8_t* weights) {
        const int8_t* const end = weights + reach;
        do {
          sums.AddTap(Load(inputs), offset, Load(weights));
          inputs += patch.x_step;
          weights += step;
        } while (weights != end);
      });
}

// For a multiplier that is a whole number of groups.
[[gnu::noinline]] void ComputeShared(const ConvLayer& layer, const Patch& patch, int8_t* output) {
  const int32_t zero_point = layer.input_zero_point;
  const int32_t step = layer.output_channels;
  const int32_t x_step = patch.x_step;
  const int32_t multiplier = step / layer.input_channels;
  const int32_t reach = patch.width * step;
  ComputeGroups(
      layer, patch, output, [=](int32_t channel) { return channel / multiplier; },
      [=](GroupSums& sums, const int8_t* inputs, const int8_t* weights) {
        const int8_t* const end = weights + reach;
        do {
          sums.AddSharedTap(*inputs - zero_point, Load(weights));
          inputs += x_step;
          weights += step;
        } while (weights != end);
      });
}
#endif

}  // namespace

void DepthwiseRows(const ConvLayer& layer, const int8_t* input, int32_t first_input_row,
                   IndexRange rows, int8_t* output) {
  const int32_t channels = layer.output_channels;
  int8_t* next = output;
#if LISSOM_DSP
  const int32_t multiplier = channels / layer.input_channels;
  const int32_t grouped = multiplier == 1 || multiplier % kGroup == 0 ? channels & -kGroup : 0;
#endif
  ForEachPatch(layer.window, layer.input_channels, input, first_input_row, rows,
               [&](const Patch& patch) {
                 int32_t done = 0;
#if LISSOM_DSP
                 if (grouped != 0 && patch.width != 0) {
                   if (multiplier != 1) {
                     ComputeShared(layer, patch, next);
                   } else if (patch.width > 3 || patch.x_step != channels) {
                     ComputeWide(layer, patch, next);
                   } else if (patch.width == 3) {
                     ComputeNarrow<3>(layer, patch, next);
                   } else if (patch.width == 2) {
                     ComputeNarrow<2>(layer, patch, next);
                   } else {
                     ComputeNarrow<1>(layer, patch, next);
                   }
                   done = grouped;
                 }
#endif
                 if (done != channels) ComputeSingly(layer, patch, done, next);
                 next += channels;
               });
  layer.output.limits.Apply(output, next);
}

}  // namespace lissom::ops::int8
