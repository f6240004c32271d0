#pragma once

#include <memory>
#include <vector>

#include "backends/cpu/dense/numerics.h"

namespace lissom::cpu {

// Apart from the layer, so that a WeightCache can keep it.
struct PackedWeights {
  Program::Blocks blocks;
  std::unique_ptr<const Numerics> numerics;
  std::vector<Panel> panels;
  size_t bytes = 0;
  int32_t padded_channels = 0;  // Where the last panel ends.
  bool has_row_panels = false;
};

// A convolution in which each output channel reads many input channels.
//
// A float 1x1 convolution reads its input in place. Any other first copies the rows that it needs
// into a staging area, converted and with their border, so that no tile tests for edges. Of a long
// float row only the two ends are staged.
class DenseConv {
 public:
  // A job has at most `band_rows` rows. With `residual_channels`, its second plane is the residual.
  // Without `numerics`, they follow from the tensors' types.
  static Result<DenseConv> Make(Builder& builder, const Operation& operation, const Buffer& input,
                                int32_t residual_channels, int32_t band_rows,
                                std::unique_ptr<Numerics> numerics = nullptr);

  // In a job of one row, the output's pixels may be any distance apart.
  void Run(const Job& job) const;

  size_t scratch_bytes() const { return scratch_bytes_; }
  size_t weight_bytes() const { return weights_->bytes; }
  int32_t panel_count() const { return static_cast<int32_t>(panels_.size()); }

 private:
  // Pixels that go through all panels before the next ones do.
  struct Chunk {
    const std::byte* input;
    const int32_t* pixel_offsets;
    const int32_t* segment_offsets;
    int32_t pixels;
    const float* residual;
    std::byte* output;
  };

  // Sets the offsets, and returns the size of the staging area.
  size_t LayOut(int32_t band_rows, int32_t taps_per_segment);
  // Stages what output `columns` of the job's rows read.
  void StageBand(const Job& job, IndexRange columns) const;
  bool CanReadInPlace(const Job& job) const;
  // `pixels` count from the start of row `y`, through the rows after it.
  void RunPixels(const Job& job, int32_t y, IndexRange pixels, bool in_place) const;
  void RunChunk(const Job& job, const Chunk& chunk) const;
  PixelScale* Scales(const Job& job) const {
    return reinterpret_cast<PixelScale*>(job.scratch + scales_offset_);
  }

  std::shared_ptr<const PackedWeights> weights_;
  // Both are those of `weights_`.
  const Numerics* numerics_ = nullptr;
  std::span<const Panel> panels_;
  LiveWordKernel list_live_words_ = nullptr;  // Only with row panels.
  ops::Window window_;
  bool is_pointwise_ = false;
  bool has_float_sums_ = false;
  int32_t input_stride_ = 0;  // In elements, in the input and in the staging area.
  int32_t input_bytes_ = 0;   // Of one element.
  int32_t staged_bytes_ = 0;
  int32_t output_bytes_ = 0;
  int32_t padded_channels_ = 0;
  int32_t residual_channels_ = 0;
  const float* slopes_ = nullptr;
  bool clamps_ = false;
  ops::Clamp<float> clamp_ = {};

  int32_t chunk_pixels_ = 0;
  int32_t staged_width_ = 0;
  int32_t staged_row_step_ = 1;  // Input rows from one staged row to the next.
  std::vector<int32_t> pixel_offsets_;
  std::vector<int32_t> segment_offsets_;
  // Output columns whose float inputs need no border, and the offsets for reading those in place.
  IndexRange inner_columns_;
  std::vector<int32_t> input_segment_offsets_;
  // The scratch memory starts with the staging area.
  size_t sums_offset_ = 0;
  size_t corrections_offset_ = 0;
  size_t scales_offset_ = 0;
  size_t live_words_offset_ = 0;
  size_t scratch_bytes_ = 0;
};

}  // namespace lissom::cpu
