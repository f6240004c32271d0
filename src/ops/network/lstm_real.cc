#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/common/exponential.h"
#include "ops/network/lstm_cell.h"

namespace lissom::ops {
namespace {

Clamp<float> ClipAt(float limit) { return limit > 0 ? Clamp<float>{-limit, limit} : kNoClamp; }

Status CheckGate(const PrepareContext& context, const LstmLayout& layout, int gate) {
  const int32_t cells = layout.cells;
  const int32_t depth = context.input(layout.ports.input).shape.back();
  LISSOM_TRY(CheckRealWeights(context, layout.weights(gate), {cells, depth}));
  // Recurrent weights of rank 1 are a diagonal matrix.
  const Tensor* recurrent = context.optional_input(layout.recurrent_weights(gate));
  const bool is_diagonal =
      recurrent != nullptr && recurrent->rank() == 1 && cells == layout.outputs;
  LISSOM_TRY(CheckRealWeights(context, layout.recurrent_weights(gate),
                              is_diagonal ? Shape{cells} : Shape{cells, layout.outputs}));
  if (const Tensor* aux = context.optional_input(layout.ports.aux_input)) {
    LISSOM_TRY(CheckRealWeights(context, layout.aux_weights(gate), {cells, aux->shape.back()}));
  }
  if (context.has_input(layout.peephole(gate))) {
    LISSOM_TRY(CheckRealWeights(context, layout.peephole(gate), {cells}));
  }
  if (context.has_input(layout.layer_norm(gate))) {
    LISSOM_TRY(CheckTensor(context, layout.layer_norm(gate), DataType::kFloat32, {cells}));
  }
  return CheckTensor(context, layout.bias(gate), DataType::kFloat32, {cells});
}

void AddElementwise(const Tensor& weights, const float* values, float* sums) {
  for (int32_t i = 0; i < weights.shape[0]; ++i) sums[i] += RealWeight(weights, i) * values[i];
}

void NormalizeLayer(const float* gains, std::span<float> values) {
  constexpr float kVarianceGuard = 1e-8F;
  const auto count = static_cast<float>(values.size());
  const float mean = std::accumulate(values.begin(), values.end(), 0.0F) / count;
  float squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  const float inverse = 1 / std::sqrt(squares / count + kVarianceGuard);
  for (float& value : values) value = (value - mean) * inverse * *gains++;
}

// One step of one batch entry.
struct Stepper {
  const RealLstm& lstm;
  RunContext& context;
  const LstmLayout& layout;
  const CellStep& step;
  float* output_state;
  float* cell_state;

  float* ComputeGate(int gate) const {
    const int32_t cells = layout.cells;
    float* sums = context.scratch<float>(lstm.gates) + gate * cells;
    std::fill_n(sums, cells, 0.0F);
    lstm.products.Add(context, context.input(layout.weights(gate)),
                      step.RowOf<float>(context.input(layout.ports.input)), sums);
    if (const Tensor* aux = context.optional_input(layout.ports.aux_input)) {
      lstm.products.Add(context, context.input(layout.aux_weights(gate)), step.RowOf<float>(*aux),
                        sums);
    }
    const Tensor& recurrent = context.input(layout.recurrent_weights(gate));
    if (recurrent.rank() == 1) {
      AddElementwise(recurrent, output_state, sums);
    } else {
      lstm.products.Add(context, recurrent, output_state, sums);
    }
    if (const Tensor* peephole = context.optional_input(layout.peephole(gate))) {
      AddElementwise(*peephole, cell_state, sums);
    }
    if (const auto* gains = context.optional_data<float>(layout.layer_norm(gate))) {
      NormalizeLayer(gains, {sums, sums + cells});
    }
    const float* bias = context.input(layout.bias(gate)).as<float>();
    for (int32_t i = 0; i < cells; ++i) sums[i] += bias[i];
    if (gate == kCellGate) {
      lstm.activation.Apply(sums, cells);
    } else {
      std::transform(sums, sums + cells, sums, [](float x) { return FastLogistic(x); });
    }
    return sums;
  }

  void Run() const {
    const float* admit =
        layout.FirstGate(context) == kInputGate ? ComputeGate(kInputGate) : nullptr;
    const float* keep = ComputeGate(kForgetGate);
    float* values = ComputeGate(kCellGate);
    for (int32_t i = 0; i < layout.cells; ++i) {
      const float added = (admit != nullptr ? admit[i] : 1 - keep[i]) * values[i];
      values[i] = cell_state[i] = lstm.cell_clip(keep[i] * cell_state[i] + added);
    }
    const float* show = ComputeGate(kOutputGate);
    lstm.activation.Apply(values, layout.cells);
    for (int32_t i = 0; i < layout.cells; ++i) values[i] *= show[i];

    auto* output = static_cast<float*>(step.output);
    if (const Tensor* projection = context.optional_input(layout.projection())) {
      const auto* bias = context.optional_data<float>(layout.projection_bias());
      for (int32_t i = 0; i < layout.outputs; ++i) output[i] = bias != nullptr ? bias[i] : 0;
      lstm.products.Add(context, *projection, values, output);
      std::transform(output, output + layout.outputs, output, lstm.projection_clip);
    } else {
      std::copy_n(values, layout.outputs, output);
    }
    std::copy_n(output, layout.outputs, output_state);
  }
};

}  // namespace

Status RealLstm::Prepare(PrepareContext& context, const LstmLayout& layout,
                         const LstmOptions& options) {
  for (int gate = layout.FirstGate(context); gate < kGateCount; ++gate) {
    LISSOM_TRY(CheckGate(context, layout, gate));
  }
  if (context.has_input(layout.projection())) {
    LISSOM_TRY(CheckRealWeights(context, layout.projection(), {layout.outputs, layout.cells}));
  }
  if (context.has_input(layout.projection_bias())) {
    LISSOM_TRY(
        CheckTensor(context, layout.projection_bias(), DataType::kFloat32, {layout.outputs}));
  }
  LISSOM_ASSIGN(activation, Activation::Make(options.activation));
  cell_clip = ClipAt(options.cell_clip);
  projection_clip = ClipAt(options.projection_clip);
  const Tensor* aux = context.optional_input(layout.ports.aux_input);
  const int32_t longest = std::max<int32_t>({layout.cells, layout.outputs,
                                             context.input(layout.ports.input).shape.back(),
                                             aux != nullptr ? aux->shape.back() : 0});
  LISSOM_ASSIGN(products, RealProducts::Make(context, options.asymmetric_inputs, longest));
  LISSOM_ASSIGN(gates, context.ReserveScratch<float>(int64_t{kGateCount} * layout.cells));
  return OkStatus();
}

void RealLstm::Step(RunContext& context, const LstmLayout& layout, const CellStep& step) const {
  float* output_state = context.variable(layout.output_state()).as<float>();
  float* cell_state = context.variable(layout.cell_state()).as<float>();
  Stepper{*this,
          context,
          layout,
          step,
          output_state + step.batch * layout.outputs,
          cell_state + step.batch * layout.cells}
      .Run();
}

}  // namespace lissom::ops
