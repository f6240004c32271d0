// Walks the graphs, inlining those that control flow calls, and gives variables fixed memory.

#include "codegen/lower.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "codegen/text.h"
#include "lissom/format/options.h"

namespace lissom::codegen {
namespace {

using Buffers = std::vector<BufferId>;

Status DynamicShape(const Subgraph& graph, int tensor, std::string_view reason) {
  return Unsupported("tensor {} '{}' has a dynamic shape ({}); only fixed shapes can be compiled",
                     tensor, graph.def().tensor(tensor).name(), reason);
}

// A batch size that is left open takes the stored value, as it does in the interpreter.
Status CheckDeclaredShape(const Subgraph& graph, int tensor) {
  if (graph.tensor(tensor).type == DataType::kString) {
    return DynamicShape(graph, tensor, "it holds strings");
  }
  const Indices sizes = graph.def().tensor(tensor).shape_signature();
  for (size_t axis = 1; axis < sizes.size(); ++axis) {
    if (sizes[axis] < 0) return DynamicShape(graph, tensor, Cat("axis ", axis, " has no size"));
  }
  return OkStatus();
}

Status CheckFixed(const Site& site) {
  const Subgraph& graph = site.graph();
  for (const int32_t tensor : site.node().outputs) {
    if (!site.op().has(kStandard)) LISSOM_TRY(CheckDeclaredShape(graph, tensor));
    if (graph.role(tensor) != TensorRole::kDynamic) continue;
    const bool is_string = graph.tensor(tensor).type == DataType::kString;
    return DynamicShape(graph, tensor,
                        is_string ? "it holds strings" : "it is known only during inference");
  }
  if (site.node().timing != NodeTiming::kDeferred) return OkStatus();
  return Unsupported("it can be prepared only during inference");
}

class Lowering {
 public:
  Lowering(Interpreter& interpreter, const StateSize& state_size)
      : interpreter_(interpreter), state_size_(state_size) {}

  Result<Program> Run(int entry) {
    Subgraph& graph = interpreter_.subgraph(entry);
    for (const int32_t tensor : graph.inputs()) LISSOM_TRY(CheckDeclaredShape(graph, tensor));
    LISSOM_TRY(graph.Prepare());
    Scope scope(builder_, graph, variable_tensors_);
    const auto ports = [&](Indices tensors) {
      std::vector<Port> list;
      for (const int32_t tensor : tensors) {
        list.push_back({std::string(graph.def().tensor(tensor).name()), graph.tensor(tensor),
                        scope.BufferOf(tensor)});
      }
      return list;
    };
    builder_.program().inputs = ports(graph.inputs());
    LISSOM_TRY(LowerNodes(scope));
    builder_.program().outputs = ports(graph.outputs());
    return std::move(builder_.program());
  }

 private:
  struct Variable {
    BufferId buffer;
    DataType type;
  };
  // Whether the handle is a plain number, and its value.
  using VariableKey = std::pair<bool, int32_t>;

  Status LowerNodes(Scope& scope) {
    for (const int32_t index : scope.graph().execution_order()) {
      if (scope.graph().node(index).timing == NodeTiming::kFolded) continue;
      if (++node_count_ > kMaxOperators) {
        return ResourceExhausted("with its calls inlined, the model passes the limit of {} nodes",
                                 kMaxOperators);
      }
      const Site site(scope, index);
      LISSOM_TRY(LowerNode(site).WithContext("{}", site.Description()));
    }
    return OkStatus();
  }

  Status LowerNode(const Site& site) {
    LISSOM_TRY(CheckFixed(site));
    for (const int32_t tensor : site.node().inputs) {
      if (tensor == kNoTensor || !site.graph().is_constant(tensor)) continue;
      LISSOM_TRY(site.graph().LoadConstant(tensor, /*keep=*/true));
    }
    switch (site.op().code) {
      case BuiltinOp::kIf:
        return If(site);
      case BuiltinOp::kWhile:
        return While(site);
      case BuiltinOp::kCallOnce:
        return CallOnce(site);
      case BuiltinOp::kReadVariable:
        return Read(site);
      case BuiltinOp::kAssignVariable:
        return Assign(site);
      default:
        return Compute(site);
    }
  }

  Status Compute(const Site& site) {
    for (int input = 0; input < site.input_count(); ++input) {
      if (site.has_input(input) && site.input(input).type == DataType::kResource) {
        return Unsupported("only variables can be compiled, not tables or other resources");
      }
    }
    if (!site.op().has(kStandard)) {
      LowerAsCustomOp(site);
      return OkStatus();
    }
    for (const auto lower : {LowerAsCopies, LowerAsTable, LowerAsInt8Layer, LowerAsPortableLayer}) {
      if (lower(site)) return OkStatus();
    }
    return LowerAsWholeOp(site, state_size_);
  }

  // Inlines graph `index`. Its arguments have the shapes of the node's inputs from `first` on.
  Result<Buffers> Call(const Site& site, int index, int first, const Buffers& arguments) {
    Subgraph& graph = interpreter_.subgraph(index);
    Scope scope(builder_, graph, variable_tensors_);
    for (int input = 0; input < graph.input_count(); ++input) {
      const int32_t tensor = graph.inputs()[input];
      if (graph.role(tensor) == TensorRole::kVariable) {
        return Unsupported("an input of subgraph {} is a variable tensor", index);
      }
      scope.Bind(tensor, arguments[input]);
      if (!graph.input_is_read(input)) continue;
      LISSOM_TRY(graph.ResizeInput(input, site.input(first + input).shape));
    }
    LISSOM_TRY(graph.Prepare());
    LISSOM_TRY(LowerNodes(scope));
    Buffers results;
    for (const int32_t tensor : graph.outputs()) results.push_back(Value(scope, tensor));
    return results;
  }

  // A tensor that passes from one graph to another. It may be a handle, so a number is noted.
  BufferId Value(Scope& scope, int tensor) {
    const BufferId buffer = scope.BufferOf(tensor);
    const Tensor& value = scope.graph().tensor(tensor);
    if (scope.graph().is_constant(tensor) && value.bytes == sizeof(int32_t)) {
      CopyBytes(&numbers_[buffer], value.data, value.bytes);
    }
    return buffer;
  }

  Buffers Arguments(const Site& site, int first) {
    Buffers buffers;
    for (const int32_t tensor : site.node().inputs.subspan(first)) {
      buffers.push_back(Value(site.scope(), tensor));
    }
    return buffers;
  }

  void AddControl(const Site& site, Step::Kind kind, std::string code, Buffers reads = {}) {
    Step step = site.NewStep(kind);
    step.code = std::move(code);
    step.reads = std::move(reads);
    builder_.AddStep(std::move(step));
  }

  std::string Flag(BufferId buffer) const {
    return Cat("*As<uint8_t>(", builder_.name(buffer), ")");
  }

  Status If(const Site& site) {
    const auto& options = OptionsOf<schema::IfOptions>(site.graph().def().op(site.index()));
    const auto branch = [&](int graph) -> Status {
      LISSOM_ASSIGN(const Buffers results, Call(site, graph, 1, Arguments(site, 1)));
      for (int output = 0; output < site.output_count(); ++output) {
        site.AddCopy(site.OutputBuffer(output), results[output]);
      }
      return OkStatus();
    };
    const BufferId condition = site.InputBuffer(0);
    AddControl(site, Step::Kind::kOpenIf, Cat("if (", Flag(condition), ") {\n"), {condition});
    LISSOM_TRY(branch(options.then_subgraph_index()));
    AddControl(site, Step::Kind::kElse, "} else {\n");
    LISSOM_TRY(branch(options.else_subgraph_index()));
    AddControl(site, Step::Kind::kClose, "}\n");
    return OkStatus();
  }

  // The loop's variables are the node's outputs. Those that the body passes on are not copied.
  Status While(const Site& site) {
    const auto& options = OptionsOf<schema::WhileOptions>(site.graph().def().op(site.index()));
    const Subgraph& body = interpreter_.subgraph(options.body_subgraph_index());
    Buffers variables = Arguments(site, 0);
    for (int index = 0; index < site.output_count(); ++index) {
      if (body.inputs()[index] == body.outputs()[index]) {
        site.Forward(index, variables[index]);
      } else {
        site.AddCopy(site.OutputBuffer(index), variables[index]);
      }
      variables[index] = site.OutputBuffer(index);
    }

    AddControl(site, Step::Kind::kOpenLoop, "while (true) {\n");
    LISSOM_ASSIGN(const Buffers goes_on, Call(site, options.cond_subgraph_index(), 0, variables));
    const Tensor& condition = interpreter_.subgraph(options.cond_subgraph_index()).output(0);
    LISSOM_ENSURE(condition.type == DataType::kBool && condition.elements() == 1,
                  "the condition is {} {}, not one bool", condition.type, condition.shape);
    AddControl(site, Step::Kind::kCode, Cat("if (!", Flag(goes_on[0]), ") break;\n"), goes_on);
    LISSOM_ASSIGN(Buffers results, Call(site, body.index(), 0, variables));
    // A result that is another variable is saved before any variable changes.
    for (size_t index = 0; index < results.size(); ++index) {
      const BufferId result = results[index];
      if (result == variables[index] || std::ranges::count(variables, result) == 0) continue;
      results[index] = builder_.AddBuffer(Space::kArena, Cat("k", site.name(), "Saved"), "",
                                          builder_.buffer(result).bytes, 4);
      site.AddCopy(results[index], result);
    }
    for (size_t index = 0; index < results.size(); ++index) {
      site.AddCopy(variables[index], results[index]);
    }
    AddControl(site, Step::Kind::kClose, "}\n");
    return OkStatus();
  }

  Status CallOnce(const Site& site) {
    const auto& options = OptionsOf<schema::CallOnceOptions>(site.graph().def().op(site.index()));
    const int graph = options.init_subgraph_index();
    const auto [done, is_new] = has_run_.try_emplace(graph);
    if (is_new) {
      done->second = builder_.AddBuffer(Space::kState, Cat("kGraph", graph, "HasRun"), "", 1, 1);
    }
    AddControl(site, Step::Kind::kOpenIf, Cat("if (!", Flag(done->second), ") {\n"));
    LISSOM_TRY(Call(site, graph, 0, {}).status());
    AddControl(site, Step::Kind::kCode, Cat(Flag(done->second), " = 1;\n"));
    AddControl(site, Step::Kind::kClose, "}\n");
    return OkStatus();
  }

  Result<VariableKey> KeyOf(const Site& site) {
    const bool is_number = site.input(0).type == DataType::kInt32;
    if (site.is_constant(0)) return VariableKey(is_number, *site.input(0).as<int32_t>());
    const auto number = numbers_.find(site.InputBuffer(0));
    if (number == numbers_.end()) return Unsupported("its variable is chosen during inference");
    return VariableKey(is_number, number->second);
  }

  Status CheckHolds(const Variable& variable, const Site& site, int32_t tensor) const {
    const Tensor& value = site.graph().tensor(tensor);
    if (variable.type == value.type && builder_.buffer(variable.buffer).bytes == value.bytes) {
      return OkStatus();
    }
    return DynamicShape(site.graph(), tensor, "its variable also holds another type or size");
  }

  Status Read(const Site& site) {
    LISSOM_ASSIGN(const VariableKey key, KeyOf(site));
    const auto variable = variables_.find(key);
    LISSOM_ENSURE(variable != variables_.end(), "the variable is read before it is assigned");
    LISSOM_TRY(CheckHolds(variable->second, site, site.node().outputs[0]));
    site.Forward(0, variable->second.buffer);
    return OkStatus();
  }

  Status Assign(const Site& site) {
    LISSOM_ASSIGN(const VariableKey key, KeyOf(site));
    const Tensor& value = site.input(1);
    const auto [variable, is_new] = variables_.try_emplace(key);
    if (is_new) {
      variable->second = {builder_.AddBuffer(Space::kState, Cat("kVariable", variables_.size() - 1),
                                             Summary(value), value.bytes, 8),
                          value.type};
    }
    LISSOM_TRY(CheckHolds(variable->second, site, site.node().inputs[1]));
    const BufferId buffer = variable->second.buffer;
    const Bytes bytes = BytesOf(value);
    // Initial values are mostly one byte repeated, which need not be stored.
    if (!site.is_constant(1) || bytes.empty() ||
        std::ranges::count(bytes, bytes[0]) != std::ssize(bytes)) {
      site.AddCopy(buffer, site.InputBuffer(1));
      return OkStatus();
    }
    Step step = site.NewStep();
    step.code =
        Cat("std::memset(", builder_.name(buffer), ", ", bytes[0], ", ", bytes.size(), ");\n");
    step.writes = {buffer};
    builder_.AddStep(std::move(step));
    return OkStatus();
  }

  Interpreter& interpreter_;
  const StateSize& state_size_;
  Builder builder_;
  VariableTensors variable_tensors_;
  std::map<VariableKey, Variable> variables_;
  std::map<BufferId, int32_t> numbers_;
  std::map<int, BufferId> has_run_;  // By graph.
  int node_count_ = 0;
};

}  // namespace

Result<Program> Lower(Interpreter& interpreter, int entry, const StateSize& state_size) {
  return Lowering(interpreter, state_size).Run(entry);
}

}  // namespace lissom::codegen
