#include "backends/cpu/dense/dense_conv.h"

#include <cstring>
#include <numeric>

#include "backends/cpu/layers/layers.h"

namespace lissom::cpu {
namespace {

constexpr int32_t kChunkPixels = 4 * kTilePixels;

Result<std::unique_ptr<Numerics>> ChooseNumerics(Builder& builder, const Operation& operation,
                                                 const Buffer& input, int32_t band_rows) {
  if (builder.tensor(operation.input).type != DataType::kFloat32) {
    return QuantizedNumerics(builder, operation);
  }
  if (builder.tensor(operation.filter).type != DataType::kFloat32) {
    return DynamicRangeNumerics(builder, operation);
  }
  if (builder.precision() == Precision::kFast) {
    if (auto fast = FastNumerics(builder, operation, input, band_rows)) return fast;
  }
  return FloatNumerics(builder, operation);
}

CachedWeights::Layout LayoutOf(const Packer& packer, const Numerics& numerics,
                               int32_t taps_per_segment) {
  const Operation& operation = packer.operation();
  const passes::FilterLayout& filter = operation.filter_layout;
  return {static_cast<int32_t>(numerics.product),
          numerics.output_bytes,
          packer.has_row_panels,
          taps_per_segment,
          operation.window.y.taps,
          operation.window.x.taps,
          operation.groups,
          operation.input_shape.channels,
          packer.channels(),
          filter.output_step,
          filter.y_step,
          filter.x_step,
          operation.input,
          operation.bias};
}

// Reuses the weights of an earlier preparation, if they are laid out as this one needs.
Result<std::shared_ptr<const PackedWeights>> PackWeights(Builder& builder,
                                                         const Operation& operation,
                                                         const Buffer& input, int32_t band_rows,
                                                         int32_t taps_per_segment,
                                                         std::unique_ptr<Numerics> numerics) {
  // A caller's numerics point into its program, and cannot outlive that.
  CachedWeights* cached = numerics == nullptr ? builder.Cached(operation) : nullptr;
  const auto packed = std::make_shared<PackedWeights>();
  const Builder::AllocationScope scope(builder, packed->blocks);
  if (numerics == nullptr) {
    LISSOM_ASSIGN(numerics, ChooseNumerics(builder, operation, input, band_rows));
  }
  if (numerics->depends_on_image_size) cached = nullptr;
  const VectorInfo& vectors = builder.vectors();
  Packer packer(builder, operation, numerics->product,
                numerics->stores_from_tiles ? vectors.granule : vectors.lanes, taps_per_segment);
  const CachedWeights::Layout layout = LayoutOf(packer, *numerics, taps_per_segment);
  if (cached != nullptr) {
    if (auto earlier = cached->Find(layout)) return earlier;
  }
  LISSOM_TRY(numerics->Pack(packer));
  packed->numerics = std::move(numerics);
  packed->bytes = packer.weight_bytes;
  packed->padded_channels = packer.padded_channels();
  packed->has_row_panels = packer.has_row_panels;
  packed->panels = std::move(packer.panels);
  if (cached != nullptr) cached->Offer(layout, packed);
  return std::shared_ptr<const PackedWeights>(packed);
}

}  // namespace

bool IsPointwise(const Operation& operation) {
  const auto is_identity = [](const ops::WindowAxis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.padding == 0 && axis.input == axis.output;
  };
  return is_identity(operation.window.y) && is_identity(operation.window.x);
}

Result<DenseConv> DenseConv::Make(Builder& builder, const Operation& operation, const Buffer& input,
                                  int32_t residual_channels, int32_t band_rows,
                                  std::unique_ptr<Numerics> numerics) {
  const bool has_contiguous_taps = operation.groups == 1 && input.stride == input.shape.channels &&
                                   operation.window.x.dilation == 1;
  const int32_t taps_per_segment = has_contiguous_taps ? std::max(operation.window.x.taps, 1) : 1;
  DenseConv conv;
  LISSOM_ASSIGN(conv.weights_, PackWeights(builder, operation, input, band_rows, taps_per_segment,
                                           std::move(numerics)));
  conv.numerics_ = conv.weights_->numerics.get();
  conv.panels_ = conv.weights_->panels;
  LISSOM_ASSIGN(conv.slopes_, Slopes(builder, operation, conv.weights_->padded_channels));
  conv.window_ = operation.window;
  conv.is_pointwise_ = IsPointwise(operation);
  conv.has_float_sums_ = ValuesPerWord(conv.numerics_->product) == 1;
  conv.input_stride_ = input.stride;
  conv.input_bytes_ = static_cast<int32_t>(BytesPerElement(input.type));
  conv.output_bytes_ = conv.numerics_->output_bytes;
  conv.staged_bytes_ = 4 / ValuesPerWord(conv.numerics_->product);
  conv.padded_channels_ = builder.Padded(operation.output_shape.channels);
  conv.residual_channels_ = residual_channels;
  conv.clamps_ = operation.clamps();
  conv.clamp_ = operation.clamp;

  conv.sums_offset_ = RoundUp(conv.LayOut(band_rows, taps_per_segment), kCacheLine);
  const size_t pixels = conv.has_float_sums_ ? 0 : conv.chunk_pixels_;
  conv.corrections_offset_ = conv.sums_offset_ + sizeof(int32_t) * WidestOf(conv.panels_) * pixels;
  conv.scales_offset_ =
      conv.corrections_offset_ + sizeof(int32_t) * builder.vectors().lanes * pixels;
  conv.scratch_bytes_ = conv.live_words_offset_ = conv.scales_offset_ + sizeof(PixelScale) * pixels;
  if (conv.weights_->has_row_panels) {
    conv.list_live_words_ = SelectLiveWordKernel();
    conv.scratch_bytes_ += sizeof(int32_t) * conv.panels_[0].words;
  }
  return conv;
}

size_t DenseConv::LayOut(int32_t band_rows, int32_t taps_per_segment) {
  const auto& [y, x] = window_;
  const int32_t pixel_bytes = input_stride_ * staged_bytes_;
  // A chunk is whole rows or a fixed part of one, wherever a thread's band happens to start.
  const bool splits_row = band_rows == 1 && x.output > 3 * kChunkPixels / 2;
  chunk_pixels_ = splits_row ? kChunkPixels : band_rows * x.output;
  // The last word of a segment may reach past the last pixel; its weights there are zero.
  constexpr size_t kOverrun = 4;
  if (is_pointwise_) {
    for (int32_t pixel = 0; pixel < chunk_pixels_; ++pixel) {
      pixel_offsets_.push_back(pixel * pixel_bytes);
    }
    segment_offsets_ = {0};
    return has_float_sums_ ? 0 : size_t{1} * chunk_pixels_ * pixel_bytes + kOverrun;
  }

  staged_width_ = (x.output - 1) * x.stride + std::max(x.taps - 1, 0) * x.dilation + 1;
  staged_row_step_ =
      std::max(std::gcd(band_rows > 1 ? y.stride : 0, y.taps > 1 ? y.dilation : 0), 1);
  const int32_t row_bytes = staged_width_ * pixel_bytes;
  for (int32_t row = 0; row < band_rows; ++row) {
    for (int32_t column = 0; column < x.output; ++column) {
      pixel_offsets_.push_back(row * y.stride / staged_row_step_ * row_bytes +
                               column * x.stride * pixel_bytes);
    }
  }
  for (int32_t ky = 0; ky < y.taps; ++ky) {
    for (int32_t kx = 0; kx < x.taps; kx += taps_per_segment) {
      segment_offsets_.push_back(ky * y.dilation / staged_row_step_ * row_bytes +
                                 kx * x.dilation * pixel_bytes);
      input_segment_offsets_.push_back((ky * y.dilation * x.input + kx * x.dilation) * pixel_bytes);
    }
  }
  if (has_float_sums_ && band_rows == 1 && x.taps > 0 && y.taps > 0) {
    // In whole tiles.
    constexpr int32_t kTallestTile = 8;
    const int32_t room = x.input + x.padding - (x.taps - 1) * x.dilation;
    const int32_t end = std::min(DivideRoundingUp(std::max(room, 0), x.stride), x.output);
    inner_columns_ = {RoundUp(DivideRoundingUp(std::max(x.padding, 0), x.stride), kTallestTile),
                      end == x.output ? end : end - end % kTallestTile};
  }
  const int32_t span = (band_rows - 1) * y.stride + std::max(y.taps - 1, 0) * y.dilation;
  return (size_t{1} + span / staged_row_step_) * row_bytes + kOverrun;
}

void DenseConv::StageBand(const Job& job, IndexRange columns) const {
  const auto& [y, x] = window_;
  const size_t pixel_bytes = size_t{1} * input_stride_ * staged_bytes_;
  const uint8_t border = numerics_->Border(job);
  // Of staged columns [begin, end), those in [left, right) come from the image.
  const int32_t begin = columns.begin * x.stride;
  const int32_t end = staged_width_ - (x.output - columns.end) * x.stride;
  const int32_t left = std::clamp(x.padding, begin, end);
  const int32_t right = std::clamp(x.padding + x.input, left, end);
  const ptrdiff_t skipped = ptrdiff_t{left - x.padding} * input_stride_ * input_bytes_;
  const int32_t last_row = y.Origin(job.rows.end - 1) + (y.taps - 1) * y.dilation;
  std::byte* to = job.scratch;
  for (int32_t row = y.Origin(job.rows.begin); row <= last_row; row += staged_row_step_) {
    const auto fill = [&](int32_t from, int32_t until) {
      if (until > from) std::memset(to + from * pixel_bytes, border, (until - from) * pixel_bytes);
    };
    if (row < 0 || row >= y.input || left == right) {
      fill(begin, end);
    } else {
      fill(begin, left);
      numerics_->Stage(job, {job.input.Row<std::byte>(row) + skipped, to + left * pixel_bytes,
                             right - left, input_stride_, Scales(job)});
      fill(right, end);
    }
    to += staged_width_ * pixel_bytes;
  }
}

bool DenseConv::CanReadInPlace(const Job& job) const {
  const ops::WindowAxis& y = window_.y;
  return inner_columns_.size() > 0 && y.ValidTaps(job.rows.begin).size() == y.taps &&
         job.input.ContiguousRows(y.Origin(job.rows.begin)) > (y.taps - 1) * y.dilation;
}

void DenseConv::Run(const Job& job) const {
  const int32_t width = window_.x.output;
  if (CanReadInPlace(job)) {
    RunPixels(job, job.rows.begin, inner_columns_, true);
    for (const IndexRange edge :
         {IndexRange{0, inner_columns_.begin}, {inner_columns_.end, width}}) {
      if (edge.size() == 0) continue;
      StageBand(job, edge);
      RunPixels(job, job.rows.begin, edge, false);
    }
    return;
  }
  // Only the planes that are read pixel for pixel can cut a run short.
  Job planes = job;
  if (!is_pointwise_) {
    numerics_->Survey(job, Scales(job));
    StageBand(job, {0, width});
    planes.input = job.output;
  }
  if (residual_channels_ == 0) planes.second = {};
  ForEachContiguousRun(planes, [&](IndexRange rows) {
    RunPixels(job, rows.begin, {0, rows.size() * width}, is_pointwise_ && has_float_sums_);
  });
}

void DenseConv::RunPixels(const Job& job, int32_t y, IndexRange pixels, bool in_place) const {
  const ptrdiff_t pixel_bytes = ptrdiff_t{input_stride_} * input_bytes_;
  for (ptrdiff_t first = pixels.begin; first < pixels.end; first += chunk_pixels_) {
    Chunk chunk = {job.scratch, pixel_offsets_.data(), segment_offsets_.data(),
                   std::min(chunk_pixels_, static_cast<int32_t>(pixels.end - first))};
    if (in_place) {
      chunk.input = job.input.Row<std::byte>(window_.y.Origin(y)) +
                    window_.x.Origin(static_cast<int32_t>(first)) * pixel_bytes;
      if (!is_pointwise_) chunk.segment_offsets = input_segment_offsets_.data();
    } else if (is_pointwise_) {
      numerics_->Stage(job, {job.input.Row<std::byte>(y) + first * pixel_bytes, job.scratch,
                             chunk.pixels, input_stride_, Scales(job)});
    } else {
      chunk.pixel_offsets += (y - job.rows.begin) * window_.x.output + first;
    }
    if (residual_channels_ != 0)
      chunk.residual = job.second.Row<float>(y) + first * job.second.stride;
    chunk.output = job.output.Row<std::byte>(y) + first * output_bytes_ * job.output.stride;
    RunChunk(job, chunk);
  }
}

void DenseConv::RunChunk(const Job& job, const Chunk& chunk) const {
  PanelArgs args = {.pixel_offsets = chunk.pixel_offsets,
                    .segment_offsets = chunk.segment_offsets,
                    .pixels = chunk.pixels,
                    .segments = static_cast<int32_t>(segment_offsets_.size()),
                    .residual_stride = job.second.stride,
                    .clamps = clamps_,
                    .clamp = clamp_};
  const auto point_at = [&](const Panel& panel, void* output, int32_t stride) {
    args.input = chunk.input + panel.first_input * staged_bytes_;
    args.words = panel.words;
    args.weights = panel.weights;
    args.bias = panel.bias;
    args.output = output;
    args.output_stride = stride;
  };
  Workspace workspace = {.sums = reinterpret_cast<int32_t*>(job.scratch + sums_offset_),
                         .scales = Scales(job)};
  if (const std::optional<Panel>& correction = numerics_->correction) {
    point_at(*correction, job.scratch + corrections_offset_, correction->channels);
    correction->kernel(args);
    workspace.corrections = static_cast<int32_t*>(args.output);
  }

  if (list_live_words_ != nullptr) {
    auto* live_words = reinterpret_cast<int32_t*>(job.scratch + live_words_offset_);
    args.live_words = live_words;
    args.live_count = list_live_words_(chunk.input, panels_[0].words, live_words);
  }

  const IndexRange share = job.share.Of(panel_count());
  for (int32_t index = share.begin; index < share.end; ++index) {
    const Panel& panel = panels_[index];
    const int32_t first = panel.first_channel;
    point_at(panel, chunk.output + first * output_bytes_, job.output.stride);
    args.slopes = slopes_ != nullptr ? slopes_ + first : nullptr;
    args.residual_channels = residual_channels_ - first;
    args.residual = args.residual_channels > 0 ? chunk.residual + first : nullptr;
    workspace.channels = std::min(panel.channels, padded_channels_ - first);
    numerics_->Multiply(job, panel, args, workspace);
  }
}

}  // namespace lissom::cpu
