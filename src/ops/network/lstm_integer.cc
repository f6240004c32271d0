// The arithmetic is TFLite Micro's, whose logistic and tanh come from a table. LiteRT computes them
// with series that differ in the last bits. Peepholes, layer normalisation and projection, which
// TFLite Micro lacks, follow LiteRT.

#include <algorithm>
#include <cmath>

#include "ops/network/arithmetic.h"
#include "ops/network/fixed_point.h"
#include "ops/network/lstm_cell.h"

namespace lissom::ops {
namespace {

constexpr float kGateSumScale = 0x1p-12F;
constexpr double kGateScale = 0x1p-15;
constexpr int kHiddenIntermediate = 4;
constexpr size_t kIntermediateCount = 5;

// The node's intermediate tensors hold no data, only the quantisation of values inside the cell.
Result<Affine> IntermediateAffine(const PrepareContext& context, size_t index, DataType type) {
  const Indices tensors = context.def().intermediates();
  LISSOM_ENSURE(index < tensors.size() && tensors[index] != kNoTensor, "intermediate {} is missing",
                index);
  return AffineOf(
      {.type = type, .quantization = context.graph_def().tensor(tensors[index]).quantization()});
}

// Checks some weights and returns their scale.
Result<float> ScaleOf(const PrepareContext& context, int input, DataType type, const Shape& shape) {
  LISSOM_TRY(CheckTensor(context, input, type, shape));
  LISSOM_TRY(CheckChannelQuantization(context.input(input), kMaxRank));
  return context.input(input).quantization.scale();
}

DataType BiasType(const PrepareContext& context) {
  return context.input(0).type == DataType::kInt8 ? DataType::kInt32 : DataType::kInt64;
}

struct StateScales {
  float input;
  float output;
  float cell;
};

Result<IntegerLstm::Gate> MakeGate(const PrepareContext& context, const LstmLayout& layout,
                                   const StateScales& scales, int gate) {
  const int32_t cells = layout.cells;
  IntegerLstm::Gate result{};
  float sum_scale = kGateSumScale;
  if (context.has_input(layout.layer_norm(gate))) {
    LISSOM_TRY(context.CheckInput(0, DataType::kInt8));
    LISSOM_ASSIGN(const Affine sums, IntermediateAffine(context, gate, DataType::kInt16));
    sum_scale = sums.scale;
    LISSOM_ASSIGN(const float gain,
                  ScaleOf(context, layout.layer_norm(gate), DataType::kInt16, {cells}));
    result.layer_norm = MakeMultiplier(double{gain} / kGateSumScale);
    result.variance_floor = std::max<int32_t>(1, SaturateReal<int32_t>(10000 * gain));
  }
  if (context.has_input(layout.peephole(gate))) {
    LISSOM_ASSIGN(const float peephole,
                  ScaleOf(context, layout.peephole(gate), DataType::kInt16, {cells}));
    result.peephole = MakeMultiplier(peephole * scales.cell / sum_scale);
  }
  LISSOM_ASSIGN(const float weights, ScaleOf(context, layout.weights(gate), DataType::kInt8,
                                             {cells, context.input(0).shape.back()}));
  LISSOM_ASSIGN(const float recurrent, ScaleOf(context, layout.recurrent_weights(gate),
                                               DataType::kInt8, {cells, layout.outputs}));
  result.input = MakeMultiplier(double{weights} * scales.input / sum_scale);
  result.recurrent = MakeMultiplier(double{recurrent} * scales.output / sum_scale);
  LISSOM_TRY(CheckTensor(context, layout.bias(gate), BiasType(context), {cells}));
  return result;
}

template <typename T>
Clamp<int32_t> ClipAt(float limit, float scale) {
  if (!(limit > 0)) return TypeRange(kDataTypeOf<T>);
  const int32_t steps = SaturateReal<T>(limit / scale);
  return {-steps, steps};
}

// Brings the sums to mean 0 and variance 1 with 10 bits of fraction, then applies gain and bias.
void NormalizeLayer(const IntegerLstm::Gate& gate, const int16_t* gains, const int32_t* bias,
                    std::span<int16_t> values) {
  constexpr int64_t kOne = 1 << 10;
  const auto count = static_cast<int64_t>(values.size());
  int64_t sum = 0;
  int64_t squares = 0;
  for (const int32_t value : values) {
    sum += value;
    squares += value * value;
  }
  const int64_t mean = sum * kOne / count;
  const int64_t variance = (squares * (kOne * kOne / count) - mean * mean) / (kOne * kOne);
  const Multiplier inverse_deviation =
      InverseSqrt(variance < 1 ? gate.variance_floor : static_cast<int32_t>(variance));
  for (int16_t& value : values) {
    const int64_t normal = inverse_deviation.Apply(static_cast<int32_t>(kOne * value - mean));
    const int64_t scaled = normal * *gains++ + *bias++;
    const int64_t rounded = (scaled + (scaled > 0 ? kOne / 2 : -kOne / 2)) / kOne;
    value = Saturate<int16_t>(gate.layer_norm.Apply(Saturate<int32_t>(rounded)));
  }
}

// One step of one batch entry, with activations of type T.
template <typename T>
struct Stepper {
  const IntegerLstm& lstm;
  RunContext& context;
  const LstmLayout& layout;
  const CellStep& step;
  T* output_state =
      context.variable(layout.output_state()).template as<T>() + step.batch * layout.outputs;
  int16_t* cell_state =
      context.variable(layout.cell_state()).template as<int16_t>() + step.batch * layout.cells;

  // Calls `use(row, multiplier * (that row of the weights * vector + bias))` for each row.
  template <typename Use>
  void ForEachProduct(int weights, const T* vector, int32_t zero_point, int bias,
                      const Multiplier& multiplier, Use use) const {
    using Bias = std::conditional_t<sizeof(T) == 1, uint32_t, uint64_t>;
    const Bias* biases = context.optional_data<Bias>(bias);
    const Tensor& matrix = context.input(weights);
    IntegerProducts<T, int8_t>{zero_point}.ForEachDot(
        vector, matrix.as<int8_t>(), matrix.shape[1], matrix.shape[0], [&](int32_t row, auto sum) {
          const Bias total = static_cast<Bias>(sum) + (biases != nullptr ? biases[row] : 0);
          use(row, sizeof(T) == 1 ? multiplier.Apply(static_cast<int32_t>(total))
                                  : multiplier.ApplyWide(static_cast<int64_t>(total)));
        });
  }

  const int16_t* ComputeGate(int gate) const {
    const IntegerLstm::Gate& scales = lstm.gate_scales[gate];
    const std::span sums(context.scratch<int16_t>(lstm.gates) + gate * layout.cells, layout.cells);
    const T* input = step.RowOf<T>(context.input(0));
    const auto* peephole = context.optional_data<int16_t>(layout.peephole(gate));
    const auto* gains = context.optional_data<int16_t>(layout.layer_norm(gate));
    const int bias = gains != nullptr ? kNoPort : layout.bias(gate);
    ForEachProduct(layout.weights(gate), input, lstm.input_zero_point, bias, scales.input,
                   [&](int32_t i, int32_t fresh) { sums[i] = Saturate<int16_t>(fresh); });
    ForEachProduct(layout.recurrent_weights(gate), output_state, lstm.output_zero_point, kNoPort,
                   scales.recurrent, [&](int32_t i, int32_t past) {
                     sums[i] = Saturate<int16_t>(sums[i] + Saturate<int16_t>(past));
                   });
    for (int32_t i = 0; peephole != nullptr && i < layout.cells; ++i) {
      sums[i] =
          Saturate<int16_t>(int64_t{scales.peephole.Apply(peephole[i] * cell_state[i])} + sums[i]);
    }
    if (gains != nullptr) {
      NormalizeLayer(scales, gains, context.optional_data<int32_t>(layout.bias(gate)), sums);
    }
    for (int16_t& sum : sums) {
      sum = static_cast<int16_t>(gate == kCellGate ? lstm.gate_curve.Tanh(sum)
                                                   : lstm.gate_curve.Logistic(sum));
    }
    return sums.data();
  }

  void Run() const {
    const int16_t* admit =
        layout.FirstGate(context) == kInputGate ? ComputeGate(kInputGate) : nullptr;
    const int16_t* keep = ComputeGate(kForgetGate);
    const int16_t* values = ComputeGate(kCellGate);
    for (int32_t i = 0; i < layout.cells; ++i) {
      const int32_t share = admit != nullptr ? admit[i] : INT16_MAX - keep[i];
      const int32_t kept = Saturate<int16_t>(lstm.kept_to_cell.Apply(keep[i] * cell_state[i]));
      const int32_t added = Saturate<int16_t>(lstm.added_to_cell.Apply(share * values[i]));
      cell_state[i] = static_cast<int16_t>(lstm.cell_clip(kept + added));
    }
    const int16_t* show = ComputeGate(kOutputGate);
    auto* output = static_cast<T*>(step.output);
    const bool projects = context.has_input(layout.projection());
    T* hidden = projects ? context.scratch<T>(lstm.hidden) : output;
    for (int32_t i = 0; i < layout.cells; ++i) {
      const int64_t value = lstm.to_hidden.Apply(show[i] * lstm.cell_curve.Tanh(cell_state[i]));
      hidden[i] = Saturate<T>(value + lstm.hidden_zero_point);
    }
    if (projects) {
      ForEachProduct(layout.projection(), hidden, lstm.hidden_zero_point, layout.projection_bias(),
                     lstm.projection, [&](int32_t i, int64_t value) {
                       output[i] = static_cast<T>(
                           lstm.output_clip(Saturate<T>(value + lstm.output_zero_point)));
                     });
    }
    std::copy_n(output, layout.outputs, output_state);
  }
};

}  // namespace

Status IntegerLstm::Prepare(PrepareContext& context, const LstmLayout& layout,
                            const LstmOptions& options) {
  if (context.def().intermediates().size() > kIntermediateCount) {
    return Unsupported("the form with 8-bit gates is not supported");
  }
  LISSOM_ASSIGN(const Affine input, AffineOf(context.input(0)));
  LISSOM_ASSIGN(const Affine output, AffineOf(context.input(layout.output_state())));
  LISSOM_ASSIGN(const Affine cell, AffineOf(context.input(layout.cell_state())));
  LISSOM_ENSURE(
      context.input(0).type == DataType::kInt8 || (input.zero_point == 0 && output.zero_point == 0),
      "int16 input and state must have zero point 0");
  for (int gate = layout.FirstGate(context); gate < kGateCount; ++gate) {
    LISSOM_ASSIGN(gate_scales[gate],
                  MakeGate(context, layout, {input.scale, output.scale, cell.scale}, gate));
  }

  Affine unprojected = output;
  if (context.has_input(layout.projection())) {
    LISSOM_TRY(context.CheckInput(0, DataType::kInt8));
    LISSOM_ASSIGN(unprojected, IntermediateAffine(context, kHiddenIntermediate, DataType::kInt8));
    LISSOM_ASSIGN(const float scale, ScaleOf(context, layout.projection(), DataType::kInt8,
                                             {layout.outputs, layout.cells}));
    if (context.has_input(layout.projection_bias())) {
      LISSOM_TRY(
          CheckTensor(context, layout.projection_bias(), DataType::kInt32, {layout.outputs}));
    }
    projection = MakeMultiplier(scale * unprojected.scale / output.scale);
    output_clip = ClipAt<int8_t>(options.projection_clip, output.scale);
    LISSOM_ASSIGN(hidden, context.ReserveScratch<int8_t>(layout.cells));
  }

  kept_to_cell = MakeMultiplier(kGateScale);
  added_to_cell = MakeMultiplier(kGateScale * kGateScale / cell.scale);
  to_hidden = MakeMultiplier(kGateScale * kGateScale / unprojected.scale);
  gate_curve = Sigmoid16::ForScale(kGateSumScale);
  // Converters mean the cell's scale to be a power of two, but may store it inexactly.
  const float power = std::round(std::log2(cell.scale));
  LISSOM_ENSURE(power >= -15 && power <= 0 && std::abs(std::log2(cell.scale) - power) < 1e-3F,
                "the cell state's scale {} is not a power of two from 2^-15 to 1", cell.scale);
  cell_curve = Sigmoid16::ForScale(std::exp2(power));
  cell_clip = ClipAt<int16_t>(options.cell_clip, cell.scale);
  input_zero_point = input.zero_point;
  hidden_zero_point = unprojected.zero_point;
  output_zero_point = output.zero_point;
  LISSOM_ASSIGN(gates, context.ReserveScratch<int16_t>(int64_t{kGateCount} * layout.cells));
  return OkStatus();
}

void IntegerLstm::Step(RunContext& context, const LstmLayout& layout, const CellStep& step) const {
  WithType<int8_t, int16_t>(context.input(0).type,
                            [&]<typename T>(T) { Stepper<T>{*this, context, layout, step}.Run(); });
}

}  // namespace lissom::ops
