// LSTM, UNIDIRECTIONAL_SEQUENCE_LSTM and BIDIRECTIONAL_SEQUENCE_LSTM.

#include "ops/network/lstm_basic.h"
#include "ops/network/lstm_cell.h"

namespace lissom::ops {
namespace {

constexpr CellPorts kOneWayPorts = {.state = 18, .layer_norm = 20};

Result<LstmLayout> MakeLayout(PrepareContext& context, const CellPorts& ports, int32_t batches) {
  LstmLayout layout{ports};
  LISSOM_ENSURE(context.has_input(layout.bias(kForgetGate)), "the forget gate has no bias");
  layout.cells = context.input(layout.bias(kForgetGate)).elements();
  const Tensor* projection = context.optional_input(layout.projection());
  layout.outputs = projection != nullptr ? projection->shape.back(1) : layout.cells;
  LISSOM_ENSURE(layout.cells > 0, "it has no cells");
  const DataType type = context.input(0).type;
  LISSOM_TRY(CheckState(context, layout.output_state(), type, batches, layout.outputs));
  LISSOM_TRY(CheckState(context, layout.cell_state(),
                        type == DataType::kFloat32 ? type : DataType::kInt16, batches,
                        layout.cells));
  return layout;
}

struct UnidirectionalLstm : RecurrentOp<OneWay<LstmCell>> {
  static constexpr TypeSet kTypes = TypeSet::Of<float, int8_t, int16_t>();

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 24, 1));
    const auto& options = OptionsOf<schema::UnidirectionalSequenceLSTMOptions>(context.def());
    return params.Prepare(context, options, kOneWayPorts);
  }
};

struct EitherForm {
  bool is_basic;
  BasicLstm basic;
  OneWay<LstmCell> full;
  LISSOM_FIELDS(is_basic, basic, full)

  void Run(RunContext& context) const { is_basic ? basic.Run(context) : full.Run(context); }
};

struct Lstm : RecurrentOp<EitherForm> {
  static constexpr TypeSet kTypes = TypeSet::Of<float, int8_t, uint8_t, int16_t>();

  static Status Prepare(PrepareContext& context, Params& params) {
    const auto& options = OptionsOf<schema::LSTMOptions>(context.def());
    params.is_basic = options.kernel_type() == schema::LSTMKernelType::BASIC;
    if (params.is_basic) return params.basic.Prepare(context);
    LISSOM_TRY(context.CheckArity(1, 24, 1));
    return params.full.Prepare(context, options, kOneWayPorts);
  }
};

struct BidirectionalLstm : RecurrentOp<TwoWay<LstmCell>> {
  static Status Prepare(PrepareContext& context, Params& params) {
    const auto& options = OptionsOf<schema::BidirectionalSequenceLSTMOptions>(context.def());
    LISSOM_TRY(context.CheckArity(1, 48, options.merge_outputs() ? 1 : 2));
    CellPorts forward{.weights = 1, .state = 35, .aux_input = 39, .aux_weights = 40};
    CellPorts backward{.weights = 18, .state = 37, .aux_input = 39, .aux_weights = 44};
    const bool has_aux_weights = context.has_input(forward.aux_weights + kForgetGate);
    LISSOM_TRY(ConnectAuxInput(context, has_aux_weights, forward, backward));
    return params.Prepare(context, options, forward, backward);
  }
};

}  // namespace

Status LstmCell::Prepare(PrepareContext& context, const CellPorts& ports, int32_t batches,
                         const LstmOptions& options) {
  const DataType type = context.input(0).type;
  if (type == DataType::kUInt8) return Unsupported("uint8 input needs the basic form");
  LISSOM_ASSIGN(layout, MakeLayout(context, ports, batches));
  outputs = layout.outputs;
  return type == DataType::kFloat32 ? real.Prepare(context, layout, options)
                                    : integer.Prepare(context, layout, options);
}

LISSOM_BUILTIN_OP(kLstm, Lstm);
LISSOM_BUILTIN_OP(kUnidirectionalSequenceLstm, UnidirectionalLstm);
LISSOM_BUILTIN_OP(kBidirectionalSequenceLstm, BidirectionalLstm);

}  // namespace lissom::ops
