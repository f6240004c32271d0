#include "ops/int8/pool.h"

#include <algorithm>

#include "ops/int8/patch.h"

namespace lissom::ops::int8 {
namespace {

// Calls `visit(values)` for each pixel of a patch, pointing at `channel`.
template <typename Visit>
LISSOM_INLINE void ForEachTap(const Band& band, const Patch& patch, int32_t channel, Visit visit) {
  const int32_t step = band.channels;
  const int32_t reach = patch.width * step;
  int32_t y = 0;
  do {
    const int8_t* const line = patch.first + y * band.row_size + channel;
    int32_t i = 0;
    do {
      visit(line + i);
      i += step;
    } while (i != reach);
  } while (++y != patch.height);
}

// Ties round away from zero.
LISSOM_INLINE int8_t Mean(int32_t sum, int32_t count) {
  return static_cast<int8_t>((sum + (sum > 0 ? count >> 1 : -(count >> 1))) / count);
}

LISSOM_HOT void AveragePixel(const Band& band, const Patch& patch, int8_t* output) {
  const int32_t channels = band.channels;
  const int32_t count = patch.height * patch.width;
  int32_t channel = 0;
#if LISSOM_DSP
  // The sum of 256 values fits half a word.
  for (; count <= 256 && channel <= channels - 4; channel += 4) {
    int32_t even = 0;
    int32_t odd = 0;
    ForEachTap(band, patch, channel, [&](const int8_t* values) {
      const int32_t word = Load(values);
      even = Even(word, even);
      odd = Odd(word, odd);
    });
    output[channel] = Mean(static_cast<int16_t>(even), count);
    output[channel + 1] = Mean(static_cast<int16_t>(odd), count);
    output[channel + 2] = Mean(even >> 16, count);
    output[channel + 3] = Mean(odd >> 16, count);
  }
#endif
  for (; channel < channels; ++channel) {
    int32_t sum = 0;
    ForEachTap(band, patch, channel, [&](const int8_t* values) { sum += *values; });
    output[channel] = Mean(sum, count);
  }
}

LISSOM_HOT void MaxPixel(const Band& band, const Patch& patch, int8_t* output) {
  const int32_t channels = band.channels;
  int32_t channel = 0;
#if LISSOM_DSP
  for (; channel <= channels - 4; channel += 4) {
    auto largest = static_cast<int32_t>(0x80808080);
    ForEachTap(band, patch, channel,
               [&](const int8_t* values) { largest = Larger(largest, Load(values)); });
    Store(largest, output + channel);
  }
#endif
  for (; channel < channels; ++channel) {
    int8_t largest = INT8_MIN;
    ForEachTap(band, patch, channel,
               [&](const int8_t* values) { largest = std::max(largest, *values); });
    output[channel] = largest;
  }
}

void PoolRows(const PoolLayer& layer, const int8_t* input, int32_t first_input_row, IndexRange rows,
              int8_t* output, void (*compute)(const Band&, const Patch&, int8_t*)) {
  int8_t* next = output;
  const Band band(layer.window, layer.channels, input, first_input_row);
  for (int32_t y = rows.begin; y < rows.end; ++y) {
    for (int32_t x = 0; x < layer.window.x.output; ++x, next += layer.channels) {
      compute(band, band.PatchAt(y, x), next);
    }
  }
  layer.limits.Apply(output, next);
}

}  // namespace

void AveragePoolRows(const PoolLayer& layer, const int8_t* input, int32_t first_input_row,
                     IndexRange rows, int8_t* output) {
  PoolRows(layer, input, first_input_row, rows, output, AveragePixel);
}

void MaxPoolRows(const PoolLayer& layer, const int8_t* input, int32_t first_input_row,
                 IndexRange rows, int8_t* output) {
  PoolRows(layer, input, first_input_row, rows, output, MaxPixel);
}

}  // namespace lissom::ops::int8
