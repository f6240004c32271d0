// The function pointers of a TfLiteContext.

#include "capi/graph_context.h"
#include "capi/interpreter.h"

namespace lissom::capi {
namespace {

// Runs `function(GraphContext&)` if no argument is null.
template <typename Function, typename... Pointers>
TfLiteStatus Serve(const TfLiteContext* context, Function function, const Pointers*... arguments) {
  if (context == nullptr) return NullArgument();
  GraphContext& graph = GraphContext::From(context);
  return graph.Serve([&] {
    LISSOM_ENSURE((... && (arguments != nullptr)), "an argument is null");
    return function(graph);
  });
}

TfLiteStatus GetExecutionPlan(TfLiteContext* context, TfLiteIntArray** plan) {
  const auto get = [&](GraphContext& graph) {
    *plan = graph.ExecutionPlan();
    return OkStatus();
  };
  return Serve(context, get, plan);
}

TfLiteStatus ResizeTensor(TfLiteContext* context, TfLiteTensor* tensor, TfLiteIntArray* new_size) {
  Malloced<TfLiteIntArray> dims(new_size);
  const auto resize = [&](GraphContext& graph) {
    return graph.ResizeTensor(*tensor, std::move(dims));
  };
  return Serve(context, resize, tensor, new_size);
}

void ReportError(TfLiteContext* context, const char* format, ...) {
  if (context == nullptr) return;
  va_list args;
  va_start(args, format);
  GraphContext::From(context).Report(format, args);
  va_end(args);
}

TfLiteStatus AddTensors(TfLiteContext* context, int count, int* first_index) {
  return Serve(context, [&](GraphContext& graph) { return graph.AddTensors(count, first_index); });
}

TfLiteStatus GetNodeAndRegistration(TfLiteContext* context, int index, TfLiteNode** node,
                                    TfLiteRegistration** registration) {
  const auto get = [&](GraphContext& graph) {
    LISSOM_ENSURE(InRange(index, graph.graph().node_count()), "node {} does not exist", index);
    *node = &graph.node(index).node;
    *registration = &graph.node(index).registration;
    return OkStatus();
  };
  return Serve(context, get, node, registration);
}

TfLiteStatus ReplaceNodes(TfLiteContext* context, TfLiteRegistration registration,
                          const TfLiteIntArray* nodes, TfLiteDelegate* delegate) {
  const auto replace = [&](GraphContext& graph) {
    TfLiteOperator op = TfLiteOperator::From(registration);
    if (op.plain.empty()) {
      graph.interpreter().Adopt(registration.registration_external);
    } else if (registration.custom_name != nullptr) {
      op.name = registration.custom_name;
    }
    return graph.ReplaceNodes(op, ValuesOf(nodes), *delegate);
  };
  return Serve(context, replace, nodes, delegate);
}

TfLiteExternalContext* GetExternalContext(TfLiteContext* context, TfLiteExternalContextType type) {
  if (context == nullptr || !InRange(type, kTfLiteMaxExternalContexts)) return nullptr;
  return GraphContext::From(context).interpreter().external_contexts[type];
}

void SetExternalContext(TfLiteContext* context, TfLiteExternalContextType type,
                        TfLiteExternalContext* external) {
  if (context == nullptr || !InRange(type, kTfLiteMaxExternalContexts)) return;
  GraphContext::From(context).interpreter().external_contexts[type] = external;
}

TfLiteStatus PreviewPartitions(TfLiteContext* context, const TfLiteIntArray* nodes,
                               TfLiteDelegateParams** partitions, int* count) {
  const auto preview = [&](GraphContext& graph) {
    LISSOM_ASSIGN(const auto found, graph.PreviewPartitions(ValuesOf(nodes)));
    *partitions = found.data();
    *count = static_cast<int>(found.size());
    return OkStatus();
  };
  return Serve(context, preview, nodes, partitions, count);
}

TfLiteTensor* GetTensor(const TfLiteContext* context, int index) {
  if (context == nullptr || !InRange(index, context->tensors_size)) return nullptr;
  return &context->tensors[index];
}

// Delegates probe for metadata, so its absence is not reported.
TfLiteStatus GetModelMetadata(const TfLiteContext* context, const char* name, const char** data,
                              size_t* bytes) {
  if (!context || !name || !data || !bytes) return NullArgument();
  const auto found = GraphContext::From(context).interpreter().model().FindMetadata(name);
  *data = found ? reinterpret_cast<const char*>(found->data()) : nullptr;
  *bytes = found ? found->size() : 0;
  return found ? kTfLiteOk : kTfLiteError;
}

TfLiteStatus AcquireSubgraphContext(TfLiteContext* context, int index, TfLiteContext** acquired) {
  const auto acquire = [&](GraphContext& graph) {
    TfLiteInterpreter& interpreter = graph.interpreter();
    LISSOM_ENSURE(InRange(index, interpreter.model().subgraph_count()),
                  "subgraph {} does not exist", index);
    *acquired = interpreter.context(index).Expose();
    return OkStatus();
  };
  return Serve(context, acquire, acquired);
}

// Acquiring takes nothing that needs giving back, so this only checks the index.
TfLiteStatus ReleaseSubgraphContext(TfLiteContext* context, int index) {
  TfLiteContext* acquired = nullptr;
  return AcquireSubgraphContext(context, index, &acquired);
}

}  // namespace

void InstallServices(TfLiteContext& context) {
  context.GetExecutionPlan = GetExecutionPlan;
  context.ResizeTensor = ResizeTensor;
  context.ReportError = ReportError;
  context.AddTensors = AddTensors;
  context.GetNodeAndRegistration = GetNodeAndRegistration;
  context.ReplaceNodeSubsetsWithDelegateKernels = ReplaceNodes;
  context.GetExternalContext = GetExternalContext;
  context.SetExternalContext = SetExternalContext;
  context.PreviewDelegatePartitioning = PreviewPartitions;
  context.GetTensor = GetTensor;
  context.GetModelMetadata = GetModelMetadata;
  context.AcquireSubgraphContext = AcquireSubgraphContext;
  context.ReleaseSubgraphContext = ReleaseSubgraphContext;
}

}  // namespace lissom::capi
