// FULLY_CONNECTED. Inputs: rows of `depth` values in any shape, weights [units, depth], optional
// bias.

#include "ops/network/fully_connected.h"

#include <algorithm>

#include "ops/common/define.h"
#include "ops/network/layer.h"
#include "ops/network/shapes.h"
#include "ops/network/sparse.h"
#include "ops/network/stored_values.h"

namespace lissom::ops {
namespace {

using Family = ConvFamily::With<IntegerArithmetic<int8_t, int8_t, int16_t>,
                                IntegerArithmetic<uint8_t, uint8_t, int16_t>,
                                IntegerArithmetic<int16_t, int16_t>>;

// Shuffled weights are tiles of 4 by 16 in row-major order, with each sign bit flipped.
Status Unshuffle(const Tensor& shuffled, uint8_t* plain) {
  constexpr int32_t kRows = 4;
  constexpr int32_t kColumns = 16;
  const int32_t depth = shuffled.shape[1];
  LISSOM_ENSURE(
      shuffled.type == DataType::kUInt8 && shuffled.shape[0] % kRows == 0 && depth % kColumns == 0,
      "{} weights {} cannot be shuffled", shuffled.type, shuffled.shape);
  for (int32_t i = 0; i < shuffled.elements(); ++i) {
    const int32_t row = i / kRows / depth * kRows + i / kColumns % kRows;
    const int32_t column = (i / (kRows * kColumns) * kColumns + i % kColumns) % depth;
    plain[row * depth + column] = shuffled.as<uint8_t>()[i] ^ 0x80U;
  }
  return OkStatus();
}

// Sparse and shuffled weights are rewritten once as a plain matrix. Words keep it aligned.
Result<std::span<const uint32_t>> RewriteWeights(PrepareContext& context, bool is_shuffled) {
  const bool is_sparse = IsSparseInput(context, 1);
  LISSOM_ENSURE(
      !IsSparseInput(context, 0) && !IsSparseInput(context, 2) && !(is_sparse && is_shuffled),
      "only plain weights can be sparse");
  if (!is_sparse && !is_shuffled) return std::span<const uint32_t>();
  LISSOM_TRY(context.RequireValue(1));
  const Tensor& weights = context.input(1);
  LISSOM_ASSIGN(const size_t bytes, TensorBytes(weights.type, weights.shape));
  LISSOM_ASSIGN(const auto words,
                context.AllocateArray<uint32_t>(DivideRoundingUp(bytes, sizeof(uint32_t))));
  void* plain = words.data();
  if (is_shuffled) {
    LISSOM_TRY(Unshuffle(weights, static_cast<uint8_t*>(plain)));
  } else {
    LISSOM_ASSIGN(const SparseLayout layout, SparseLayoutOf(context, 1));
    Densify(layout, weights, plain);
  }
  return words;
}

// Weights with a scale for each block pass through a layer as if their one scale were 1.
constexpr float kUnitScale = 1;

void BlockwiseRow(const BlockScales& blocks, const DynamicRangeArithmetic& arithmetic,
                  const int8_t* weights, const Shape& shape, const int8_t* input, float* output) {
  const float* scale = blocks.scales.data();
  for (int32_t unit = 0; unit < shape[0]; ++unit) {
    float sum = 0;
    for (int32_t first = 0; first < shape[1]; first += blocks.size, weights += blocks.size) {
      const auto part = static_cast<int32_t>(arithmetic.Dot(input + first, weights, blocks.size));
      sum += static_cast<float>(part) * *scale++;
    }
    output[unit] = arithmetic.real.Finish(sum * arithmetic.input_scale, unit);
  }
}

struct FullyConnected {
  static constexpr TypeSet kTypes = Family::kInputTypes;
  static constexpr uint8_t kFlags = kReadsSparse;

  struct Params {
    Layer layer;
    std::span<const uint32_t> rewritten_weights;
    BlockScales blocks;
    LISSOM_FIELDS(layer, rewritten_weights, blocks)

    Tensor Weights(const NodeTensors& node) const {
      Tensor weights = node.input(1);
      if (!rewritten_weights.empty())
        weights.data = const_cast<uint32_t*>(rewritten_weights.data());
      if (blocks.size != 0) weights.quantization = {.scales = &kUnitScale, .scale_count = 1};
      return weights;
    }
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    const auto& options = OptionsOf<schema::FullyConnectedOptions>(context.def());
    const bool is_shuffled = options.weights_format() == schema::WeightsFormat::SHUFFLED4x16INT8;
    LISSOM_ENSURE(is_shuffled || options.weights_format() == schema::WeightsFormat::DEFAULT,
                  "unknown weights format {}", static_cast<int>(options.weights_format()));
    LISSOM_TRY(context.CheckArity(2, 3, is_shuffled ? 2 : 1));
    LISSOM_TRY(context.CheckInput(1, context.input(1).type, 2));
    LISSOM_ASSIGN(params.blocks, BlockScalesOf(context, 1));
    const Tensor& input = context.input(0);
    const Tensor weights = params.Weights(context);
    const LayerSpec spec{
        .kind = LayerKind::kMatrixProduct,
        .input = input,
        .weights = weights,
        .bias = context.optional_input(2),
        .activation = options.fused_activation_function(),
        .item_inputs = weights.shape[1],
        .asymmetric_inputs = options.asymmetric_quantize_inputs() || params.blocks.size != 0};
    LISSOM_ASSIGN(params.layer, Family::Prepare(context, spec));
    LISSOM_ENSURE(
        params.blocks.size == 0 || params.layer.types == kLayerTypesOf<DynamicRangeArithmetic>,
        "block scales need float32 input and integer weights");
    LISSOM_ASSIGN(params.rewritten_weights, RewriteWeights(context, is_shuffled));
    // The shuffled form's second output is working memory, which is not needed.
    if (is_shuffled) LISSOM_TRY(context.SetOutput(1, DataType::kUInt8, {0}));
    LISSOM_ASSIGN(const Shape output,
                  FullyConnectedShape(input.shape, weights.shape, options.keep_num_dims()));
    return context.SetOutput(0, params.layer.types.output, output);
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor weights = params.Weights(context);
    const int32_t units = weights.shape[0];
    const int32_t depth = weights.shape[1];
    Tensor& output = context.output(0);
    const LayerItems rows{output.shape.Product(0, output.rank() - 1), context.input(0).data, depth,
                          output.data, units};
    const Tensor* bias = context.optional_input(2);
    if (params.blocks.size != 0) {
      LayerFamily<DynamicRangeArithmetic>::Run(
          params.layer, context, weights, bias, rows,
          [&](const auto& arithmetic, const int8_t* matrix, const int8_t* from, float* to) {
            BlockwiseRow(params.blocks, arithmetic, matrix, weights.shape, from, to);
          });
    } else {
      Family::Run(params.layer, context, weights, bias, rows,
                  [&](const auto& arithmetic, const auto* matrix, const auto* from, auto* to) {
                    FullyConnectedRows(arithmetic, matrix, depth, from, {0, units}, to);
                  });
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kFullyConnected, FullyConnected);

}  // namespace lissom::ops
