// RNN, UNIDIRECTIONAL_SEQUENCE_RNN and BIDIRECTIONAL_SEQUENCE_RNN:
// state = activation(weights * input + recurrent weights * state + bias).

#include <algorithm>

#include "ops/network/recurrent.h"
#include "ops/network/sequence.h"

namespace lissom::ops {
namespace {

// From ports.weights on come the weights, the recurrent weights and the bias.
struct RnnCell {
  CellPorts ports;
  int32_t outputs;
  Activation activation;
  RealProducts products;
  LISSOM_FIELDS(ports, outputs, activation, products)

  template <typename Options>
  static Result<RnnCell> Make(PrepareContext& context, const Options& options,
                              const CellPorts& ports, int32_t batches) {
    RnnCell cell{ports};
    LISSOM_ASSIGN(cell.activation, Activation::Make(options.fused_activation_function()));
    LISSOM_TRY(cell.Check(context, batches, options.asymmetric_quantize_inputs()));
    return cell;
  }

  Status Check(PrepareContext& context, int32_t batches, bool asymmetric_inputs) {
    LISSOM_TRY(context.CheckInput(ports.weights + 2, DataType::kFloat32, 1));
    outputs = context.input(ports.weights + 2).elements();
    int32_t depth = context.input(ports.input).shape.back();
    LISSOM_TRY(CheckRealWeights(context, ports.weights, {outputs, depth}));
    LISSOM_TRY(CheckRealWeights(context, ports.weights + 1, {outputs, outputs}));
    if (context.has_input(ports.aux_input)) {
      const int32_t aux_depth = context.input(ports.aux_input).shape.back();
      LISSOM_TRY(CheckRealWeights(context, ports.aux_weights, {outputs, aux_depth}));
      depth = std::max(depth, aux_depth);
    }
    LISSOM_ASSIGN(products,
                  RealProducts::Make(context, asymmetric_inputs, std::max(depth, outputs)));
    return CheckState(context, ports.state, DataType::kFloat32, batches, outputs);
  }

  void Step(RunContext& context, const CellStep& step) const {
    auto* sums = static_cast<float*>(step.output);
    float* state = context.variable(ports.state).as<float>() + step.batch * outputs;
    std::copy_n(context.input(ports.weights + 2).as<float>(), outputs, sums);
    products.Add(context, context.input(ports.weights),
                 step.RowOf<float>(context.input(ports.input)), sums);
    if (context.has_input(ports.aux_input)) {
      products.Add(context, context.input(ports.aux_weights),
                   step.RowOf<float>(context.input(ports.aux_input)), sums);
    }
    products.Add(context, context.input(ports.weights + 1), state, sums);
    activation.Apply(sums, outputs);
    std::copy_n(sums, outputs, state);
  }
};

template <typename Options>
struct Rnn : RecurrentOp<OneWay<RnnCell>> {
  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(5, 5, 1));
    return params.Prepare(context, OptionsOf<Options>(context.def()), {.state = 4});
  }
};

struct BidirectionalRnn : RecurrentOp<TwoWay<RnnCell>> {
  static Status Prepare(PrepareContext& context, Params& params) {
    const auto& options = OptionsOf<schema::BidirectionalSequenceRNNOptions>(context.def());
    LISSOM_TRY(context.CheckArity(9, 12, options.merge_outputs() ? 1 : 2));
    CellPorts forward{.weights = 1, .state = 4, .aux_input = 9, .aux_weights = 10};
    CellPorts backward{.weights = 5, .state = 8, .aux_input = 9, .aux_weights = 11};
    LISSOM_TRY(ConnectAuxInput(context, context.has_input(forward.aux_weights), forward, backward));
    return params.Prepare(context, options, forward, backward);
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kRnn, Rnn<schema::RNNOptions>);
LISSOM_BUILTIN_OP(kUnidirectionalSequenceRnn, Rnn<schema::SequenceRNNOptions>);
LISSOM_BUILTIN_OP(kBidirectionalSequenceRnn, BidirectionalRnn);

}  // namespace lissom::ops
