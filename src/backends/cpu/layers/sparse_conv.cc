// 1x1 convolutions whose weights are mostly zero, however the file stores them.

#include "backends/cpu/dense/numerics.h"
#include "backends/cpu/layers/layers.h"

namespace lissom::cpu {
namespace {

// Compares costs for one vector of pixels, in multiply-adds of a dense panel.
bool IsWorthwhile(const Builder& builder, const Operation& operation, int64_t non_zero) {
  constexpr double kWeightCost = 1.4;
  constexpr double kInputCost = 5;
  constexpr double kOutputCost = 10;
  const ImageShape& shape = operation.output_shape;
  const double depth = operation.input_shape.channels;
  const int32_t pixels = BandRows(shape) * std::min(shape.width, 1 << 10);
  // Fewer vectors than the kernel's full number leave it waiting on each sum.
  const double filled =
      std::min(1.0, 1.0 * pixels / (SparseArgs::kVectors * builder.vectors().lanes));
  const double sparse = kWeightCost * static_cast<double>(non_zero) + kInputCost * depth +
                        kOutputCost * shape.channels;
  const double dense = depth * shape.channels * (builder.precision() == Precision::kFast ? 0.6 : 1);
  return sparse < filled * dense;
}

}  // namespace

Result<std::optional<int32_t>> CountIfSparse(Builder& builder, const Operation& operation) {
  std::optional<int32_t> result;
  if (builder.tensor(operation.filter).type != DataType::kFloat32 || !IsPointwise(operation) ||
      operation.groups != 1 || !IsWorthwhile(builder, operation, 0)) {
    return result;
  }
  CachedWeights* const cached = builder.Cached(operation);
  if (cached != nullptr) result = cached->non_zero_count;
  if (!result) {
    LISSOM_ASSIGN(const Tensor* filter, builder.Constant(operation.filter));
    int32_t non_zero = 0;
    for (const float weight : filter->values<float>()) non_zero += weight != 0 ? 1 : 0;
    result = non_zero;
    if (cached != nullptr) cached->non_zero_count = non_zero;
  }
  if (!IsWorthwhile(builder, operation, *result)) result.reset();
  return result;
}

Result<Layer> SparseConvLayer(Builder& builder, const Operation& operation, int32_t non_zero,
                              int32_t residual_channels) {
  const ImageShape& shape = operation.output_shape;
  const int32_t depth = operation.input_shape.channels;
  const int32_t padded = builder.Padded(shape.channels);
  const int32_t row_floats = SparseArgs::kVectors * builder.vectors().lanes;
  LISSOM_ASSIGN(const Tensor* filter, builder.Constant(operation.filter));
  const std::span<const float> dense = filter->values<float>();
  const int32_t slices = DivideRoundingUp(depth, SparseArgs::kSlice);
  // One to spare, for the store that a zero weight then takes back.
  LISSOM_ASSIGN(const auto weights, builder.Allocate<SparseArgs::Weight>(size_t{1} + non_zero));
  LISSOM_ASSIGN(const auto starts, builder.Allocate<int32_t>(size_t{1} * slices * padded + 1));
  const passes::FilterLayout layout = operation.filter_layout;
  int32_t count = 0;
  for (int32_t slice = 0; slice < slices; ++slice) {
    const int32_t first = slice * SparseArgs::kSlice;
    for (int32_t channel = 0; channel < padded; ++channel) {
      const int32_t inputs =
          channel < shape.channels ? std::min(SparseArgs::kSlice, depth - first) : 0;
      for (int32_t input = 0; input < inputs; ++input) {
        const float value =
            dense[channel * layout.output_step + (first + input) * layout.input_step];
        weights[count] = {value, input * row_floats};
        count += value != 0 ? 1 : 0;
      }
      starts[slice * padded + channel + 1] = count;
    }
  }

  SparseArgs common = {.input_stride = builder.Padded(depth),
                       .input_channels = depth,
                       .weights = weights.data(),
                       .starts = starts.data(),
                       .output_stride = padded};
  LISSOM_ASSIGN(common.bias, PerChannel(builder, operation.bias, 0, shape.channels, padded));
  PanelArgs ending = {
      .output_stride = padded, .clamps = operation.clamps(), .clamp = operation.clamp};
  LISSOM_ASSIGN(ending.slopes, Slopes(builder, operation, padded));
  const bool has_ending = ending.clamps || ending.slopes != nullptr || residual_channels != 0;
  const int32_t granule = builder.vectors().granule;

  Layer layer;
  LISSOM_ASSIGN(layer.inputs[0], builder.PaddedInput(operation.input, operation.input_shape));
  layer.weight_bytes = weights.size_bytes();
  layer.scratch_bytes = sizeof(float) * row_floats * (SparseArgs::kSlice + padded);
  layer.channel_shares = padded / granule;
  layer.work = int64_t{shape.height} * shape.width * (count + 8 * (depth + padded));
  layer.run = [=, multiply = SelectSparseKernel(), finish = SelectFinishKernel(Product::kFloat),
               width = shape.width](const Job& job) {
    const IndexRange share = job.share.Of(padded / granule);
    SparseArgs args = common;
    args.channels = {share.begin * granule, share.end * granule};
    args.scratch = reinterpret_cast<float*>(job.scratch);
    ForEachContiguousRun(job, [&](IndexRange rows) {
      for (ptrdiff_t first = 0, pixels = rows.size() * width; first < pixels; first += row_floats) {
        args.pixels = static_cast<int32_t>(std::min<ptrdiff_t>(row_floats, pixels - first));
        args.input = job.input.Row<float>(rows.begin) + first * args.input_stride;
        args.output = job.output.Row<float>(rows.begin) + first * padded;
        multiply(args);
        if (!has_ending) continue;
        const int32_t channel = args.channels.begin;
        PanelArgs target = ending;
        target.pixels = args.pixels;
        target.output = args.output + channel;
        if (target.slopes != nullptr) target.slopes += channel;
        target.residual_channels = residual_channels - channel;
        if (target.residual_channels > 0) {
          target.residual_stride = job.second.stride;
          target.residual = job.second.Row<float>(rows.begin) + first * job.second.stride + channel;
        }
        finish(target, nullptr, 0, args.channels.size());
      }
    });
  };
  return layer;
}

}  // namespace lissom::cpu
