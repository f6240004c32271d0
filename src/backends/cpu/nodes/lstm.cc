// The UNIDIRECTIONAL_SEQUENCE_LSTM that Keras models convert to: four gates and tanh, with no
// peepholes, projection or layer normalisation. It may be float, dynamic-range or int8.

#include "backends/cpu/dense/dense_conv.h"
#include "backends/cpu/dense/requantizer.h"
#include "backends/cpu/kernels/node_kernels.h"
#include "backends/cpu/nodes/node_backend.h"
#include "lissom/format/options.h"

namespace lissom::cpu {
namespace {

using ops::kGateCount;
using passes::BinaryFunction;
using passes::UnaryFunction;
using Params = ops::OneWay<ops::LstmCell>;

const schema::UnidirectionalSequenceLSTMOptions& OptionsOf(const Subgraph& graph, int node) {
  return lissom::OptionsOf<schema::UnidirectionalSequenceLSTMOptions>(graph.def().op(node));
}

bool Supports(const Subgraph& graph, int node) {
  // Layers index within a row with 32-bit byte offsets.
  constexpr int32_t kMaxElements = 1 << 22;
  const Indices inputs = graph.node(node).inputs;
  const ops::LstmLayout& layout = ParamsOf<Params>(graph, node).cell.layout;
  const Tensor& input = graph.tensor(inputs[0]);
  const Tensor& output = graph.tensor(graph.node(node).outputs[0]);
  if (input.type == DataType::kInt16 || graph.is_constant(inputs[0]) ||
      std::max(input.elements(), output.elements()) > kMaxElements ||
      OptionsOf(graph, node).fused_activation_function() != schema::FusedActivation::TANH ||
      inputs[layout.output_state()] == inputs[layout.cell_state()]) {
    return false;
  }
  for (int32_t port = 1; port < std::ssize(inputs); ++port) {
    if (port == layout.output_state() || port == layout.cell_state()) continue;
    const int32_t tensor = inputs[port];
    const bool is_matrix = port < layout.recurrent_weights(kGateCount);
    const bool is_wanted = is_matrix || (port >= layout.bias(0) && port < layout.bias(kGateCount));
    if (is_wanted != (tensor != kNoTensor) || (is_wanted && !graph.is_constant(tensor)))
      return false;
    if (is_matrix &&
        (graph.tensor(tensor).rank() != 2 || graph.tensor(tensor).type == DataType::kUInt8))
      return false;
  }
  return true;
}

// What the two forms share: the tensors, and each gate's two products, which give floats.
class Products {
 protected:
  // `make(operation, gate, is_recurrent)` gives a product.
  template <typename Make>
  Status Compile(Builder& builder, int index, Make make) {
    const Node& node = builder.graph().node(index);
    const auto& [sequence, cell] = ParamsOf<Params>(builder.graph(), index);
    const ops::LstmLayout& layout = cell.layout;
    input_ = &builder.tensor(node.inputs[0]);
    output_ = &builder.tensor(node.outputs[0]);
    hidden_ = &builder.tensor(node.inputs[layout.output_state()]);
    cell_ = &builder.tensor(node.inputs[layout.cell_state()]);
    steps_ = sequence.steps;
    batches_ = sequence.batches;
    time_step_ = sequence.time_major ? batches_ : 1;
    batch_step_ = sequence.time_major ? 1 : steps_;
    cells_ = layout.cells;
    padded_ = builder.Padded(cells_);
    const auto product = [&](int32_t rows, int32_t depth, int32_t weights, int32_t bias) {
      return Operation{
          .kind = passes::Kind::kConv,
          .node = index,
          .input = node.inputs[0],  // Only the types of these two matter.
          .output = node.outputs[0],
          .input_shape = {1, 1, rows, depth},
          .output_shape = {1, 1, rows, cells_},
          .window = {{1, 1}, {rows, rows}},
          .filter = node.inputs[weights],
          .filter_layout = {.output_step = depth},
          .is_matrix_product = true,
          .bias = bias,
          .asymmetric_inputs = OptionsOf(builder.graph(), index).asymmetric_quantize_inputs()};
    };
    for (int gate = 0; gate < kGateCount; ++gate) {
      LISSOM_ASSIGN(forward_[gate],
                    make(product(steps_ * batches_, input_->shape.back(), layout.weights(gate),
                                 node.inputs[layout.bias(gate)]),
                         gate, false));
      LISSOM_ASSIGN(
          recurrent_[gate],
          make(product(batches_, cells_, layout.recurrent_weights(gate), kNoTensor), gate, true));
      product_bytes_ = std::max(
          {product_bytes_, forward_[gate].scratch_bytes(), recurrent_[gate].scratch_bytes()});
    }
    product_bytes_ = RoundUp(product_bytes_, kCacheLine);
    return OkStatus();
  }

  static Plane Row(void* data, int32_t stride) {
    return {.data = static_cast<std::byte*>(data), .stride = stride};
  }

  // The scratch holds the products' own, the input's terms for all steps, and `more` such blocks.
  ptrdiff_t block() const { return ptrdiff_t{batches_} * padded_; }
  size_t ScratchBytes(size_t more) const {
    return product_bytes_ + sizeof(float) * block() * (size_t{kGateCount} * steps_ + more);
  }
  float* Terms(std::byte* scratch, ptrdiff_t gate, ptrdiff_t step = 0) const {
    return reinterpret_cast<float*>(scratch + product_bytes_) + gate * steps_ * block() +
           step * time_step_ * padded_;
  }

  void MultiplyInput(std::byte* scratch) const {
    for (int gate = 0; gate < kGateCount; ++gate) {
      forward_[gate].Run({.input = Row(input_->data, input_->shape.back()),
                          .output = Row(Terms(scratch, gate), padded_),
                          .rows = {0, 1},
                          .scratch = scratch});
    }
  }
  void MultiplyHidden(std::byte* scratch, int gate, const Plane& addend, float* sums) const {
    recurrent_[gate].Run({Row(hidden_->data, cells_), addend, Row(sums, padded_), {0, 1}, scratch});
  }

  template <typename T>
  void CopyHiddenToOutput(ptrdiff_t step) const {
    for (ptrdiff_t batch = 0; batch < batches_; ++batch) {
      std::copy_n(
          hidden_->as<T>() + batch * cells_, cells_,
          static_cast<T*>(output_->data) + (step * time_step_ + batch * batch_step_) * cells_);
    }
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

 private:
  DenseConv forward_[kGateCount];
  DenseConv recurrent_[kGateCount];
  size_t product_bytes_ = 0;
};

class RealLstm : Products {
 public:
  Status Compile(Builder& builder, int node) {
    cell_clip_ = ParamsOf<Params>(builder.graph(), node).cell.real.cell_clip;
    return Products::Compile(builder, node, [&](const Operation& product, int, bool is_recurrent) {
      const ImageShape& shape = product.input_shape;
      return DenseConv::Make(builder, product, {DataType::kFloat32, shape, shape.channels},
                             is_recurrent ? cells_ : 0, 1);
    });
  }

  size_t scratch_bytes() const { return ScratchBytes(2 * kGateCount + 2); }

  bool operator()(std::byte* scratch, Share /*share*/) const {
    float* const sums = Terms(scratch, kGateCount);
    float* const gates = sums + kGateCount * block();
    float* const first = gates + kGateCount * block();
    float* const second = first + block();
    auto* const cell = static_cast<float*>(cell_->data);
    const auto gate = [&](ptrdiff_t which) { return Operand{gates + which * block(), padded_}; };
    const auto activate = [&](ElementwiseKernel kernel, ptrdiff_t from, ptrdiff_t count) {
      kernel({{sums + from * block()}, {sums}, gates + from * block(), 1, count * block()});
    };

    MultiplyInput(scratch);
    for (ptrdiff_t step = 0; step < steps_; ++step) {
      for (int g = 0; g < kGateCount; ++g) {
        MultiplyHidden(scratch, g, Row(Terms(scratch, g, step), batch_step_ * padded_),
                       sums + g * block());
      }
      activate(logistic_, ops::kInputGate, 2);
      activate(tanh_, ops::kCellGate, 1);
      activate(logistic_, ops::kOutputGate, 1);
      multiply_({gate(ops::kForgetGate), {cell, cells_}, first, batches_, cells_});
      multiply_({gate(ops::kInputGate), gate(ops::kCellGate), second, batches_, cells_});
      add_({{first}, {second}, cell, 1, ptrdiff_t{batches_} * cells_, true, cell_clip_});
      tanh_({{cell}, {cell}, first, 1, ptrdiff_t{batches_} * cells_});
      multiply_({gate(ops::kOutputGate), {first, cells_}, hidden_->data, batches_, cells_});
      CopyHiddenToOutput<float>(step);
    }
    return true;
  }

 private:
  using Operand = ElementwiseArgs::Operand;

  ops::Clamp<float> cell_clip_ = {};
  ElementwiseKernel logistic_ = SelectUnaryKernel(UnaryFunction::kLogistic);
  ElementwiseKernel tanh_ = SelectUnaryKernel(UnaryFunction::kTanh);
  ElementwiseKernel multiply_ = SelectBinaryKernel(BinaryFunction::kMultiply);
  ElementwiseKernel add_ = SelectBinaryKernel(BinaryFunction::kAdd);
};

class IntegerLstm : Products {
 public:
  Status Compile(Builder& builder, int node) {
    lstm_ = ParamsOf<Params>(builder.graph(), node).cell.integer;
    const std::span<const uint16_t> table = ops::Sigmoid16::Table();
    LISSOM_ASSIGN(const auto sigmoid, builder.Allocate<int32_t>(table.size() - 1));
    for (size_t n = 0; n < sigmoid.size(); ++n)
      sigmoid[n] = table[n] | (table[n + 1] - table[n]) << 16;
    sigmoid_ = sigmoid.data();
    return Products::Compile(
        builder, node,
        [&](const Operation& product, int gate, bool is_recurrent) -> Result<DenseConv> {
          const ops::IntegerLstm::Gate& scales = lstm_.gate_scales[gate];
          const ops::LayerQuantization layer = {
              .input_zero_point = is_recurrent ? lstm_.output_zero_point : lstm_.input_zero_point,
              .clamp = ops::TypeRange(DataType::kInt16),
              .multipliers = {is_recurrent ? &scales.recurrent : &scales.input, 1}};
          LISSOM_ASSIGN(const Requantizer requantizer,
                        Requantizer::Make(builder, product, layer, /*writes_floats=*/true));
          const ImageShape& shape = product.input_shape;
          return DenseConv::Make(builder, product, {DataType::kInt8, shape, shape.channels}, 0, 1,
                                 QuantizedNumerics(builder, product, requantizer));
        });
  }

  size_t scratch_bytes() const { return ScratchBytes(kGateCount + 1); }

  bool operator()(std::byte* scratch, Share /*share*/) const {
    float* const sums = Terms(scratch, kGateCount);
    // The kernel works on padded copies of one entry's state and output.
    auto* const state = reinterpret_cast<int16_t*>(sums + kGateCount * block());
    auto* const output = reinterpret_cast<uint8_t*>(state + padded_);
    IntegerCellArgs args = {&lstm_, sigmoid_, {}, {}, padded_, state, output};
    MultiplyInput(scratch);
    for (ptrdiff_t step = 0; step < steps_; ++step) {
      for (int g = 0; g < kGateCount; ++g) MultiplyHidden(scratch, g, {}, sums + g * block());
      for (ptrdiff_t batch = 0; batch < batches_; ++batch) {
        for (int g = 0; g < kGateCount; ++g) {
          args.fresh[g] = Terms(scratch, g, step) + batch * batch_step_ * padded_;
          args.past[g] = sums + g * block() + batch * padded_;
        }
        int16_t* const stored = static_cast<int16_t*>(cell_->data) + batch * cells_;
        std::copy_n(stored, cells_, state);
        step_(args);
        std::copy_n(state, cells_, stored);
        std::copy_n(output, cells_, static_cast<uint8_t*>(hidden_->data) + batch * cells_);
      }
      CopyHiddenToOutput<uint8_t>(step);
    }
    return true;
  }

 private:
  ops::IntegerLstm lstm_ = {};
  const int32_t* sigmoid_ = nullptr;
  IntegerCellKernel step_ = SelectIntegerCellKernel();
};

template <typename Lstm>
Result<NodeKernel> MakeForm(Builder& builder, int node) {
  Lstm lstm;
  LISSOM_TRY(lstm.Compile(builder, node));
  const size_t scratch_bytes = lstm.scratch_bytes();
  return NodeKernel{std::move(lstm), scratch_bytes};
}

Result<NodeKernel> Make(Builder& builder, int node) {
  const bool is_real =
      builder.tensor(builder.graph().node(node).inputs[0]).type == DataType::kFloat32;
  return (is_real ? MakeForm<RealLstm> : MakeForm<IntegerLstm>)(builder, node);
}

}  // namespace

constinit const NodeFamily kLstmFamily = {Supports, Make};

}  // namespace lissom::cpu
