// Convolutions in which each output channel reads many input channels, as panels of channels.
#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/builder.h"
#include "backends/cpu/layers/requantizer.h"

namespace lissom::cpu {

// A few vectors of output channels, with their weights packed.
struct Panel {
  PanelKernel kernel = nullptr;
  Product product = Product::kFloat;
  int32_t first_channel = 0;
  int32_t channels = 0;     // Padded.
  int32_t first_input = 0;  // The input channels that its groups read.
  int32_t inputs = 0;
  int32_t words = 0;  // In each segment.
  const void* weights = nullptr;
  const void* bias = nullptr;
  const float* slopes = nullptr;
};

// How a convolution reads its input, and the weights that go with that.
//
// A float 1x1 convolution reads the input in place. Any other first copies the rows that it needs
// into a staging area, converted and with their border, so that no tile tests for edges.
struct DensePlan {
  Product product = Product::kFloat;
  ops::Window window;
  bool is_pointwise = false;  // Output pixel i reads input pixel i.
  bool is_staged = false;
  int32_t input_stride = 0;      // In elements, in the input and in the staging area.
  int32_t element_bytes = 4;     // In the staging area.
  int32_t taps_per_segment = 1;  // A whole filter row, when its pixels are contiguous.
  std::optional<Requantizer> requantizer;
  std::vector<Panel> panels;
  // With byte products and a weight zero point: the term that centring the weights left out.
  std::optional<Panel> correction;
  size_t weight_bytes = 0;
};

// Fills in plan.panels, plan.correction and plan.weight_bytes.
Status PackPanels(Builder& builder, const Operation& operation, DensePlan& plan);

class DenseConv {
 public:
  // `band_rows` is the most rows that a job has.
  static Result<DenseConv> Make(Builder& builder, const Operation& operation, const Buffer& input,
                                int32_t residual_channels, int32_t band_rows);

  // The output's pixels may be any multiple of their padded channels apart, in a job of one row.
  void Run(const Job& job) const;

  size_t scratch_bytes() const { return scratch_bytes_; }
  size_t weight_bytes() const { return plan_.weight_bytes; }
  int32_t panel_count() const { return static_cast<int32_t>(plan_.panels.size()); }

 private:
  // Pixels that go through all panels before the next ones do.
  struct Chunk {
    const std::byte* input;
    const int32_t* pixel_offsets;
    int32_t pixels;
    const float* residual;
    std::byte* output;
  };

  void ChooseProduct(const Builder& builder, const Operation& operation);
  void LayOut(int32_t band_rows);
  void Convert(const std::byte* from, std::byte* to, size_t pixels) const;
  void StageBand(const Job& job) const;
  void RunChunk(const Job& job, const Chunk& chunk) const;

  DensePlan plan_;
  QuantizedKernels quantized_ = {};
  bool clamps_ = false;
  ops::Clamp<float> clamp_ = {};
  int32_t residual_channels_ = 0;
  int32_t padded_channels_ = 0;
  uint8_t staging_flip_ = 0;
  uint8_t border_byte_ = 0;
  int32_t chunk_pixels_ = 0;
  int32_t staged_width_ = 0;
  int32_t staged_row_step_ = 1;  // Input rows from one staged row to the next.
  std::vector<int32_t> pixel_offsets_;
  std::vector<int32_t> segment_offsets_;
  size_t sums_offset_ = 0;
  size_t corrections_offset_ = 0;
  size_t scratch_bytes_ = 0;
};

}  // namespace lissom::cpu
