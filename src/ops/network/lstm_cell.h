// The full LSTM cell, with optional peepholes, layer normalisation, projection, and an input gate
// coupled to the forget gate. It is a Cell as sequence.h describes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/common/quantization.h"
#include "ops/math/sigmoid16.h"
#include "ops/network/recurrent.h"
#include "ops/network/sequence.h"

namespace lissom::ops {

enum LstmGate : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate, kGateCount };

// The cell's sizes, and the node inputs that hold its tensors.
struct LstmLayout {
  CellPorts ports;
  int32_t cells;
  int32_t outputs;
  LISSOM_FIELDS(ports, cells, outputs)

  int32_t weights(int gate) const { return ports.weights + gate; }
  int32_t recurrent_weights(int gate) const { return ports.weights + 4 + gate; }
  int32_t peephole(int gate) const {
    return gate == kCellGate ? kNoPort : ports.weights + 8 + std::min(gate, 2);
  }
  int32_t bias(int gate) const { return ports.weights + 11 + gate; }
  int32_t projection() const { return ports.weights + 15; }
  int32_t projection_bias() const { return ports.weights + 16; }
  int32_t layer_norm(int gate) const { return ports.layer_norm + gate; }
  int32_t aux_weights(int gate) const { return ports.aux_weights + gate; }
  int32_t output_state() const { return ports.state; }
  int32_t cell_state() const { return ports.state + 1; }

  // Without weights of its own, the input gate is one minus the forget gate.
  int FirstGate(const NodeTensors& node) const {
    return node.has_input(weights(kInputGate)) ? kInputGate : kForgetGate;
  }
};

struct LstmOptions {
  schema::FusedActivation activation;
  float cell_clip;  // These two apply when positive.
  float projection_clip;
  bool asymmetric_inputs;
};

// Float activations, with float or dynamic-range weights.
struct RealLstm {
  Activation activation;
  Clamp<float> cell_clip;
  Clamp<float> projection_clip;
  RealProducts products;
  int32_t gates;  // Scratch.
  LISSOM_FIELDS(activation, cell_clip, projection_clip, products, gates)

  Status Prepare(PrepareContext& context, const LstmLayout& layout, const LstmOptions& options);
  void Step(RunContext& context, const LstmLayout& layout, const CellStep& step) const;
};

// int8 or int16 activations, int8 weights and an int16 cell state. A gate's sum has scale 2^-12
// and its value 2^-15.
struct IntegerLstm {
  struct Gate {
    Multiplier input;
    Multiplier recurrent;
    Multiplier peephole;
    Multiplier layer_norm;
    int32_t variance_floor;
    LISSOM_FIELDS(input, recurrent, peephole, layer_norm, variance_floor)
  };

  Gate gate_scales[kGateCount];
  Multiplier kept_to_cell;
  Multiplier added_to_cell;
  Multiplier to_hidden;
  Multiplier projection;
  Sigmoid16 gate_curve;
  Sigmoid16 cell_curve;
  Clamp<int32_t> cell_clip;
  Clamp<int32_t> output_clip;
  int32_t input_zero_point;
  int32_t hidden_zero_point;
  int32_t output_zero_point;
  int32_t gates;  // Scratch.
  int32_t hidden;
  LISSOM_FIELDS(gate_scales, kept_to_cell, added_to_cell, to_hidden, projection, gate_curve,
                cell_curve, cell_clip, output_clip, input_zero_point, hidden_zero_point,
                output_zero_point, gates, hidden)

  Status Prepare(PrepareContext& context, const LstmLayout& layout, const LstmOptions& options);
  void Step(RunContext& context, const LstmLayout& layout, const CellStep& step) const;
};

// UNIDIRECTIONAL_SEQUENCE_LSTM's Params are a OneWay<LstmCell>.
struct LstmCell {
  int32_t outputs;
  LstmLayout layout;
  RealLstm real;
  IntegerLstm integer;
  LISSOM_FIELDS(outputs, layout, real, integer)

  template <typename Options>
  static Result<LstmCell> Make(PrepareContext& context, const Options& options,
                               const CellPorts& ports, int32_t batches) {
    LstmCell cell{};
    LISSOM_TRY(cell.Prepare(context, ports, batches,
                            {options.fused_activation_function(), options.cell_clip(),
                             options.proj_clip(), options.asymmetric_quantize_inputs()}));
    return cell;
  }

  Status Prepare(PrepareContext& context, const CellPorts& ports, int32_t batches,
                 const LstmOptions& options);

  void Step(RunContext& context, const CellStep& step) const {
    if (context.input(0).type == DataType::kFloat32) {
      real.Step(context, layout, step);
    } else {
      integer.Step(context, layout, step);
    }
  }
};

}  // namespace lissom::ops
