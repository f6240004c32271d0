// Float weights, at full precision or narrowed to 16 bits.

#include <cmath>

#include "backends/cpu/dense/numerics.h"

namespace lissom::cpu {
namespace {

class Full final : public Numerics {
 public:
  Status Pack(Packer& packer) override {
    Builder& builder = packer.builder();
    const Operation& operation = packer.operation();
    LISSOM_ASSIGN(const float* bias, PerChannel(builder, operation.bias, 0, packer.channels(),
                                                packer.padded_channels()));
    for (Panel& panel : packer.panels) {
      panel.bias = bias + panel.first_channel;
      if (panel.product == Product::kHalfWeights) {
        LISSOM_TRY(packer.Pack<uint16_t, 1>(
            panel, Reader(builder.HalfSource(operation.filter)->as<uint16_t>())));
      } else {
        LISSOM_ASSIGN(const Tensor* filter, builder.Constant(operation.filter));
        LISSOM_TRY(packer.Pack<float, 1>(panel, Reader(filter->as<float>())));
      }
    }
    return OkStatus();
  }

  void Stage(const Job& /*job*/, const Staging& staging) const override {
    copy_(reinterpret_cast<const uint8_t*>(staging.from), 0, reinterpret_cast<uint8_t*>(staging.to),
          sizeof(float) * staging.pixels * staging.stride);
  }

 private:
  decltype(QuantizedKernels::flip_bytes) copy_ = SelectQuantizedKernels().flip_bytes;

  template <typename T>
  struct Reader {
    explicit Reader(const T* from) : values(from) {}
    T operator()(ptrdiff_t index, int32_t /*channel*/) const { return values[index]; }
    const T* values;
  };
};

// Each output channel's weights have a scale, and so does each row of the input. The scales are
// chosen so that no sum can overflow. Input channels often differ a hundredfold in size, with
// weights to match, so each is first multiplied by the size of its weights, and they divided by it.
class Fast final : public Numerics {
 public:
  Fast(Product fast_product, int32_t depth, int32_t pixels_per_scale)
      : depth_(depth), pixels_per_scale_(pixels_per_scale) {
    product = fast_product;

    if (product == Product::kHalfPairs) {
      input_limit_ = 128;
      weight_total_ = 256;
    } else {
      // Inputs and weights share the sum's 31 bits. This split measured best on four vision models.
      // Rounding adds up to a half to each weight.
      const double inputs = std::min(std::floor(std::sqrt(0x1p32 / depth)), 32767.0);
      input_limit_ = static_cast<float>(inputs);
      weight_total_ = static_cast<float>(0.999 * 0x1p31 / inputs - 0.5 * depth);
    }
  }

  Status Pack(Packer& packer) override {
    Builder& builder = packer.builder();
    const int32_t padded = packer.padded_channels();
    LISSOM_ASSIGN(bias_,
                  PerChannel(builder, packer.operation().bias, 0, packer.channels(), padded));
    LISSOM_ASSIGN(const Tensor* filter, builder.Constant(packer.operation().filter));
    LISSOM_ASSIGN(const auto scales, builder.Allocate<float>(padded));
    scales_ = scales.data();
    const float* weights = filter->as<float>();
    const passes::FilterLayout& layout = packer.operation().filter_layout;
    const auto weight = [&](ptrdiff_t channel, ptrdiff_t input) {
      return weights[channel * layout.output_step + input * layout.input_step];
    };
    LISSOM_ASSIGN(const auto gains, builder.Allocate<float>(depth_));
    gains_ = gains.data();
    for (int32_t channel = 0; channel < packer.channels(); ++channel) {
      for (int32_t input = 0; input < depth_; ++input)
        gains[input] += std::fabs(weight(channel, input));
    }
    const float top_gain = std::max(*std::ranges::max_element(gains), kLeast);
    for (float& gain : gains) gain = std::max(gain / top_gain, 1e-6F);

    std::vector<int16_t> narrowed(filter->elements());
    for (int32_t channel = 0; channel < packer.channels(); ++channel) {
      float total = 0;
      float largest = kLeast;
      for (int32_t input = 0; input < depth_; ++input) {
        const float magnitude = std::fabs(weight(channel, input)) / gains[input];
        total += magnitude;
        largest = std::max(largest, magnitude);
      }
      if (!std::isfinite(total)) return Unsupported("the weights are not finite");
      scales[channel] = std::max(total / weight_total_, largest / 32767);
      for (int32_t input = 0; input < depth_; ++input) {
        const float value = weight(channel, input) / gains[input] / scales[channel];
        narrowed[channel * layout.output_step + input * layout.input_step] =
            static_cast<int16_t>(product == Product::kHalfPairs
                                     ? ToHalf(value).bits
                                     : static_cast<int32_t>(value + std::copysign(0.5F, value)));
      }
    }
    const auto read = [&](ptrdiff_t index, int32_t /*channel*/) { return narrowed[index]; };
    for (Panel& panel : packer.panels) LISSOM_TRY(packer.Pack<int16_t, 2>(panel, read));
    return packer.StartSumsAtZero();
  }

  void Stage(const Job& /*job*/, const Staging& staging) const override {
    for (int32_t first = 0; first < staging.pixels; first += pixels_per_scale_) {
      const ptrdiff_t offset = ptrdiff_t{first} * staging.stride;
      const int32_t pixels = std::min(pixels_per_scale_, staging.pixels - first);
      const float scale = narrow_({.input = reinterpret_cast<const float*>(staging.from) + offset,
                                   .input_stride = staging.stride,
                                   .pixels = pixels,
                                   .channels = depth_,
                                   .factor = input_limit_},
                                  gains_, reinterpret_cast<int16_t*>(staging.to) + offset);
      std::fill_n(staging.scales + first, pixels, PixelScale{scale, 0});
    }
  }

  void Multiply(const Job& /*job*/, const Panel& panel, PanelArgs& args,
                const Workspace& workspace) const override {
    const Rescaling rescaling = {workspace.scales, 1, scales_ + panel.first_channel,
                                 bias_ + panel.first_channel};
    // A tile stores whole vectors, so a panel that ends in half of one is finished separately.
    const bool fits = workspace.channels == panel.channels;
    if (!fits) Accumulate(panel, args, workspace);
    args.rescaling = &rescaling;
    fits ? panel.kernel(args) : finish_(args, workspace.sums, panel.channels, workspace.channels);
    args.rescaling = nullptr;
  }

 private:
  static constexpr float kLeast = 1e-30F;

  int32_t depth_;
  int32_t pixels_per_scale_;
  float input_limit_;   // The largest input, once scaled.
  float weight_total_;  // The sum of a channel's weights' magnitudes, once scaled.
  const float* gains_ = nullptr;
  const float* bias_ = nullptr;
  const float* scales_ = nullptr;
  decltype(ChannelKernels::narrow) narrow_ = SelectChannelKernels().narrow;
  FinishKernel finish_ = SelectFinishKernel(Product::kInt16Pairs);
};

}  // namespace

std::unique_ptr<Numerics> FloatNumerics(const Builder& builder, const Operation& operation) {
  // With so few pixels, reading the weights takes longer than multiplying by them.
  constexpr int64_t kMaxPixelsForHalfWeights = 40;
  const ImageShape& shape = operation.output_shape;
  auto numerics = std::make_unique<Full>();
  if (int64_t{shape.height} * shape.width <= kMaxPixelsForHalfWeights &&
      builder.vectors().loads_half && builder.HalfSource(operation.filter) != nullptr) {
    numerics->product = Product::kHalfWeights;
  }
  return numerics;
}

std::unique_ptr<Numerics> FastNumerics(const Builder& builder, const Operation& operation) {
  // Past this, the bits left for each operand would be too few.
  constexpr int32_t kMaxDepth = 4096;
  const VectorInfo& vectors = builder.vectors();
  const int32_t depth = operation.input_shape.channels;
  const int32_t outputs = operation.output_shape.channels;
  // Measured costs in float multiply-adds: of a product, and of converting an input or an output.
  // Without dot-product instructions, x86 needs a second one to add each pair.
  const double product_cost = vectors.has_byte_dot ? 0.5 : 0.65;
  const double conversion_cost = vectors.has_byte_dot ? 3.5 : 6;
  const double fast_cost =
      RoundUp(outputs, vectors.lanes) * (depth * product_cost + conversion_cost) +
      depth * conversion_cost;
  if (!vectors.fast_product || !IsPointwise(operation) || operation.groups != 1 ||
      depth < vectors.lanes || depth % 2 != 0 || depth > kMaxDepth ||
      fast_cost >= 1.0 * RoundUp(outputs, vectors.granule) * depth) {
    return nullptr;
  }
  return std::make_unique<Fast>(*vectors.fast_product, depth,
                                operation.is_matrix_product ? 1 : operation.input_shape.width);
}

}  // namespace lissom::cpu
