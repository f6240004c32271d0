// Divides a convolution's output channels into panels, and packs their weights.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "backends/cpu/builder.h"

namespace lissom::cpu {

// A few vectors of output channels.
struct Panel {
  PanelKernel kernel = nullptr;
  Product product = Product::kFloat;
  int32_t first_channel = 0;
  int32_t channels = 0;     // Padded.
  int32_t first_input = 0;  // The input channels that its groups read.
  int32_t inputs = 0;
  int32_t words = 0;  // In each segment.
  const void* weights = nullptr;
  const void* bias = nullptr;  // What its sums start from.
};

constexpr int32_t ValuesPerWord(Product product) {
  if (product == Product::kByteQuads) return 4;
  return product == Product::kInt16Pairs || product == Product::kHalfPairs ? 2 : 1;
}

int32_t WidestOf(std::span<const Panel> panels);

// Appends widths that cover `channels`, a multiple of the granule, with few slow narrow panels.
void AppendPanelWidths(const VectorInfo& vectors, int32_t channels, std::vector<int32_t>& widths);

// One value for each of `padded` channels, from a float constant with one in all or one for each.
Result<const float*> PerChannel(Builder& builder, int32_t tensor, float otherwise, int32_t channels,
                                int32_t padded);
// A fused PReLU's or leaky ReLU's, in that form, or null.
Result<const float*> Slopes(Builder& builder, const Operation& operation, int32_t padded);

class Packer {
 public:
  // A segment is a run of input that a tile reads in one go: one tap, or a row of them.
  // Panels have a multiple of `unit` channels.
  Packer(Builder& builder, const Operation& operation, Product product, int32_t unit,
         int32_t taps_per_segment);

  Builder& builder() const { return builder_; }
  const Operation& operation() const { return operation_; }
  int32_t channels() const { return operation_.output_shape.channels; }
  // Where the last panel ends.
  int32_t padded_channels() const { return panels.back().first_channel + panels.back().channels; }

  Panel Outline(int32_t first_channel, int32_t width) const;
  Status StartSumsAtZero();

  // Calls `visit(position, index in the filter)` for each weight of a channel in one tap.
  template <typename Visit>
  void ForEachWeight(int32_t channel, int32_t tap, Visit visit) const {
    const ptrdiff_t step = operation_.filter_layout.input_step;
    const ptrdiff_t first = FilterIndex(channel, tap);
    const ptrdiff_t count = group_inputs_;
    if (step == 1) {  // Apart, so that it vectorises.
      for (ptrdiff_t input = 0; input < count; ++input) visit(input, first + input);
    } else {
      for (ptrdiff_t input = 0; input < count; ++input) visit(input, first + input * step);
    }
  }
  int32_t taps() const { return taps_; }

  // Stores `read(index in the filter)` for every weight of a panel; the rest stay zero.
  template <typename T, int kPerWord, typename Read>
  Status Pack(Panel& panel, Read read) {
    // A few channels' weights are lined up first, so that each cache line is written in one go.
    constexpr int32_t kTogether = 16;
    const ptrdiff_t segment_values = ptrdiff_t{panel.words} * kPerWord;
    const ptrdiff_t values = segment_values * (taps_ / taps_per_segment_);
    LISSOM_ASSIGN(const auto packed, builder_.Allocate<T>(values * panel.channels));
    panel.weights = packed.data();
    weight_bytes += packed.size_bytes();
    const int32_t used = std::min(panel.channels, channels() - panel.first_channel);
    for (int32_t first = 0; first < used; first += kTogether) {
      const ptrdiff_t count = std::min(kTogether, used - first);
      std::vector<T> lines(values * count);
      for (int32_t line = 0; line < count; ++line) {
        const int32_t channel = panel.first_channel + first + line;
        const int32_t group_start = channel / group_outputs_ * group_inputs_ - panel.first_input;
        for (int32_t tap = 0; tap < taps_; ++tap) {
          T* to = &lines[line * values + tap / taps_per_segment_ * segment_values +
                         tap % taps_per_segment_ * panel.inputs + group_start];
          ForEachWeight(channel, tap, [=](ptrdiff_t at, ptrdiff_t index) {
            to[at] = static_cast<T>(read(index));
          });
        }
      }
      for (ptrdiff_t at = 0; at < values; at += kPerWord) {
        T* to = &packed[at * panel.channels + first * kPerWord];
        for (ptrdiff_t line = 0; line < count; ++line) {
          std::memcpy(to + line * kPerWord, &lines[line * values + at], sizeof(T) * kPerWord);
        }
      }
    }
    return OkStatus();
  }

  std::vector<Panel> panels;
  size_t weight_bytes = 0;
  bool has_row_panels = false;

 private:
  ptrdiff_t FilterIndex(int32_t channel, int32_t tap) const {
    const passes::FilterLayout& layout = operation_.filter_layout;
    const int32_t x_taps = operation_.window.x.taps;
    return layout.first + channel * layout.output_step + tap / x_taps * layout.y_step +
           tap % x_taps * layout.x_step;
  }

  Builder& builder_;
  const Operation& operation_;
  Product product_;
  int32_t taps_;
  int32_t taps_per_segment_;
  int32_t group_inputs_;
  int32_t group_outputs_;
};

}  // namespace lissom::cpu
