#include "backends/cpu/layers/dense_conv.h"

#include <cstring>
#include <numeric>

#include "backends/cpu/layers/layers.h"

namespace lissom::cpu {
namespace {

// A multiple of every tile height.
constexpr int32_t kChunkPixels = 96;
// With so few pixels, reading the weights takes longer than multiplying by them.
constexpr int64_t kMaxPixelsForHalfWeights = 40;

}  // namespace

Result<DenseConv> DenseConv::Make(Builder& builder, const Operation& operation, const Buffer& input,
                                  int32_t residual_channels, int32_t band_rows) {
  DenseConv conv;
  DensePlan& plan = conv.plan_;
  conv.clamps_ = operation.clamps();
  conv.clamp_ = operation.clamp;
  conv.residual_channels_ = residual_channels;
  conv.padded_channels_ = builder.Padded(operation.output_shape.channels);
  if (input.type != DataType::kFloat32) {
    LISSOM_ASSIGN(plan.requantizer, Requantizer::Make(builder, operation));
    conv.quantized_ = SelectQuantizedKernels();
  }
  conv.ChooseProduct(builder, operation);

  const auto is_identity = [](const ops::WindowAxis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.padding == 0 && axis.input == axis.output;
  };
  plan.window = operation.window;
  plan.is_pointwise = is_identity(plan.window.y) && is_identity(plan.window.x);
  plan.is_staged = !plan.is_pointwise || plan.requantizer;
  plan.input_stride = input.stride;
  if (operation.groups == 1 && input.stride == input.shape.channels &&
      plan.window.x.dilation == 1) {
    plan.taps_per_segment = std::max(plan.window.x.taps, 1);
  }
  conv.LayOut(band_rows);
  LISSOM_TRY(PackPanels(builder, operation, plan));

  const auto vector_bytes = size_t{4} * builder.vectors().lanes * conv.chunk_pixels_;
  conv.sums_offset_ = RoundUp(conv.scratch_bytes_, kCacheLine);
  conv.corrections_offset_ = conv.sums_offset_ + kMaxPanelVectors * vector_bytes;
  if (plan.requantizer) conv.scratch_bytes_ = conv.corrections_offset_ + vector_bytes;
  return conv;
}

void DenseConv::ChooseProduct(const Builder& builder, const Operation& operation) {
  const VectorInfo& vectors = builder.vectors();
  if (!plan_.requantizer) {
    const ImageShape& shape = operation.output_shape;
    const bool is_weight_bound = int64_t{shape.height} * shape.width <= kMaxPixelsForHalfWeights;
    if (is_weight_bound && vectors.loads_half && builder.HalfSource(operation.filter) != nullptr) {
      plan_.product = Product::kHalfWeights;
    }
    return;
  }
  // Byte products need weights centred on 128, and a correction that itself fits in a byte.
  const int32_t offset = plan_.requantizer->weights.offset;
  if (vectors.has_byte_dot && (offset == 128 || (offset > 0 && operation.groups == 1))) {
    const ByteReading& input = plan_.requantizer->input;
    const uint8_t sign = vectors.byte_dot_is_signed ? 0x80 : 0;
    plan_.product = Product::kByteQuads;
    plan_.element_bytes = 1;
    staging_flip_ = input.flip ^ sign;
    border_byte_ = static_cast<uint8_t>(input.offset ^ sign);
  } else {
    plan_.product = Product::kInt16Pairs;
    plan_.element_bytes = 2;
  }
}

void DenseConv::LayOut(int32_t band_rows) {
  const auto& [y, x] = plan_.window;
  const int32_t pixel_bytes = plan_.input_stride * plan_.element_bytes;
  const int32_t band_pixels = band_rows * x.output;
  chunk_pixels_ = band_pixels <= 3 * kChunkPixels / 2 ? band_pixels : kChunkPixels;
  // The last word of a segment may reach past the last pixel; its weights there are zero.
  constexpr size_t kOverrun = 4;
  if (plan_.is_pointwise) {
    for (int32_t pixel = 0; pixel < chunk_pixels_; ++pixel) {
      pixel_offsets_.push_back(pixel * pixel_bytes);
    }
    segment_offsets_ = {0};
    if (plan_.is_staged) scratch_bytes_ = size_t{1} * chunk_pixels_ * pixel_bytes + kOverrun;
    return;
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
    for (int32_t kx = 0; kx < x.taps; kx += plan_.taps_per_segment) {
      segment_offsets_.push_back(ky * y.dilation / staged_row_step_ * row_bytes +
                                 kx * x.dilation * pixel_bytes);
    }
  }
  const int32_t span = (band_rows - 1) * y.stride + std::max(y.taps - 1, 0) * y.dilation;
  scratch_bytes_ = (size_t{1} + span / staged_row_step_) * row_bytes + kOverrun;
}

void DenseConv::Convert(const std::byte* from, std::byte* to, size_t pixels) const {
  const size_t count = pixels * plan_.input_stride;
  const auto* bytes = reinterpret_cast<const uint8_t*>(from);
  if (plan_.product == Product::kInt16Pairs) {
    quantized_.to_int16(bytes, plan_.requantizer->input, reinterpret_cast<int16_t*>(to), count);
  } else if (staging_flip_ != 0) {
    quantized_.flip_bytes(bytes, staging_flip_, reinterpret_cast<uint8_t*>(to), count);
  } else {
    std::memcpy(to, from, count * plan_.element_bytes);
  }
}

void DenseConv::StageBand(const Job& job) const {
  const auto& [y, x] = plan_.window;
  const size_t pixel_bytes = size_t{1} * plan_.input_stride * plan_.element_bytes;
  const size_t input_pixel_bytes = size_t{1} * plan_.input_stride * (plan_.requantizer ? 1 : 4);
  // Staged columns [left, right) come from the image.
  const int32_t left = std::clamp(x.padding, 0, staged_width_);
  const int32_t right = std::clamp(x.padding + x.input, left, staged_width_);
  const int32_t last_row = y.Origin(job.rows.end - 1) + (y.taps - 1) * y.dilation;
  std::byte* to = job.scratch;
  for (int32_t row = y.Origin(job.rows.begin); row <= last_row; row += staged_row_step_) {
    const auto fill = [&](int32_t begin, int32_t end) {
      if (end > begin)
        std::memset(to + begin * pixel_bytes, border_byte_, (end - begin) * pixel_bytes);
    };
    if (row < 0 || row >= y.input || left == right) {
      fill(0, staged_width_);
    } else {
      fill(0, left);
      Convert(job.input.Row<std::byte>(row) + (left - x.padding) * input_pixel_bytes,
              to + left * pixel_bytes, right - left);
      fill(right, staged_width_);
    }
    to += staged_width_ * pixel_bytes;
  }
}

void DenseConv::Run(const Job& job) const {
  const size_t element_bytes = plan_.requantizer ? 1 : 4;
  const int32_t width = plan_.window.x.output;
  const auto run_rows = [&](IndexRange rows) {
    const int32_t pixels = rows.size() * width;
    for (int32_t first = 0; first < pixels; first += chunk_pixels_) {
      Chunk chunk = {job.scratch, pixel_offsets_.data(), std::min(chunk_pixels_, pixels - first)};
      if (plan_.is_pointwise) {
        const std::byte* input =
            job.input.Row<std::byte>(rows.begin) + first * element_bytes * plan_.input_stride;
        if (plan_.is_staged) {
          Convert(input, job.scratch, chunk.pixels);
        } else {
          chunk.input = input;
        }
      } else {
        chunk.pixel_offsets += (rows.begin - job.rows.begin) * width + first;
      }
      if (job.second.data != nullptr) {
        chunk.residual = job.second.Row<float>(rows.begin) + ptrdiff_t{first} * job.second.stride;
      }
      chunk.output =
          job.output.Row<std::byte>(rows.begin) + first * element_bytes * job.output.stride;
      RunChunk(job, chunk);
    }
  };
  if (plan_.is_pointwise) return ForEachContiguousRun(job, run_rows);
  StageBand(job);
  Job staged = job;
  staged.input = job.output;  // Only the output and the residual can now wrap around.
  ForEachContiguousRun(staged, run_rows);
}

void DenseConv::RunChunk(const Job& job, const Chunk& chunk) const {
  PanelArgs args = {.pixel_offsets = chunk.pixel_offsets,
                    .segment_offsets = segment_offsets_.data(),
                    .pixels = chunk.pixels,
                    .segments = static_cast<int32_t>(segment_offsets_.size()),
                    .residual_stride = job.second.stride,
                    .clamps = clamps_,
                    .clamp = clamp_};
  const auto run = [&](const Panel& panel, void* output, int32_t stride) {
    args.input = chunk.input + panel.first_input * plan_.element_bytes;
    args.words = panel.words;
    args.weights = panel.weights;
    args.bias = panel.bias;
    args.slopes = panel.slopes;
    args.output = output;
    args.output_stride = stride;
    panel.kernel(args);
  };
  int32_t* corrections = nullptr;
  if (plan_.correction) {
    corrections = reinterpret_cast<int32_t*>(job.scratch + corrections_offset_);
    run(*plan_.correction, corrections, plan_.correction->channels);
  }

  IndexRange share = {0, panel_count()};
  if (job.share_count > 1) {
    share = {share.end * job.share / job.share_count,
             share.end * (job.share + 1) / job.share_count};
  }
  for (int32_t index = share.begin; index < share.end; ++index) {
    const Panel& panel = plan_.panels[index];
    if (!plan_.requantizer) {
      args.residual_channels = residual_channels_ - panel.first_channel;
      args.residual = args.residual_channels > 0 ? chunk.residual + panel.first_channel : nullptr;
      run(panel, reinterpret_cast<float*>(chunk.output) + panel.first_channel, job.output.stride);
      continue;
    }
    run(panel, job.scratch + sums_offset_, panel.channels);
    RequantizeArgs finish = plan_.requantizer->From(panel.first_channel);
    finish.sums = args.output;
    finish.sum_stride = panel.channels;
    finish.corrections = corrections;
    finish.pixels = chunk.pixels;
    finish.channels = std::min(panel.channels, padded_channels_ - panel.first_channel);
    finish.output = reinterpret_cast<uint8_t*>(chunk.output) + panel.first_channel;
    finish.output_stride = job.output.stride;
    quantized_.requantize_ints(finish);
  }
}

}  // namespace lissom::cpu
