// The float UNIDIRECTIONAL_SEQUENCE_LSTM that Keras models convert to: four gates and tanh, with no
// peepholes, projection or layer normalisation.

#include "backends/cpu/dense/dense_conv.h"
#include "backends/cpu/nodes/node_backend.h"
#include "lissom/format/options.h"

namespace lissom::cpu {
namespace {

using passes::BinaryFunction;
using passes::UnaryFunction;

// Node inputs. Each of the first three starts a group of four, one for each gate.
constexpr size_t kWeights = 1;
constexpr size_t kRecurrentWeights = 5;
constexpr size_t kBiases = 12;
constexpr size_t kOutputState = 18;
constexpr size_t kCellState = 19;
// The gates' places in those groups, with the three logistic ones first.
enum Gate : uint8_t { kInput, kForget, kOutput, kCell, kGates };
constexpr size_t kPlaces[kGates] = {0, 1, 3, 2};

const schema::UnidirectionalSequenceLSTMOptions& OptionsOf(const Subgraph& graph, int node) {
  return lissom::OptionsOf<schema::UnidirectionalSequenceLSTMOptions>(graph.def().op(node));
}

bool Supports(const Subgraph& graph, int node) {
  // Layers index within a row with 32-bit byte offsets.
  constexpr int32_t kMaxElements = 1 << 22;
  const Indices inputs = graph.node(node).inputs;
  const auto& options = OptionsOf(graph, node);
  const Tensor& input = graph.tensor(inputs[0]);
  const Tensor& output = graph.tensor(graph.node(node).outputs[0]);
  if (input.type != DataType::kFloat32 || input.rank() != 3 || input.elements() == 0 ||
      std::max(input.elements(), output.elements()) > kMaxElements ||
      options.fused_activation_function() != schema::FusedActivation::TANH ||
      options.diagonal_recurrent_tensors() || inputs[kOutputState] == inputs[kCellState]) {
    return false;
  }
  for (size_t port = 1; port < inputs.size(); ++port) {
    if (port == kOutputState || port == kCellState) continue;
    const int32_t tensor = inputs[port];
    const bool is_wanted =
        port < kRecurrentWeights + kGates || (port >= kBiases && port < kBiases + kGates);
    if (is_wanted != (tensor != kNoTensor)) return false;
    if (is_wanted && (!graph.is_constant(tensor) || graph.tensor(tensor).type != input.type))
      return false;
  }
  return true;
}

class Lstm {
 public:
  Status Compile(Builder& builder, int index) {
    const Node& node = builder.graph().node(index);
    const auto& options = OptionsOf(builder.graph(), index);
    input_ = &builder.tensor(node.inputs[0]);
    output_ = &builder.tensor(node.outputs[0]);
    hidden_ = &builder.tensor(node.inputs[kOutputState]);
    cell_ = &builder.tensor(node.inputs[kCellState]);
    steps_ = input_->shape[options.time_major() ? 0 : 1];
    batches_ = input_->shape[options.time_major() ? 1 : 0];
    time_step_ = options.time_major() ? batches_ : 1;
    batch_step_ = options.time_major() ? 1 : steps_;
    cells_ = output_->shape.back();
    padded_ = builder.Padded(cells_);
    if (options.cell_clip() > 0) cell_clip_ = {-options.cell_clip(), options.cell_clip()};
    for (const size_t place : kPlaces) {
      LISSOM_ASSIGN(DenseConv forward,
                    MakeProduct(builder, steps_ * batches_, input_->shape.back(),
                                node.inputs[kWeights + place], node.inputs[kBiases + place], 0));
      LISSOM_ASSIGN(DenseConv recurrent,
                    MakeProduct(builder, batches_, cells_, node.inputs[kRecurrentWeights + place],
                                kNoTensor, cells_));
      forward_.push_back(std::move(forward));
      recurrent_.push_back(std::move(recurrent));
    }
    return OkStatus();
  }

  // The inputs' terms for all steps; then for one step the sums, the gates and two temporaries.
  size_t scratch_bytes() const {
    return sizeof(float) * padded_ * batches_ * (kGates * (steps_ + size_t{2}) + 2);
  }

  void operator()(std::byte* scratch) const {
    const ptrdiff_t gate_floats = ptrdiff_t{batches_} * padded_;
    auto* const terms = reinterpret_cast<float*>(scratch);
    float* const sums = terms + kGates * steps_ * gate_floats;
    float* const gates = sums + kGates * gate_floats;
    float* const first = gates + kGates * gate_floats;
    float* const second = first + gate_floats;
    auto* const hidden = static_cast<float*>(hidden_->data);
    auto* const cell = static_cast<float*>(cell_->data);
    const auto gate = [&](Gate which) { return Operand{gates + which * gate_floats, padded_}; };

    for (ptrdiff_t g = 0; g < kGates; ++g) {
      forward_[g].Run({.input = Row(input_->data, input_->shape.back()),
                       .output = Row(terms + g * steps_ * gate_floats, padded_),
                       .rows = {0, 1}});
    }
    for (ptrdiff_t step = 0; step < steps_; ++step) {
      for (ptrdiff_t g = 0; g < kGates; ++g) {
        recurrent_[g].Run(
            {.input = Row(hidden, cells_),
             .second = Row(terms + g * steps_ * gate_floats + step * time_step_ * padded_,
                           batch_step_ * padded_),
             .output = Row(sums + g * gate_floats, padded_),
             .rows = {0, 1}});
      }
      logistic_({{sums}, {sums}, gates, 1, kCell * gate_floats});
      tanh_({{sums + kCell * gate_floats}, {sums}, gates + kCell * gate_floats, 1, gate_floats});
      multiply_({gate(kForget), {cell, cells_}, first, batches_, cells_});
      multiply_({gate(kInput), gate(kCell), second, batches_, cells_});
      add_({{first}, {second}, cell, 1, ptrdiff_t{batches_} * cells_, true, cell_clip_});
      tanh_({{cell}, {cell}, first, 1, ptrdiff_t{batches_} * cells_});
      multiply_({gate(kOutput), {first, cells_}, hidden, batches_, cells_});
      for (ptrdiff_t batch = 0; batch < batches_; ++batch) {
        std::copy_n(hidden + batch * cells_, cells_,
                    static_cast<float*>(output_->data) +
                        (step * time_step_ + batch * batch_step_) * cells_);
      }
    }
  }

 private:
  using Operand = ElementwiseArgs::Operand;

  static Plane Row(void* data, int32_t stride) {
    return {.data = static_cast<std::byte*>(data), .stride = stride};
  }

  Result<DenseConv> MakeProduct(Builder& builder, int32_t rows, int32_t depth, int32_t weights,
                                int32_t bias, int32_t residual_channels) const {
    const Operation product = {.kind = passes::Kind::kConv,
                               .input = weights,  // Only the types of these two matter.
                               .output = weights,
                               .input_shape = {1, 1, rows, depth},
                               .output_shape = {1, 1, rows, cells_},
                               .window = {{1, 1}, {rows, rows}},
                               .filter = weights,
                               .filter_layout = {.output_step = depth},
                               .bias = bias};
    return DenseConv::Make(builder, product, {DataType::kFloat32, product.input_shape, depth},
                           residual_channels, 1);
  }

  const Tensor* input_ = nullptr;
  const Tensor* output_ = nullptr;
  const Tensor* hidden_ = nullptr;
  const Tensor* cell_ = nullptr;
  int32_t steps_ = 0;
  int32_t batches_ = 0;
  int32_t time_step_ = 0;  // In rows of the input and the output.
  int32_t batch_step_ = 0;
  int32_t cells_ = 0;
  int32_t padded_ = 0;
  ops::Clamp<float> cell_clip_ = passes::kNoClamp;
  std::vector<DenseConv> forward_;
  std::vector<DenseConv> recurrent_;
  ElementwiseKernel logistic_ = SelectUnaryKernel(UnaryFunction::kLogistic);
  ElementwiseKernel tanh_ = SelectUnaryKernel(UnaryFunction::kTanh);
  ElementwiseKernel multiply_ = SelectBinaryKernel(BinaryFunction::kMultiply);
  ElementwiseKernel add_ = SelectBinaryKernel(BinaryFunction::kAdd);
};

Result<NodeKernel> Make(Builder& builder, int node) {
  Lstm lstm;
  LISSOM_TRY(lstm.Compile(builder, node));
  const size_t scratch_bytes = lstm.scratch_bytes();
  return NodeKernel{std::move(lstm), scratch_bytes};
}

}  // namespace

constinit const NodeFamily kLstmFamily = {Supports, Make};

}  // namespace lissom::cpu
