// Divides a convolution's output channels into panels, and packs their weights.
#pragma once

#include <algorithm>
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
  Packer(Builder& builder, const Operation& operation, Product product, int32_t taps_per_segment);

  Builder& builder() const { return builder_; }
  const Operation& operation() const { return operation_; }
  int32_t channels() const { return operation_.output_shape.channels; }
  // Where the last panel ends.
  int32_t padded_channels() const { return panels.back().first_channel + panels.back().channels; }

  int32_t widest() const;

  Panel Outline(int32_t first_channel, int32_t width) const;
  Status StartSumsAtZero();

  // Calls `visit(index in the filter)` for each weight of an output channel.
  template <typename Visit>
  void ForEachWeight(int32_t channel, Visit visit) const {
    const ptrdiff_t step = operation_.filter_layout.input_step;
    for (int32_t tap = 0; tap < taps_; ++tap) {
      const ptrdiff_t first = FilterIndex(channel, tap);
      const ptrdiff_t count = group_inputs_;
      if (step == 1) {  // Apart, so that it vectorises.
        for (ptrdiff_t input = 0; input < count; ++input) visit(first + input);
      } else {
        for (ptrdiff_t input = 0; input < count; ++input) visit(first + input * step);
      }
    }
  }

  // Stores `read(index in the filter, channel)` for every weight of a panel; the rest stay zero.
  template <typename T, int kPerWord, typename Read>
  Status Pack(Panel& panel, Read read) {
    const size_t word_step = size_t{1} * panel.channels * kPerWord;
    const size_t segment_step = word_step * panel.words;
    LISSOM_ASSIGN(const auto packed,
                  builder_.Allocate<T>(segment_step * (taps_ / taps_per_segment_)));
    panel.weights = packed.data();
    weight_bytes += packed.size_bytes();
    const int32_t end = std::min(panel.first_channel + panel.channels, channels());
    const ptrdiff_t step = operation_.filter_layout.input_step;
    for (int32_t channel = panel.first_channel; channel < end; ++channel) {
      const int32_t group_start = channel / group_outputs_ * group_inputs_ - panel.first_input;
      for (int32_t tap = 0; tap < taps_; ++tap) {
        T* __restrict lane = &packed[segment_step * (tap / taps_per_segment_) +
                                     (channel - panel.first_channel) * kPerWord];
        size_t at = tap % taps_per_segment_ * panel.inputs + group_start;
        const size_t stop = at + group_inputs_;
        ptrdiff_t from = FilterIndex(channel, tap);
        const auto one = [&](size_t index) {
          lane[index / kPerWord * word_step + index % kPerWord] =
              static_cast<T>(read(from, channel));
          from += step;
        };
        for (; at % kPerWord != 0 && at < stop; ++at) one(at);
        for (; at + kPerWord <= stop; at += kPerWord, from += kPerWord * step) {
          T* word = lane + at / kPerWord * word_step;
          for (int i = 0; i < kPerWord; ++i)
            word[i] = static_cast<T>(read(from + i * step, channel));
        }
        for (; at < stop; ++at) one(at);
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
