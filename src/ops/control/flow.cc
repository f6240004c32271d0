// IF, WHILE and CALL_ONCE: ops that run other graphs of the model.

#include "lissom/ops/resources.h"
#include "ops/common/define.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

// The tensors that one graph call takes or gives: some inputs or all outputs of a node, or the
// outputs of a graph.
class Values {
 public:
  static Values Inputs(const NodeTensors& node, int first) {
    return {&node, first, nullptr, nullptr};
  }
  static Values Outputs(const RunContext& node) { return {nullptr, 0, &node, nullptr}; }
  static Values Outputs(CallableGraph& graph) { return {nullptr, 0, nullptr, &graph}; }

  const Tensor& operator[](int index) const {
    if (graph_ != nullptr) return graph_->output(index);
    return writer_ != nullptr ? writer_->output(index) : reader_->input(first_ + index);
  }

 private:
  Values(const NodeTensors* reader, int first, const RunContext* writer, CallableGraph* graph)
      : reader_(reader), first_(first), writer_(writer), graph_(graph) {}

  const NodeTensors* reader_;
  int first_;
  const RunContext* writer_;
  CallableGraph* graph_;
};

// A graph's outputs lose their memory if it is prepared again before they are read.
Status CheckPresent(const Tensor& value) {
  LISSOM_ENSURE(value.data != nullptr || value.bytes == 0,
                "a loop's condition may not call its body");
  return OkStatus();
}

// One of the graphs that a node calls. Other nodes may call it too, with other shapes.
class Callee {
 public:
  static Result<Callee> Find(OpServices& services, int32_t index) {
    LISSOM_ASSIGN(CallableGraph * graph, services.subgraph(index));
    return Callee(*graph, index);
  }

  // Checks the graph against a call with the node's inputs from `first` on, and prepares it.
  static Result<Callee> Prepare(PrepareContext& context, int32_t index, int first, int outputs) {
    LISSOM_TRY(context.services().CheckCancelled());
    LISSOM_ASSIGN(const Callee callee, Find(context.services(), index));
    CallableGraph& graph = callee.graph();
    const int inputs = context.input_count() - first;
    LISSOM_ENSURE(graph.input_count() == inputs && graph.output_count() == outputs,
                  "subgraph {} has {} inputs and {} outputs, not {} and {}", index,
                  graph.input_count(), graph.output_count(), inputs, outputs);
    for (int input = 0; input < inputs; ++input) {
      LISSOM_TRY(context.CheckInput(first + input, graph.input(input).type));
    }
    LISSOM_TRY(callee.Annotate(callee.Resize(Values::Inputs(context, first))));
    return callee;
  }

  CallableGraph& graph() const { return *graph_; }
  Status Call(const Values& arguments) const { return Annotate(WriteAndInvoke(arguments)); }

 private:
  Callee(CallableGraph& graph, int32_t index) : graph_(&graph), index_(index) {}

  Status Annotate(const Status& status) const { return status.WithContext("subgraph {}", index_); }

  Status Resize(const Values& arguments) const {
    for (int input = 0; input < graph_->input_count(); ++input) {
      if (!graph_->input_is_read(input)) continue;
      const Shape& shape = arguments[input].shape;
      if (shape != graph_->input(input).shape) LISSOM_TRY(graph_->ResizeInput(input, shape));
    }
    return graph_->Prepare();
  }

  Status WriteAndInvoke(const Values& arguments) const {
    LISSOM_TRY(Resize(arguments));
    for (int input = 0; input < graph_->input_count(); ++input) {
      if (!graph_->input_is_read(input)) continue;
      LISSOM_TRY(CheckPresent(arguments[input]));
      LISSOM_TRY(graph_->WriteInput(input, arguments[input]));
    }
    return graph_->Invoke();
  }

  CallableGraph* graph_;
  int32_t index_;
};

// Gives an output the shape of `like`, or leaves it to Run.
Status DeclareOutput(PrepareContext& context, int index, const Tensor& like, bool is_fixed) {
  LISSOM_ENSURE(context.output(index).type == like.type, "output {} is declared {} but would be {}",
                index, context.output(index).type, like.type);
  if (is_fixed) return context.SetOutput(index, like.type, like.shape);
  context.DeferOutput(index);
  return OkStatus();
}

Status StoreOutputs(RunContext& context, const Values& values) {
  for (int index = 0; index < context.output_count(); ++index) {
    const Tensor& value = values[index];
    LISSOM_TRY(CheckPresent(value));
    LISSOM_TRY(context.services().AllocateOutput(index, value.shape, value.bytes));
    CopyBytes(context.output(index).data, value.data, value.bytes);
  }
  return OkStatus();
}

Result<bool> IsTrue(const Tensor& condition) {
  LISSOM_ENSURE(condition.type == DataType::kBool && condition.elements() == 1,
                "the condition is {} {}, not one bool", condition.type, condition.shape);
  return *condition.as<uint8_t>() != 0;
}

// Inputs: the condition, then the arguments of either branch.
struct If {
  static constexpr uint8_t kFlags = kStateful;

  struct Params {
    int32_t then_graph;
    int32_t else_graph;
    LISSOM_FIELDS(then_graph, else_graph)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    const int outputs = context.output_count();
    LISSOM_TRY(context.CheckArity(1, PrepareContext::kAnyCount, outputs));
    LISSOM_TRY(CheckScalar(context, 0, DataType::kBool));
    const auto& options = OptionsOf<schema::IfOptions>(context.def());
    params = {options.then_subgraph_index(), options.else_subgraph_index()};
    LISSOM_ASSIGN(const Callee then_branch,
                  Callee::Prepare(context, params.then_graph, 1, outputs));
    // Noted at once, because the other branch may call this graph with other shapes.
    for (int index = 0; index < outputs; ++index) {
      LISSOM_TRY(DeclareOutput(context, index, then_branch.graph().output(index),
                               !then_branch.graph().output_is_dynamic(index)));
    }
    LISSOM_ASSIGN(const Callee else_branch,
                  Callee::Prepare(context, params.else_graph, 1, outputs));
    for (int index = 0; index < outputs; ++index) {
      const Tensor& result = else_branch.graph().output(index);
      LISSOM_TRY(DeclareOutput(context, index, result,
                               !else_branch.graph().output_is_dynamic(index) &&
                                   result.shape == context.output(index).shape));
    }
    return OkStatus();
  }

  static Status Run(const Params& params, RunContext& context) {
    LISSOM_ASSIGN(const bool condition, IsTrue(context.input(0)));
    LISSOM_ASSIGN(
        const Callee branch,
        Callee::Find(context.services(), condition ? params.then_graph : params.else_graph));
    LISSOM_TRY(branch.Call(Values::Inputs(context, 1)));
    return StoreOutputs(context, Values::Outputs(branch.graph()));
  }
};

// The inputs are the loop's variables, and the outputs their values when the condition fails.
struct While {
  static constexpr uint8_t kFlags = kStateful;

  struct Params {
    int32_t condition_graph;
    int32_t body_graph;
    LISSOM_FIELDS(condition_graph, body_graph)
  };

  static bool IsInvariant(CallableGraph& body, int index) {
    return &body.output(index) == &body.input(index);
  }

  // Whether the body's outputs survive being written to its inputs.
  static bool CanFeedItself(CallableGraph& body) {
    for (int index = 0; index < body.input_count(); ++index) {
      if (IsInvariant(body, index)) continue;
      if (body.output_is_input(index)) return false;
      if (body.input_is_read(index) && body.input(index).shape != body.output(index).shape) {
        return false;
      }
    }
    return true;
  }

  static Status Prepare(PrepareContext& context, Params& params) {
    const int count = context.input_count();
    LISSOM_TRY(context.CheckArity(count, count, count));
    const auto& options = OptionsOf<schema::WhileOptions>(context.def());
    params = {options.cond_subgraph_index(), options.body_subgraph_index()};
    LISSOM_ENSURE(params.condition_graph != params.body_graph,
                  "subgraph {} is both the condition and the body", params.body_graph);
    const Result<Callee> condition = Callee::Prepare(context, params.condition_graph, 0, 1);
    LISSOM_TRY(condition.status());
    LISSOM_ASSIGN(const Callee callee, Callee::Prepare(context, params.body_graph, 0, count));
    CallableGraph& body = callee.graph();
    bool keeps_shapes = true;
    for (int index = 0; index < count; ++index) {
      LISSOM_TRY(context.CheckInput(index, body.output(index).type));
      keeps_shapes &=
          IsInvariant(body, index) || (!body.output_is_dynamic(index) &&
                                       body.output(index).shape == context.input(index).shape);
    }
    for (int index = 0; index < count; ++index) {
      LISSOM_TRY(DeclareOutput(context, index, context.input(index),
                               keeps_shapes || IsInvariant(body, index)));
    }
    return OkStatus();
  }

  // A variable that the body passes on unchanged, such as a weight, is not copied between passes.
  static Status Run(const Params& params, RunContext& context) {
    OpServices& services = context.services();
    LISSOM_ASSIGN(const Callee condition, Callee::Find(services, params.condition_graph));
    LISSOM_ASSIGN(const Callee body, Callee::Find(services, params.body_graph));
    Values variables = Values::Inputs(context, 0);
    while (true) {
      LISSOM_TRY(services.CheckCancelled());
      LISSOM_TRY(condition.Call(variables));
      LISSOM_ASSIGN(const bool goes_on, IsTrue(condition.graph().output(0)));
      if (!goes_on) return StoreOutputs(context, variables);
      LISSOM_TRY(body.Call(variables));
      variables = Values::Outputs(body.graph());
      if (!CanFeedItself(body.graph())) {
        LISSOM_TRY(StoreOutputs(context, variables));
        variables = Values::Outputs(context);
      }
    }
  }
};

// Runs a graph once in the interpreter's life, however many nodes name it.
struct CallOnce {
  static constexpr uint8_t kFlags = kStateful;
  static constexpr Resource::Kind kKind = Resource::Kind::kInitialization;

  struct Params {
    int32_t graph;
    int32_t resource;
    LISSOM_FIELDS(graph, resource)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(0, 0, 0));
    params.graph = OptionsOf<schema::CallOnceOptions>(context.def()).init_subgraph_index();
    LISSOM_ASSIGN(params.resource,
                  context.services().resources().FindOrAdd({kKind, params.graph, {}, {}}));
    return Callee::Prepare(context, params.graph, 0, 0).status();
  }

  static Status Run(const Params& params, RunContext& context) {
    ResourceTable& resources = context.services().resources();
    LISSOM_ASSIGN(Resource * state, resources.Get(params.resource, kKind));
    if (state->initialized) return OkStatus();
    LISSOM_ASSIGN(const Callee callee, Callee::Find(context.services(), params.graph));
    LISSOM_TRY(callee.Call(Values::Inputs(context, 0)));
    // The call may have added resources, which moves them.
    LISSOM_ASSIGN(state, resources.Get(params.resource, kKind));
    state->initialized = true;
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kIf, If);
LISSOM_BUILTIN_OP(kWhile, While);
LISSOM_BUILTIN_OP(kCallOnce, CallOnce);

}  // namespace lissom::ops
