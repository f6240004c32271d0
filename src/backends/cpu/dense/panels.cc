// Divides a convolution's output channels into panels, and packs their weights.

#include <algorithm>

#include "backends/cpu/layers/dense_conv.h"

namespace lissom::cpu {
namespace {

// Widths that cover `channels`, a multiple of the granule, with as few slow narrow panels as can
// be.
void AppendWidths(const VectorInfo& vectors, int32_t channels, std::vector<int32_t>& widths) {
  int32_t tail = 0;
  if (channels % vectors.lanes != 0) tail = std::min(channels, 3 * vectors.granule);
  const int32_t total = (channels - tail) / vectors.lanes;
  // With a best width of two, three is nearly as good, and one much worse.
  const int32_t count = vectors.panel_vectors == 2 && total > 1
                            ? total / 2
                            : DivideRoundingUp(total, kMaxPanelVectors);
  for (int32_t index = 0; index < count; ++index) {
    widths.push_back((total + index) / count * vectors.lanes);
  }
  if (tail != 0) widths.push_back(tail);
}

class Packer {
 public:
  Packer(Builder& builder, const Operation& operation, DensePlan& plan)
      : builder_(builder),
        operation_(operation),
        plan_(plan),
        channels_(operation.output_shape.channels),
        group_inputs_(operation.input_shape.channels / operation.groups),
        group_outputs_(channels_ / operation.groups),
        segments_(plan.window.y.taps * (plan.window.x.taps / plan.taps_per_segment)),
        per_word_(4 / plan.element_bytes) {}

  Status Run() {
    const VectorInfo& vectors = builder_.vectors();
    const int32_t unit = plan_.requantizer ? vectors.lanes : vectors.granule;
    std::vector<int32_t> widths;
    if (group_outputs_ % unit == 0) {
      for (int32_t group = 0; group < operation_.groups; ++group) {
        AppendWidths(vectors, group_outputs_, widths);
      }
    } else if (operation_.groups > 1) {
      widths.assign(DivideRoundingUp(channels_, unit), unit);
    } else {
      AppendWidths(vectors, RoundUp(channels_, unit), widths);
    }
    int32_t first = 0;
    for (const int32_t width : widths) {
      plan_.panels.push_back(Outline(first, width));
      first += width;
    }
    return plan_.requantizer ? PackIntegers(first) : PackFloats(first);
  }

 private:
  Panel Outline(int32_t first, int32_t width) const {
    Panel panel = {.product = plan_.product, .first_channel = first, .channels = width};
    if (width % builder_.vectors().lanes != 0) panel.product = Product::kFloat;
    panel.kernel = SelectPanelKernel(panel.product, width);
    const int32_t last = std::min(first + width, channels_) - 1;
    panel.first_input = first / group_outputs_ * group_inputs_;
    panel.inputs = (last / group_outputs_ + 1) * group_inputs_ - panel.first_input;
    panel.words = DivideRoundingUp(panel.inputs * plan_.taps_per_segment, per_word_);
    return panel;
  }

  // Stores `read(index in the filter, channel)` for every weight of a panel; the rest stay zero.
  template <typename T, int kPerWord, typename Read>
  Status Pack(Panel& panel, Read read) {
    const size_t word_step = size_t{1} * panel.channels * kPerWord;
    LISSOM_ASSIGN(const auto packed, builder_.Allocate<T>(word_step * segments_ * panel.words));
    panel.weights = packed.data();
    plan_.weight_bytes += packed.size_bytes();
    const passes::FilterLayout layout = operation_.filter_layout;
    const int32_t x_taps = plan_.window.x.taps;
    const int32_t count = std::min(panel.channels, channels_ - panel.first_channel);
    for (int32_t tap = 0; tap < plan_.window.y.taps * x_taps; ++tap) {
      T* segment = &packed[word_step * (tap / plan_.taps_per_segment) * panel.words];
      const int32_t tap_start = tap % plan_.taps_per_segment * panel.inputs - panel.first_input;
      const int32_t tap_index =
          layout.first + tap / x_taps * layout.y_step + tap % x_taps * layout.x_step;
      for (int32_t lane = 0; lane < count; ++lane) {
        const int32_t channel = panel.first_channel + lane;
        ptrdiff_t from = tap_index + channel * layout.output_step;
        const size_t begin = tap_start + channel / group_outputs_ * group_inputs_;
        for (size_t at = begin, end = begin + group_inputs_; at < end;
             ++at, from += layout.input_step) {
          segment[at / kPerWord * word_step + lane * kPerWord + at % kPerWord] = read(from);
        }
      }
    }
    return OkStatus();
  }

  // One value for each padded channel, from a constant with one in all or one for each.
  Result<const float*> PerChannel(int32_t tensor, float otherwise, int32_t padded) {
    LISSOM_ASSIGN(const auto values, builder_.Allocate<float>(padded));
    std::fill_n(values.begin(), channels_, otherwise);
    if (tensor == kNoTensor) return values.data();
    LISSOM_ASSIGN(const Tensor* stored, builder_.Constant(tensor));
    for (int32_t channel = 0; channel < channels_; ++channel) {
      values[channel] = stored->as<float>()[stored->elements() == 1 ? 0 : channel];
    }
    return values.data();
  }

  Status PackFloats(int32_t padded) {
    LISSOM_ASSIGN(const float* bias, PerChannel(operation_.bias, 0, padded));
    const float* slopes = nullptr;
    if (operation_.slopes != kNoTensor || operation_.leak) {
      LISSOM_ASSIGN(slopes, PerChannel(operation_.slopes, operation_.leak.value_or(0), padded));
    }
    for (Panel& panel : plan_.panels) {
      panel.bias = bias + panel.first_channel;
      if (slopes != nullptr) panel.slopes = slopes + panel.first_channel;
      if (panel.product == Product::kHalfWeights) {
        const auto* halves = builder_.HalfSource(operation_.filter)->as<uint16_t>();
        LISSOM_TRY(Pack<uint16_t, 1>(panel, [halves](ptrdiff_t index) { return halves[index]; }));
      } else {
        LISSOM_ASSIGN(const Tensor* filter, builder_.Constant(operation_.filter));
        const auto* floats = filter->as<float>();
        LISSOM_TRY(Pack<float, 1>(panel, [floats](ptrdiff_t index) { return floats[index]; }));
      }
    }
    return OkStatus();
  }

  // Byte products see x' = x + shift and w' = w - excess, where x and w are relative to their zero
  // points. So sum(x * w) = sum(x' * w') + excess * sum(x') - shift * sum(w).
  Status PackIntegers(int32_t padded) {
    LISSOM_ASSIGN(const Tensor* filter, builder_.Constant(operation_.filter));
    const Requantizer& requantizer = *plan_.requantizer;
    const auto weight = [bytes = filter->as<uint8_t>(),
                         reading = requantizer.weights](ptrdiff_t index) {
      return (bytes[index] ^ reading.flip) - reading.offset;
    };
    if (plan_.product == Product::kInt16Pairs) {
      for (Panel& panel : plan_.panels) {
        panel.bias = requantizer.args.bias + panel.first_channel;
        LISSOM_TRY(Pack<int16_t, 2>(panel, weight));
      }
      return OkStatus();
    }

    const int32_t lanes = builder_.vectors().lanes;
    const int32_t excess = 128 - requantizer.weights.offset;
    const int32_t shift =
        requantizer.input.offset - (builder_.vectors().byte_dot_is_signed ? 128 : 0);
    LISSOM_ASSIGN(const auto bias, builder_.Allocate<uint32_t>(padded + lanes));
    const passes::FilterLayout layout = operation_.filter_layout;
    const int32_t taps = plan_.window.y.taps * plan_.window.x.taps;
    for (int32_t channel = 0; channel < channels_; ++channel) {
      uint32_t sum = 0;
      for (int32_t tap = 0; tap < taps; ++tap) {
        const ptrdiff_t first = layout.first + channel * layout.output_step +
                                tap / plan_.window.x.taps * layout.y_step +
                                tap % plan_.window.x.taps * layout.x_step;
        for (int32_t input = 0; input < group_inputs_; ++input) sum += weight(first + input);
      }
      bias[channel] = requantizer.args.bias[channel] - sum * shift;
    }
    for (Panel& panel : plan_.panels) {
      panel.bias = &bias[panel.first_channel];
      LISSOM_TRY(Pack<int8_t, 4>(panel, [=](ptrdiff_t index) { return weight(index) - excess; }));
    }
    if (excess == 0) return OkStatus();
    plan_.correction = Outline(0, lanes);
    plan_.correction->bias = &bias[padded];
    return Pack<int8_t, 4>(*plan_.correction, [excess](ptrdiff_t) { return excess; });
  }

  Builder& builder_;
  const Operation& operation_;
  DensePlan& plan_;
  int32_t channels_;
  int32_t group_inputs_;
  int32_t group_outputs_;
  int32_t segments_;
  int32_t per_word_;
};

}  // namespace

Status PackPanels(Builder& builder, const Operation& operation, DensePlan& plan) {
  return Packer(builder, operation, plan).Run();
}

}  // namespace lissom::cpu
