// 8-bit weights, with 8-bit or 16-bit inputs, or with floats that are quantised on the way.

#include <cstring>

#include "backends/cpu/dense/numerics.h"
#include "backends/cpu/dense/requantizer.h"
#include "backends/cpu/layers/layers.h"
#include "ops/network/layer.h"

namespace lissom::cpu {
namespace {

// Packs weights - excess for the product, and returns the sum of each channel's weights.
Result<std::span<int32_t>> PackBytes(Packer& packer, ByteReading reading, int32_t excess) {
  LISSOM_ASSIGN(const Tensor* filter, packer.builder().Constant(packer.operation().filter));
  LISSOM_ASSIGN(const auto sums, packer.builder().Allocate<int32_t>(packer.padded_channels()));
  const uint8_t* bytes = filter->as<uint8_t>();
  const auto read = [=](ptrdiff_t index) { return reading(bytes[index]) - excess; };
  for (Panel& panel : packer.panels) {
    LISSOM_TRY(panel.product == Product::kByteQuads ? packer.Pack<int8_t, 4>(panel, read)
                                                    : packer.Pack<int16_t, 2>(panel, read));
  }
  for (int32_t channel = 0; channel < packer.channels(); ++channel) {
    uint32_t sum = 0;
    for (int32_t tap = 0; tap < packer.taps(); ++tap) {
      packer.ForEachWeight(channel, tap,
                           [&](ptrdiff_t, ptrdiff_t index) { sum += reading(bytes[index]); });
    }
    sums[channel] = static_cast<int32_t>(sum);
  }
  return sums;
}

// Pairs take x and w relative to their zero points. Quads see x' = x + shift and w' = w - excess,
// so that both fit in a byte: sum(x * w) = sum(x' * w') + excess * sum(x') - shift * sum(w).
class Quantized final : public Numerics {
 public:
  Quantized(const VectorInfo& vectors, const Requantizer& requantizer, bool has_groups)
      : requantizer_(requantizer) {
    output_bytes = requantizer.args.writes_floats ? sizeof(float) : 1;
    const int32_t excess = 128 - requantizer.weights.offset;
    product = Product::kInt16Pairs;
    if (!vectors.has_byte_dot || (excess != 0 && (excess > INT8_MAX || has_groups))) return;
    const uint8_t sign = vectors.byte_dot_is_signed ? 0x80 : 0;
    product = Product::kByteQuads;
    excess_ = excess;
    shift_ = requantizer.input.offset - sign;
    flip_ = requantizer.input.flip ^ sign;
  }

  Status Pack(Packer& packer) override {
    LISSOM_ASSIGN(const auto starts, PackBytes(packer, requantizer_.weights, excess_));
    for (int32_t channel = 0; channel < packer.channels(); ++channel) {
      starts[channel] =
          static_cast<int32_t>(requantizer_.args.bias[channel] - int64_t{starts[channel]} * shift_);
    }
    for (Panel& panel : packer.panels) panel.bias = &starts[panel.first_channel];
    if (excess_ == 0) return OkStatus();
    correction = packer.Outline(0, packer.builder().vectors().lanes);
    LISSOM_ASSIGN(const auto zeros, packer.builder().Allocate<int32_t>(correction->channels));
    correction->bias = zeros.data();
    return packer.Pack<int8_t, 4>(*correction, [this](ptrdiff_t) { return excess_; });
  }

  void Stage(const Job& /*job*/, const Staging& staging) const override {
    const size_t count = size_t{1} * staging.pixels * staging.stride;
    const auto* bytes = reinterpret_cast<const uint8_t*>(staging.from);
    if (product == Product::kInt16Pairs) {
      kernels_.to_int16(bytes, requantizer_.input, reinterpret_cast<int16_t*>(staging.to), count);
    } else {
      kernels_.flip_bytes(bytes, flip_, reinterpret_cast<uint8_t*>(staging.to), count);
    }
  }

  uint8_t Border(const Job& /*job*/) const override { return static_cast<uint8_t>(shift_); }

  void Multiply(const Job& /*job*/, const Panel& panel, PanelArgs& target,
                const Workspace& workspace) const override {
    Accumulate(panel, target, workspace);
    RequantizeArgs args = requantizer_.From(panel.first_channel);
    args.sums = workspace.sums;
    args.sum_stride = panel.channels;
    args.corrections = workspace.corrections;
    args.pixels = target.pixels;
    args.channels = workspace.channels;
    args.output = target.output;
    args.output_stride = target.output_stride;
    kernels_.requantize_ints(args);
  }

 private:
  Requantizer requantizer_;
  QuantizedKernels kernels_ = SelectQuantizedKernels();
  int32_t excess_ = 0;
  int32_t shift_ = 0;
  uint8_t flip_ = 0;
};

// The sums of at most kMaxInt16Depth products fit the tile's 32 bits. The rest of the rule needs
// 64, and is the portable op's.
class Int16Inputs final : public Numerics {
 public:
  Int16Inputs() {
    product = Product::kInt16Pairs;
    output_bytes = sizeof(int16_t);
  }

  Status Pack(Packer& packer) override {
    Builder& builder = packer.builder();
    const Operation& operation = packer.operation();
    LISSOM_ASSIGN(quantization_, LayerQuantizationOf(builder, operation, multipliers_));
    channels_ = packer.channels();
    if (operation.bias != kNoTensor) {
      LISSOM_ASSIGN(const Tensor* stored, builder.Constant(operation.bias));
      LISSOM_ASSIGN(const auto copy, builder.Allocate<std::byte>(stored->bytes));
      Tensor bias = *stored;
      bias.data = std::memcpy(copy.data(), stored->data, stored->bytes);
      bias_ = ops::IntegerBiasOf(&bias);
    }
    LISSOM_TRY(PackBytes(packer, ByteReading::Of(DataType::kInt8, 0), 0).status());
    return packer.StartSumsAtZero();
  }

  void Stage(const Job& /*job*/, const Staging& staging) const override {
    std::memcpy(staging.to, staging.from, sizeof(int16_t) * staging.pixels * staging.stride);
  }

  void Multiply(const Job& /*job*/, const Panel& panel, PanelArgs& args,
                const Workspace& workspace) const override {
    Accumulate(panel, args, workspace);
    const ops::IntegerArithmetic<int16_t, int8_t> arithmetic(quantization_, bias_);
    const int32_t count = std::min(workspace.channels, channels_ - panel.first_channel);
    for (ptrdiff_t pixel = 0; pixel < args.pixels; ++pixel) {
      const int32_t* sums = workspace.sums + pixel * panel.channels;
      int16_t* output = static_cast<int16_t*>(args.output) + pixel * args.output_stride;
      for (int32_t i = 0; i < count; ++i)
        output[i] = arithmetic.Finish(sums[i], panel.first_channel + i);
      std::fill(output + count, output + workspace.channels, int16_t{0});
    }
  }

 private:
  std::vector<ops::Multiplier> multipliers_;
  ops::LayerQuantization quantization_;
  ops::IntegerBias bias_;
  int32_t channels_ = 0;
};

class DynamicRange final : public Numerics {
 public:
  DynamicRange(const VectorInfo& vectors, const Operation& operation, bool by_pixel)
      : by_pixel_(by_pixel),
        asymmetric_(operation.asymmetric_inputs),
        depth_(operation.input_shape.channels),
        shift_(vectors.byte_dot_is_signed ? 0 : 128) {
    product = vectors.has_byte_dot ? Product::kByteQuads : Product::kInt16Pairs;
    finish_ = SelectFinishKernel(product);
  }

  Status Pack(Packer& packer) override {
    Builder& builder = packer.builder();
    const Operation& operation = packer.operation();
    const int32_t padded = packer.padded_channels();
    LISSOM_ASSIGN(const auto sums, PackBytes(packer, ByteReading::Of(DataType::kInt8, 0), 0));
    LISSOM_ASSIGN(bias_, PerChannel(builder, operation.bias, 0, packer.channels(), padded));
    LISSOM_ASSIGN(const auto scales, builder.Allocate<float>(padded));
    for (int32_t channel = 0; channel < packer.channels(); ++channel) {
      scales[channel] = builder.tensor(operation.filter).quantization.scale(channel);
    }
    weight_sums_ = sums.data();
    scales_ = scales.data();
    return packer.StartSumsAtZero();
  }

  void Stage(const Job& job, const Staging& staging) const override {
    const auto* from = reinterpret_cast<const float*>(staging.from);
    if (!by_pixel_) {
      return Quantize(ImageFit(job), from, staging.to, size_t{1} * staging.pixels * staging.stride);
    }
    for (ptrdiff_t pixel = 0; pixel < staging.pixels; ++pixel, from += staging.stride) {
      const ops::Clamp<float> range = range_({.input = from, .pixels = 1, .channels = depth_});
      const ops::RangeFit fit = ops::FitRange(range.min, range.max, asymmetric_);
      Quantize(fit, from, staging.to + pixel * staging.stride * (4 / ValuesPerWord(product)),
               depth_);
      staging.scales[pixel] = ScaleOf(fit);
    }
  }

  uint8_t Border(const Job& job) const override {
    if (product == Product::kInt16Pairs) return 0;
    return static_cast<uint8_t>(ScaleOf(ImageFit(job)).zero_point);
  }

  void Multiply(const Job& job, const Panel& panel, PanelArgs& args,
                const Workspace& workspace) const override {
    const PixelScale image = by_pixel_ ? PixelScale{} : ScaleOf(ImageFit(job));
    const int32_t first = panel.first_channel;
    const Rescaling rescaling = {by_pixel_ ? workspace.scales : &image,
                                 by_pixel_ ? 1 : 0,
                                 !by_pixel_,
                                 scales_ + first,
                                 bias_ + first,
                                 weight_sums_ + first};
    Accumulate(panel, args, workspace);
    args.rescaling = &rescaling;
    finish_(args, workspace.sums, panel.channels, workspace.channels);
    args.rescaling = nullptr;
  }

 private:
  PixelScale ScaleOf(const ops::RangeFit& fit) const {
    return {fit.affine.scale, fit.affine.zero_point + shift_};
  }

  void Quantize(const ops::RangeFit& fit, const float* from, std::byte* to, size_t count) const {
    QuantizeArgs args = QuantizeArgsOf(fit);
    if (product == Product::kInt16Pairs) {
      kernels_.quantize_to_int16(from, args, reinterpret_cast<int16_t*>(to), count);
    } else {
      args.after = shift_;
      kernels_.quantize_to_bytes(from, args, reinterpret_cast<uint8_t*>(to), count);
    }
  }

  bool by_pixel_;
  bool asymmetric_;
  int32_t depth_;
  int32_t shift_;  // Added to quantised inputs, where byte products take them unsigned.
  const float* bias_ = nullptr;
  const float* scales_ = nullptr;
  const int32_t* weight_sums_ = nullptr;
  QuantizedKernels kernels_ = SelectQuantizedKernels();
  decltype(ChannelKernels::range) range_ = SelectChannelKernels().range;
  FinishKernel finish_;
};

}  // namespace

Result<std::unique_ptr<Numerics>> QuantizedNumerics(Builder& builder, const Operation& operation) {
  if (builder.tensor(operation.input).type == DataType::kInt16)
    return std::make_unique<Int16Inputs>();
  LISSOM_ASSIGN(const Requantizer requantizer, Requantizer::Make(builder, operation));
  return QuantizedNumerics(builder, operation, requantizer);
}

std::unique_ptr<Numerics> QuantizedNumerics(const Builder& builder, const Operation& operation,
                                            const Requantizer& requantizer) {
  return std::make_unique<Quantized>(builder.vectors(), requantizer, operation.groups > 1);
}

std::unique_ptr<Numerics> DynamicRangeNumerics(const Builder& builder, const Operation& operation) {
  return std::make_unique<DynamicRange>(builder.vectors(), operation, operation.is_matrix_product);
}

}  // namespace lissom::cpu
