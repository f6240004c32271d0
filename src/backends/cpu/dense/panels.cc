#include "backends/cpu/dense/panels.h"

namespace lissom::cpu {

void AppendPanelWidths(const VectorInfo& vectors, int32_t channels, std::vector<int32_t>& widths) {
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

Result<const float*> PerChannel(Builder& builder, int32_t tensor, float otherwise, int32_t channels,
                                int32_t padded) {
  LISSOM_ASSIGN(const auto values, builder.Allocate<float>(padded));
  if (tensor != kNoTensor) {
    LISSOM_ASSIGN(const Tensor* stored, builder.Constant(tensor));
    if (stored->elements() == channels) {
      std::copy_n(stored->as<float>(), channels, values.begin());
      return values.data();
    }
    otherwise = *stored->as<float>();
  }
  std::fill_n(values.begin(), channels, otherwise);
  return values.data();
}

Result<const float*> Slopes(Builder& builder, const Operation& operation, int32_t padded) {
  if (operation.slopes == kNoTensor && !operation.leak) return nullptr;
  return PerChannel(builder, operation.slopes, operation.leak.value_or(0),
                    operation.output_shape.channels, padded);
}

Packer::Packer(Builder& builder, const Operation& operation, Product product, int32_t unit,
               int32_t taps_per_segment)
    : builder_(builder),
      operation_(operation),
      product_(product),
      taps_(operation.window.y.taps * operation.window.x.taps),
      taps_per_segment_(taps_per_segment),
      group_inputs_(operation.input_shape.channels / operation.groups),
      group_outputs_(channels() / operation.groups) {
  const VectorInfo& vectors = builder.vectors();
  std::vector<int32_t> widths;
  const int32_t row_width = vectors.row_vectors * vectors.lanes;
  has_row_panels = operation.window.y.output == 1 && operation.window.x.output == 1 &&
                   operation.groups == 1 && taps_ == taps_per_segment && channels() >= row_width;
  if (has_row_panels) {
    int32_t left = channels();
    for (int32_t width = kMaxRowVectors * vectors.lanes; width >= row_width; width /= 2) {
      for (; left >= width; left -= width) widths.push_back(width);
    }
    AppendPanelWidths(vectors, RoundUp(left, unit), widths);
  } else if (group_outputs_ % unit == 0) {
    for (int32_t group = 0; group < operation.groups; ++group) {
      AppendPanelWidths(vectors, group_outputs_, widths);
    }
  } else if (operation.groups > 1) {
    // Each panel spans several groups, with zero weights for the others' inputs.
    widths.assign(DivideRoundingUp(channels(), unit), unit);
  } else {
    AppendPanelWidths(vectors, RoundUp(channels(), unit), widths);
  }
  int32_t first = 0;
  for (const int32_t width : widths) {
    panels.push_back(Outline(first, width));
    first += width;
  }
}

int32_t WidestOf(std::span<const Panel> panels) {
  return std::ranges::max(panels, {}, &Panel::channels).channels;
}

Status Packer::StartSumsAtZero() {
  LISSOM_ASSIGN(const auto zeros, builder_.Allocate<int32_t>(WidestOf(panels)));
  for (Panel& panel : panels) panel.bias = zeros.data();
  return OkStatus();
}

Panel Packer::Outline(int32_t first_channel, int32_t width) const {
  Panel panel = {.product = product_, .first_channel = first_channel, .channels = width};
  if (product_ == Product::kHalfWeights && width % builder_.vectors().lanes != 0) {
    panel.product = Product::kFloat;
  }
  panel.kernel = SelectPanelKernel(panel.product, width);
  const int32_t last = std::min(first_channel + width, channels()) - 1;
  panel.first_input = first_channel / group_outputs_ * group_inputs_;
  panel.inputs = (last / group_outputs_ + 1) * group_inputs_ - panel.first_input;
  panel.words = DivideRoundingUp(panel.inputs * taps_per_segment_, ValuesPerWord(product_));
  return panel;
}

}  // namespace lissom::cpu
