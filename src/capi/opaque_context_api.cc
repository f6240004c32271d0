// The node, context and delegate functions of c_api_opaque.h.

#include <new>
#include <utility>

#include "capi/delegate.h"
#include "capi/interpreter.h"
#include "capi/opaque.h"
#include "tensorflow/lite/core/c/c_api_opaque.h"

using namespace lissom;
using namespace lissom::capi;

struct TfLiteOpaqueTensorBuilder {
  TfLiteTensor tensor = {.buffer_handle = kTfLiteNullBufferHandle};
};

namespace {

struct OpaqueDelegate {
  TfLiteDelegate delegate;
  TfLiteOpaqueDelegateBuilder builder;
};

GraphContext& GraphOf(const TfLiteOpaqueContext* context) {
  return GraphContext::From(Plain(context));
}

Indices ListOf(const TfLiteOpaqueNode* node, TfLiteIntArray* TfLiteNode::* list) {
  return node != nullptr ? ValuesOf(Plain(node)->*list) : Indices();
}

TfLiteStatus Return(Indices list, const int** indices, int* count) {
  if (indices == nullptr || count == nullptr) return NullArgument();
  *indices = list.data();
  *count = static_cast<int>(list.size());
  return kTfLiteOk;
}

}  // namespace

TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderCreate() {
  return new (std::nothrow) TfLiteOpaqueTensorBuilder;
}

void TfLiteOpaqueTensorBuilderDelete(TfLiteOpaqueTensorBuilder* builder) { delete builder; }

#define LISSOM_BUILDER_SETTER(Name, field)                                         \
  TfLiteOpaqueTensorBuilder* TfLiteOpaqueTensorBuilderSet##Name(                   \
      TfLiteOpaqueTensorBuilder* builder, decltype(builder->tensor.field) value) { \
    if (builder != nullptr) builder->tensor.field = value;                         \
    return builder;                                                                \
  }
LISSOM_BUILDER_SETTER(Type, type)
LISSOM_BUILDER_SETTER(Data, data.data)
LISSOM_BUILDER_SETTER(AllocationType, allocation_type)
LISSOM_BUILDER_SETTER(QuantizationParams, params)
LISSOM_BUILDER_SETTER(Quantization, quantization)

const TfLiteOpaqueTensor* TfLiteOpaqueNodeGetInput(const TfLiteOpaqueContext* context,
                                                   const TfLiteOpaqueNode* node, int input) {
  return TfLiteOpaqueContextGetOpaqueTensor(context,
                                            TfLiteOpaqueNodeGetInputTensorIndex(node, input));
}

TfLiteOpaqueTensor* TfLiteOpaqueNodeGetOutput(TfLiteOpaqueContext* context,
                                              const TfLiteOpaqueNode* node, int output) {
  return TfLiteOpaqueContextGetOpaqueTensor(context,
                                            TfLiteOpaqueNodeGetOutputTensorIndex(node, output));
}

int TfLiteOpaqueNodeNumberOfInputs(const TfLiteOpaqueNode* node) {
  return static_cast<int>(ListOf(node, &TfLiteNode::inputs).size());
}

int TfLiteOpaqueNodeNumberOfOutputs(const TfLiteOpaqueNode* node) {
  return static_cast<int>(ListOf(node, &TfLiteNode::outputs).size());
}

int TfLiteOpaqueNodeGetInputTensorIndex(const TfLiteOpaqueNode* node, int input) {
  return IndexAt(ListOf(node, &TfLiteNode::inputs), input);
}

int TfLiteOpaqueNodeGetOutputTensorIndex(const TfLiteOpaqueNode* node, int output) {
  return IndexAt(ListOf(node, &TfLiteNode::outputs), output);
}

#define LISSOM_NODE_LIST(Name, field)                                                    \
  TfLiteStatus TfLiteOpaqueNode##Name(const TfLiteOpaqueNode* node, const int** indices, \
                                      int* count) {                                      \
    return node != nullptr ? Return(ValuesOf(Plain(node)->field), indices, count)        \
                           : NullArgument();                                             \
  }
LISSOM_NODE_LIST(Inputs, inputs)
LISSOM_NODE_LIST(Outputs, outputs)
LISSOM_NODE_LIST(Temporaries, temporaries)

TfLiteStatus TfLiteOpaqueNodeSetTemporaries(TfLiteOpaqueNode* node, const int* indices, int count) {
  if (node == nullptr || count < 0 || (count > 0 && indices == nullptr)) return NullArgument();
  return Reporter().Run([&] {
    auto list = MakeIntArray({indices, static_cast<size_t>(count)});
    std::free(std::exchange(Plain(node)->temporaries, list.release()));
    return OkStatus();
  });
}

void* TfLiteOpaqueNodeGetUserData(const TfLiteOpaqueNode* node) {
  return node != nullptr ? Plain(node)->user_data : nullptr;
}

void* TfLiteOpaqueNodeGetBuiltinData(const TfLiteOpaqueNode* node) {
  return node != nullptr ? Plain(node)->builtin_data : nullptr;
}

TfLiteStatus TfLiteOpaqueNodeGetCustomInitialData(const TfLiteOpaqueNode* node, const void** data,
                                                  int* size) {
  if (node == nullptr || data == nullptr || size == nullptr) return NullArgument();
  *data = Plain(node)->custom_initial_data;
  *size = Plain(node)->custom_initial_data_size;
  return kTfLiteOk;
}

const char* TfLiteOpaqueContextGetName(const TfLiteOpaqueContext* context) {
  return context != nullptr ? CString(GraphOf(context).graph().def().name()) : nullptr;
}

size_t TfLiteOpaqueContextGetNumNodes(const TfLiteOpaqueContext* context) {
  return context != nullptr ? GraphOf(context).graph().node_count() : 0;
}

size_t TfLiteOpaqueContextGetNumTensors(const TfLiteOpaqueContext* context) {
  return context != nullptr ? Plain(context)->tensors_size : 0;
}

TfLiteOpaqueTensor* TfLiteOpaqueContextGetOpaqueTensor(const TfLiteOpaqueContext* context,
                                                       int index) {
  return context != nullptr ? Opaque(Plain(context)->GetTensor(Plain(context), index)) : nullptr;
}

#define LISSOM_GRAPH_LIST(Name, accessor)                                           \
  TfLiteStatus TfLiteOpaqueContextGet##Name(const TfLiteOpaqueContext* context,     \
                                            const int** indices, int* count) {      \
    return context != nullptr ? Return(GraphOf(context).accessor(), indices, count) \
                              : NullArgument();                                     \
  }
LISSOM_GRAPH_LIST(Inputs, inputs)
LISSOM_GRAPH_LIST(Outputs, outputs)
LISSOM_GRAPH_LIST(Variables, variables)

// Calls the plain context's function of that name.
#define LISSOM_SERVICE(name, ...) \
  (context != nullptr ? Plain(context)->name(Plain(context), __VA_ARGS__) : NullArgument())

TfLiteStatus TfLiteOpaqueContextGetExecutionPlan(TfLiteOpaqueContext* context,
                                                 TfLiteIntArray** plan) {
  return LISSOM_SERVICE(GetExecutionPlan, plan);
}

TfLiteStatus TfLiteOpaqueContextGetExternalContext(TfLiteOpaqueContext* context, void** external,
                                                   TfLiteExternalContextType type) {
  if (context == nullptr || external == nullptr) return NullArgument();
  *external = Plain(context)->GetExternalContext(Plain(context), type);
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueContextGetNodeAndRegistration(TfLiteOpaqueContext* context, int node_index,
                                                       TfLiteOpaqueNode** node,
                                                       TfLiteOperator** op) {
  if (node == nullptr || op == nullptr) return NullArgument();
  TfLiteNode* plain = nullptr;
  TfLiteRegistration* registration = nullptr;
  TF_LITE_ENSURE_STATUS(LISSOM_SERVICE(GetNodeAndRegistration, node_index, &plain, &registration));
  *node = Opaque(plain);
  *op = &GraphOf(context).node(node_index).op;
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(TfLiteOpaqueContext* context,
                                                                      TfLiteOperator* op,
                                                                      const TfLiteIntArray* nodes,
                                                                      TfLiteDelegate* delegate) {
  if (op == nullptr) return NullArgument();
  const TfLiteRegistration registration = {.registration_external = op};
  return LISSOM_SERVICE(ReplaceNodeSubsetsWithDelegateKernels, registration, nodes, delegate);
}

TfLiteStatus TfLiteOpaqueContextResizeTensor(TfLiteOpaqueContext* context,
                                             TfLiteOpaqueTensor* tensor, TfLiteIntArray* new_size) {
  return LISSOM_SERVICE(ResizeTensor, Plain(tensor), new_size);
}

TfLiteStatus TfLiteOpaqueContextAddTensor(TfLiteOpaqueContext* context,
                                          TfLiteOpaqueTensorBuilder* builder, int* index) {
  if (context == nullptr || builder == nullptr) return NullArgument();
  GraphContext& graph = GraphOf(context);
  return graph.Serve([&] {
    const TfLiteTensor& tensor = builder->tensor;
    const bool is_planned = tensor.allocation_type == kTfLiteArenaRw ||
                            tensor.allocation_type == kTfLiteArenaRwPersistent;
    LISSOM_ENSURE(tensor.allocation_type == kTfLiteDynamic || (is_planned && !tensor.data.data),
                  "an added tensor must be dynamic, or in the arena and without data");
    LISSOM_TRY(graph.AddTensors(1, index));
    graph.tensors().end()[-1] = tensor;
    return OkStatus();
  });
}

TfLiteStatus TfLiteOpaqueContextAcquireSubgraphContext(TfLiteOpaqueContext* context,
                                                       int subgraph_index,
                                                       TfLiteOpaqueContext** acquired) {
  if (acquired == nullptr) return NullArgument();
  TfLiteContext* plain = nullptr;
  TF_LITE_ENSURE_STATUS(LISSOM_SERVICE(AcquireSubgraphContext, subgraph_index, &plain));
  *acquired = Opaque(plain);
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueContextReleaseSubgraphContext(TfLiteOpaqueContext* context,
                                                       int subgraph_index) {
  return LISSOM_SERVICE(ReleaseSubgraphContext, subgraph_index);
}

TfLiteStatus TfLiteOpaqueContextMarkSubgraphAsDelegationSkippable(TfLiteOpaqueContext* context,
                                                                  int subgraph_index) {
  TfLiteOpaqueContext* other = nullptr;
  TF_LITE_ENSURE_STATUS(TfLiteOpaqueContextAcquireSubgraphContext(context, subgraph_index, &other));
  if (subgraph_index == 0) return kTfLiteError;
  GraphOf(other).skips_delegates = true;
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueContextGetSizeOfType(TfLiteOpaqueContext*, TfLiteType type,
                                              size_t* bytes) {
  const std::optional<DataType> known = ToDataType(type);
  if (bytes == nullptr || !known || BitsPerElement(*known) == 0) return kTfLiteError;
  *bytes = DivideRoundingUp(BitsPerElement(*known), 8);
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueContextGetMetadata(TfLiteOpaqueContext* context, const char* name,
                                            const char** data, size_t* bytes) {
  return LISSOM_SERVICE(GetModelMetadata, name, data, bytes);
}

TfLiteStatus TfLiteOpaqueContextGetNodeInitDataMmapInfo(const TfLiteOpaqueContext*,
                                                        const TfLiteOpaqueNode*, int*, int64_t*,
                                                        int64_t*) {
  return Reporter().Report(Unsupported("the model's file descriptor is not kept"));
}

void TfLiteOpaqueContextReportError(TfLiteOpaqueContext* context, const char* format, ...) {
  va_list args;
  va_start(args, format);
  TfLiteOpaqueContextReportErrorVa(context, format, args);
  va_end(args);
}

void TfLiteOpaqueContextReportErrorVa(TfLiteOpaqueContext* context, const char* format,
                                      va_list args) {
  if (context != nullptr) GraphOf(context).Report(format, args);
}

TfLiteDelegate TfLiteDelegateCreate() { return {}; }

TfLiteDelegate* TfLiteOpaqueDelegateCreate(const TfLiteOpaqueDelegateBuilder* builder) {
  auto* opaque =
      builder != nullptr ? new (std::nothrow) OpaqueDelegate{.builder = *builder} : nullptr;
  if (opaque == nullptr) return nullptr;
  opaque->delegate = {.flags = builder->flags, .opaque_delegate_builder = &opaque->builder};
  return &opaque->delegate;
}

void TfLiteOpaqueDelegateDelete(TfLiteDelegate* delegate) {
  delete reinterpret_cast<OpaqueDelegate*>(delegate);
}

void* TfLiteOpaqueDelegateGetData(const TfLiteDelegate* delegate) {
  if (delegate == nullptr) return nullptr;
  const TfLiteOpaqueDelegateBuilder* builder = BuilderOf(*delegate);
  return builder != nullptr ? builder->data : delegate->data_;
}
