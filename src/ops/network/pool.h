// The portable pooling kernel.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "ops/common/activation.h"
#include "ops/common/window.h"

namespace lissom::ops {

// Each reduction starts a State, adds the window's values to it, and finishes with their count.

template <typename T>
struct MaxReduction {
  using Value = T;
  using State = T;
  static constexpr State kStart = std::numeric_limits<T>::lowest();
  static State Add(State state, T value) { return std::max(state, value); }
  static T Finish(State state, int32_t) { return state; }
};

// Integers round ties away from zero.
template <typename T>
struct AverageReduction {
  using Value = T;
  using State = std::conditional_t<std::is_integral_v<T>, int64_t, T>;
  static constexpr State kStart = 0;
  static State Add(State state, T value) { return state + value; }
  static T Finish(State sum, int32_t count) {
    if constexpr (std::is_integral_v<T>) sum += sum > 0 ? count / 2 : -(count / 2);
    return static_cast<T>(sum / static_cast<State>(count));
  }
};

struct L2Reduction {
  using Value = float;
  using State = float;
  static constexpr State kStart = 0;
  static State Add(State state, float value) { return state + value * value; }
  static float Finish(State sum, int32_t count) {
    return std::sqrt(sum / static_cast<float>(count));
  }
};

// Computes output `rows` of one image; the pointers are as in ConvRows. Padding is left out of
// each window. The window has no dilation, so it always covers some input.
template <typename Reduction, typename T = typename Reduction::Value>
void PoolRows(const Window& window, int32_t channels, Clamp<T> clamp, const T* input,
              int32_t first_input_row, IndexRange rows, T* output) {
  constexpr int32_t kBlock = 32;
  for (int32_t y = rows.begin; y < rows.end; ++y) {
    const IndexRange y_taps = window.y.ValidTaps(y);
    for (int32_t x = 0; x < window.x.output; ++x) {
      const IndexRange x_taps = window.x.ValidTaps(x);
      for (int32_t first = 0, count = 0; first < channels; first += count) {
        count = std::min(kBlock, channels - first);
        typename Reduction::State states[kBlock];
        std::fill_n(states, count, Reduction::kStart);
        for (int32_t ky = y_taps.begin; ky < y_taps.end; ++ky) {
          const int32_t row = window.y.Origin(y) + ky - first_input_row;
          for (int32_t kx = x_taps.begin; kx < x_taps.end; ++kx) {
            const int32_t column = window.x.Origin(x) + kx;
            const T* pixel = input + (row * window.x.input + column) * channels + first;
            for (int32_t i = 0; i < count; ++i) states[i] = Reduction::Add(states[i], pixel[i]);
          }
        }
        for (int32_t i = 0; i < count; ++i) {
          *output++ = clamp(Reduction::Finish(states[i], y_taps.size() * x_taps.size()));
        }
      }
    }
  }
}

}  // namespace lissom::ops
