// Float inputs and weights, narrowed to 16 bits.

#include <cmath>
#include <numbers>

#include "backends/cpu/dense/numerics.h"

namespace lissom::cpu {
namespace {

// Each output channel's weights have a scale, and so does each row of the output. The scales limit
// the Euclidean lengths of a sum's inputs and of its weights. No sum exceeds the product of the
// two, so none can overflow. Input channels often differ a hundredfold in size, with weights to
// match, so each is first multiplied by the size of its weights, and they divided by it.
class Fast final : public Numerics {
 public:
  Fast(Product fast_product, const Operation& operation, int32_t band_rows)
      : window_(operation.window),
        is_pointwise_(IsPointwise(operation)),
        inputs_(operation.input_shape.channels),
        pixels_per_scale_(operation.is_matrix_product ? 1 : operation.input_shape.width),
        chunks_have_one_scale_(band_rows == 1 && !operation.is_matrix_product),
        root_depth_(std::sqrt(static_cast<float>(inputs_ * window_.y.taps * window_.x.taps))) {
    product = fast_product;
    stores_from_tiles = true;
    depends_on_image_size = !operation.is_matrix_product;
    // Just under the roots of 2^15 and 2^31. Rounding adds up to a half to each integer.
    length_limit_ = product == Product::kHalfPairs ? 180 : 46300 - root_depth_;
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
    const auto for_each_weight = [&](int32_t channel, auto visit) {
      for (int32_t tap = 0; tap < packer.taps(); ++tap) packer.ForEachWeight(channel, tap, visit);
    };

    // A window's input is narrowed a whole row at a time, so the gains repeat along one.
    LISSOM_ASSIGN(const auto gains, builder.Allocate<float>(size_t{1} * inputs_ *
                                                            (is_pointwise_ ? 1 : window_.x.input)));
    gains_ = gains.data();
    for (int32_t channel = 0; channel < packer.channels(); ++channel) {
      for_each_weight(
          channel, [&](ptrdiff_t input, ptrdiff_t at) { gains[input] += std::fabs(weights[at]); });
    }
    const float top_gain = std::max(*std::ranges::max_element(gains), kLeast);
    for (float& gain : gains.first(inputs_)) gain = std::max(gain / top_gain, 1e-6F);
    for (size_t at = inputs_; at < gains.size(); ++at) gains[at] = gains[at - inputs_];

    std::vector<int16_t> narrowed(filter->elements());
    for (int32_t channel = 0; channel < packer.channels(); ++channel) {
      float total = 0;
      double squares = 0;
      float largest = kLeast;
      for_each_weight(channel, [&](ptrdiff_t input, ptrdiff_t at) {
        const float magnitude = std::fabs(weights[at]) / gains[input];
        total += magnitude;
        squares += double{magnitude} * magnitude;
        largest = std::max(largest, magnitude);
      });
      const float length =
          is_pointwise_ ? static_cast<float>(std::sqrt(squares)) : total / WindowSplit();
      if (!std::isfinite(length)) return Unsupported("the weights are not finite");
      scales[channel] = ScaleFor(largest, length);
      for_each_weight(channel, [&](ptrdiff_t input, ptrdiff_t at) {
        narrowed[at] = Narrowed(weights[at] / gains[input] / scales[channel]);
      });
    }
    const auto read = [from = narrowed.data()](ptrdiff_t index) { return from[index]; };
    for (Panel& panel : packer.panels) LISSOM_TRY(packer.Pack<int16_t, 2>(panel, read));
    return packer.StartSumsAtZero();
  }

  void Survey(const Job& job, PixelScale* scales) const override {
    const ops::WindowAxis& y = window_.y;
    const IndexRange taps = y.ValidTaps(job.rows.begin);
    float reach = 0;
    for (int32_t tap = taps.begin; tap < taps.end; ++tap) {
      const float* row = job.input.Row<float>(y.Origin(job.rows.begin) + tap * y.dilation);
      reach = kernels_.reach(WholeRow(row, window_.x.input), gains_, reach, nullptr);
    }
    *scales = {ScaleFor(reach, reach * WindowSplit()), 0};
  }

  void Stage(const Job& /*job*/, const Staging& staging) const override {
    const auto* from = reinterpret_cast<const float*>(staging.from);
    auto* to = reinterpret_cast<int16_t*>(staging.to);
    if (!is_pointwise_) {
      return kernels_.narrow(WholeRow(from, staging.pixels, 1 / staging.scales->scale), gains_, to);
    }
    for (int32_t first = 0; first < staging.pixels; first += pixels_per_scale_) {
      const ptrdiff_t offset = ptrdiff_t{first} * staging.stride;
      ChannelArgs pixels = {from + offset, staging.stride,
                            std::min(pixels_per_scale_, staging.pixels - first), inputs_};
      float squares = 0;
      const float reach = kernels_.reach(pixels, gains_, 0, &squares);
      // Squares leave float's range long before the values do.
      const bool is_in_range = squares > kLeast && std::isfinite(squares);
      const float length = is_in_range ? std::sqrt(squares) : reach * root_depth_;
      const PixelScale scale = {ScaleFor(reach, length), 0};
      pixels.factor = 1 / scale.scale;
      kernels_.narrow(pixels, gains_, to + offset);
      std::fill_n(staging.scales + first, chunks_have_one_scale_ ? 1 : pixels.pixels, scale);
    }
  }

  void Multiply(const Job& /*job*/, const Panel& panel, PanelArgs& args,
                const Workspace& workspace) const override {
    const Rescaling rescaling = {workspace.scales, chunks_have_one_scale_ ? 0 : 1,
                                 chunks_have_one_scale_ || pixels_per_scale_ % kTilePixels == 0,
                                 scales_ + panel.first_channel, bias_ + panel.first_channel};
    args.rescaling = &rescaling;
    panel.kernel(args);
    args.rescaling = nullptr;
  }

 private:
  static constexpr float kLeast = 1e-30F;  // Keeps quotients finite.

  int16_t Narrowed(float value) const {
    if (product == Product::kHalfPairs) return static_cast<int16_t>(ToHalf(value).bits);
    return static_cast<int16_t>(static_cast<int32_t>(value + std::copysign(0.5F, value)));
  }
  // Only a window's largest input is known, so the bound is that times the total of the weights'
  // magnitudes. This makes "lengths" of the two, in the split that measured best on four models.
  float WindowSplit() const { return root_depth_ / std::numbers::sqrt2_v<float>; }
  // For values up to `largest` in magnitude. NaN there gives NaN.
  float ScaleFor(float largest, float length) const {
    return std::max(std::max(largest, kLeast) / INT16_MAX, length / length_limit_);
  }
  ChannelArgs WholeRow(const float* row, int32_t pixels, float factor = 1) const {
    return {row, pixels * inputs_, 1, pixels * inputs_, factor};
  }

  ops::Window window_;
  bool is_pointwise_;
  int32_t inputs_;
  int32_t pixels_per_scale_;
  bool chunks_have_one_scale_;
  float root_depth_;    // Of the number of products in a sum.
  float length_limit_;  // Once scaled.
  const float* gains_ = nullptr;
  const float* bias_ = nullptr;
  const float* scales_ = nullptr;
  ChannelKernels kernels_ = SelectChannelKernels();
};

// Whether rows can be narrowed whole, under one scale that is the same for any number of threads.
bool HasPlainRows(const Operation& operation, const Buffer& input, int32_t band_rows,
                  int32_t lanes) {
  const ops::WindowAxis& x = operation.window.x;
  const int32_t staged = std::min(x.input, x.Origin(x.output - 1) + x.taps);
  return operation.kind == passes::Kind::kConv && band_rows == 1 && x.dilation == 1 &&
         x.padding >= 0 && input.stride == input.shape.channels && staged * input.stride >= lanes;
}

}  // namespace

std::unique_ptr<Numerics> FastNumerics(const Builder& builder, const Operation& operation,
                                       const Buffer& input, int32_t band_rows) {
  // Past this, the bits left for each operand would be too few.
  constexpr int64_t kMaxDepth = 4096;
  const VectorInfo& vectors = builder.vectors();
  const auto& [y, x] = operation.window;
  const int32_t inputs = operation.input_shape.channels;
  const int64_t depth = int64_t{inputs} * y.taps * x.taps;
  // Windows are mostly in first layers, where fp16 sums would move the results too far.
  const bool has_plain_input = IsPointwise(operation)
                                   ? inputs >= vectors.lanes && inputs % 2 == 0
                                   : vectors.fast_product == Product::kInt16Pairs &&
                                         HasPlainRows(operation, input, band_rows, vectors.lanes);
  if (!vectors.fast_product || operation.groups != 1 || depth > kMaxDepth || !has_plain_input) {
    return nullptr;
  }
  // Measured costs in float multiply-adds: of a product, and of converting an input or an output.
  // Without dot-product instructions, x86 needs a second one to add each pair.
  const double product_cost = vectors.has_byte_dot ? 0.5 : 0.65;
  const double conversion_cost = vectors.has_byte_dot ? 3.5 : 6;
  const double outputs = RoundUp(operation.output_shape.channels, vectors.granule);
  const double fast_cost =
      outputs * (y.taps * RoundUp(inputs * x.taps, 2) * product_cost + conversion_cost) +
      conversion_cost * y.taps * x.stride * inputs;
  if (fast_cost >= outputs * static_cast<double>(depth)) return nullptr;
  return std::make_unique<Fast>(*vectors.fast_product, operation, band_rows);
}

}  // namespace lissom::cpu
