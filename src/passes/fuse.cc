#include <algorithm>
#include <unordered_map>

#include "passes/operation.h"

namespace lissom::passes {
namespace {

constexpr int kNone = -1;

bool TakesClamp(Kind kind) {
  return kind == Kind::kConv || kind == Kind::kDepthwise || kind == Kind::kTransposeConv ||
         kind == Kind::kMaxPool || kind == Kind::kAveragePool || kind == Kind::kBinary ||
         kind == Kind::kUnary;
}

class Fuser {
 public:
  Fuser(const Subgraph& graph, std::vector<Operation> operations, Indices outputs)
      : graph_(graph), operations_(std::move(operations)), outputs_(outputs) {
    for (const int32_t tensor : outputs) ++uses_[tensor].readers;
    for (size_t index = 0; index < operations_.size(); ++index) {
      const Operation& operation = operations_[index];
      uses_[operation.output].writer = static_cast<int>(index);
      ++uses_[operation.input].readers;
      if (operation.second != kNoTensor) ++uses_[operation.second].readers;
    }
  }

  // Each operation may take over the one that feeds it, which is then no longer reachable.
  std::vector<Operation> Run() {
    for (Operation& operation : operations_) {
      if (operation.kind == Kind::kConv || operation.kind == Kind::kDepthwise) {
        AbsorbSpatialPadding(operation);
      } else if (IsFloat(operation.output) && IsFloat(operation.input)) {
        if (!AbsorbAsResidual(operation)) AbsorbAsActivation(operation);
      }
    }
    return ReachableInDepthFirstOrder();
  }

 private:
  struct Use {
    int writer = kNone;
    int readers = 0;
  };

  bool IsFloat(int32_t tensor) const { return graph_.tensor(tensor).type == DataType::kFloat32; }

  const Operation* Writer(int32_t tensor) {
    const int writer = uses_[tensor].writer;
    return writer == kNone ? nullptr : &operations_[writer];
  }

  // The writer of a tensor that nothing else reads, if the reader sees it in the same shape.
  const Operation* PrivateWriter(int32_t tensor, const ImageShape& shape) {
    const Operation* writer = Writer(tensor);
    const bool is_private = writer != nullptr && uses_[tensor].readers == 1;
    return is_private && writer->output_shape == shape ? writer : nullptr;
  }

  // Makes `reader` a copy of `writer` that produces the reader's output.
  static void TakeOver(Operation& reader, const Operation& writer) {
    Operation fused = writer;
    fused.name += "+" + reader.name;
    fused.node = reader.node;
    fused.output = reader.output;
    fused.clamp = {reader.clamp(writer.clamp.min), reader.clamp(writer.clamp.max)};
    reader = std::move(fused);
  }

  static bool HasSlopes(const Operation& operation) {
    return operation.slopes != kNoTensor || operation.leak;
  }

  void AbsorbSpatialPadding(Operation& conv) {
    const Operation* pad = Writer(conv.input);
    if (pad == nullptr || pad->kind != Kind::kPad || pad->output_shape != conv.input_shape ||
        pad->input_shape.channels != pad->output_shape.channels) {
      return;
    }
    const auto same_zero = [&](int32_t a, int32_t b) {
      return graph_.tensor(a).quantization.zero_point() ==
                 graph_.tensor(b).quantization.zero_point() &&
             graph_.tensor(a).quantization.scale() == graph_.tensor(b).quantization.scale();
    };
    if (!same_zero(pad->input, pad->output)) return;
    conv.name = pad->name + "+" + conv.name;
    conv.input = pad->input;
    conv.input_shape = pad->input_shape;
    conv.window.y.input = pad->input_shape.height;
    conv.window.x.input = pad->input_shape.width;
    conv.window.y.padding += pad->window.y.padding;
    conv.window.x.padding += pad->window.x.padding;
    ++uses_[conv.input].readers;
  }

  bool AbsorbAsResidual(Operation& add) {
    if (add.kind != Kind::kBinary || add.binary != BinaryFunction::kAdd) return false;
    // The later convolution goes first, because the other operand is then ready.
    int32_t main = add.input;
    int32_t other = add.second;
    if (uses_[other].writer > uses_[main].writer) std::swap(main, other);
    for (int attempt = 0; attempt < 2; ++attempt, std::swap(main, other)) {
      const Operation* conv = PrivateWriter(main, add.output_shape);
      if (conv == nullptr || conv->kind != Kind::kConv || !IsFloat(conv->filter) ||
          conv->second != kNoTensor || conv->clamps() || HasSlopes(*conv) ||
          ImageShape::Of(graph_.tensor(other).shape) != add.output_shape) {
        continue;
      }
      TakeOver(add, *conv);
      add.second = WithoutTrailingChannelPadding(other);
      return true;
    }
    return false;
  }

  int32_t WithoutTrailingChannelPadding(int32_t tensor) {
    const Operation* pad = Writer(tensor);
    if (pad == nullptr || pad->kind != Kind::kPad || pad->channel_padding != 0 ||
        pad->input_shape.height != pad->output_shape.height ||
        pad->input_shape.width != pad->output_shape.width) {
      return tensor;
    }
    ++uses_[pad->input].readers;
    return pad->input;
  }

  void AbsorbAsActivation(Operation& activation) {
    const Operation* writer = PrivateWriter(activation.input, activation.output_shape);
    if (writer == nullptr || !IsFloat(writer->input)) return;
    const bool is_unary = activation.kind == Kind::kUnary;
    if (is_unary && activation.unary == UnaryFunction::kIdentity) {
      if (TakesClamp(writer->kind)) TakeOver(activation, *writer);
      return;
    }
    const bool can_take_slopes =
        (writer->kind == Kind::kConv || writer->kind == Kind::kTransposeConv) &&
        !writer->clamps() && !HasSlopes(*writer);
    if (!can_take_slopes) return;
    if (is_unary && activation.unary == UnaryFunction::kLeakyRelu) {
      const std::optional<float> leak = activation.leak;
      TakeOver(activation, *writer);
      activation.leak = leak;
    } else if (activation.kind == Kind::kBinary && activation.binary == BinaryFunction::kPrelu) {
      const int32_t slopes = activation.second;
      const Shape& shape = graph_.tensor(slopes).shape;
      if (!graph_.is_constant(slopes) || shape.elements() != shape.back()) return;
      TakeOver(activation, *writer);
      activation.slopes = slopes;
    }
  }

  std::vector<Operation> ReachableInDepthFirstOrder() {
    std::vector<Operation> ordered;
    std::vector<bool> done(operations_.size());
    const auto pending = [&](int32_t tensor) {
      const int writer = tensor == kNoTensor ? kNone : uses_[tensor].writer;
      return writer != kNone && !done[writer] ? writer : kNone;
    };
    std::vector<int> path;
    for (const int32_t output : outputs_) {
      if (pending(output) != kNone) path.push_back(pending(output));
      while (!path.empty()) {
        Operation& operation = operations_[path.back()];
        int next = pending(operation.input);
        if (next == kNone) next = pending(operation.second);
        if (next != kNone) {
          path.push_back(next);
          continue;
        }
        done[path.back()] = true;
        ordered.push_back(std::move(operation));
        path.pop_back();
      }
    }
    return ordered;
  }

  const Subgraph& graph_;
  std::vector<Operation> operations_;
  Indices outputs_;
  std::unordered_map<int32_t, Use> uses_;
};

}  // namespace

std::vector<Operation> Fuse(const Subgraph& graph, std::vector<Operation> operations,
                            Indices outputs) {
  return Fuser(graph, std::move(operations), outputs).Run();
}

}  // namespace lissom::passes
