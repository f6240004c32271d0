#include "capi/graph_context.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "capi/builtin_data.h"
#include "capi/interpreter.h"

namespace lissom::capi {

NodeMirror::~NodeMirror() {
  for (TfLiteIntArray* array : {node.inputs, node.outputs, node.intermediates, node.temporaries}) {
    std::free(array);
  }
  std::free(node.builtin_data);
}

GraphContext::GraphContext(TfLiteInterpreter& interpreter, Subgraph& graph)
    : interpreter_(interpreter),
      graph_(graph),
      inputs_(graph.inputs()),
      outputs_(graph.outputs()),
      tensors_(graph) {
  tensors_.Load();
  for (int index = 0; index < graph.tensor_count(); ++index) {
    if (graph.role(index) == TensorRole::kVariable) variables_.push_back(index);
  }
}

GraphContext::~GraphContext() {
  FreeKernels(0);
  for (TfLiteTensor& tensor : tensors_) FreeBufferHandle(tensor);
}

void GraphContext::FreeKernels(size_t first_node) {
  for (size_t index = first_node; index < nodes_.size(); ++index) {
    NodeMirror* kernel = nodes_[index].get();
    if (kernel == nullptr || !kernel->needs_free) continue;
    interpreter_.reporter().Report(Call("free", [&](TfLiteContext* context) {
      kernel->op.Free(context, kernel->node.user_data);
      return kTfLiteOk;
    }));
  }
  if (nodes_.size() > first_node) nodes_.resize(first_node);
}

NodeMirror& GraphContext::node(int index) {
  if (!InRange(index, nodes_.size())) nodes_.resize(graph_.node_count());
  if (nodes_[index] != nullptr) return *nodes_[index];
  auto mirror = std::make_unique<NodeMirror>();
  const Node& source = graph_.node(index);
  TfLiteNode& node = mirror->node;
  node.inputs = MakeIntArray(source.inputs).release();
  node.outputs = MakeIntArray(source.outputs).release();
  node.temporaries = MakeIntArray({}).release();
  node.might_have_side_effect = source.op->has(kStateful);
  Indices intermediates;
  if (index < graph_.def().operator_count()) {
    const OperatorDef def = graph_.def().op(index);
    const OpId id = def.id();
    intermediates = def.intermediates();
    node.builtin_data = MakeBuiltinData(def).release();
    node.custom_initial_data = def.custom_options().data();
    node.custom_initial_data_size = static_cast<int>(def.custom_options().size());
    mirror->op = {static_cast<int32_t>(id.code), std::string(id.custom_name), id.version};
    mirror->registration = {.builtin_code = mirror->op.code,
                            .custom_name = CString(id.custom_name),
                            .version = id.version};
  }
  node.intermediates = MakeIntArray(intermediates).release();
  nodes_[index] = std::move(mirror);
  return *nodes_[index];
}

TfLiteContext* GraphContext::Expose() {
  if (context_.impl_ == nullptr) {
    for (int index = 0; index < graph_.tensor_count(); ++index) {
      DescribeSparsity(graph_.def().tensor(index), tensors_[index]);
    }
    InstallServices(context_);
    context_.impl_ = this;
  }
  context_.tensors = tensors_.begin();
  context_.tensors_size = tensors_.size();
  context_.recommended_num_threads = interpreter_.threads();
  return &context_;
}

Status GraphContext::Check(const char* name, TfLiteStatus result) const {
  if (result == kTfLiteOk) return OkStatus();
  Status status(result == kTfLiteCancelled ? StatusCode::kCancelled : StatusCode::kInvalidArgument,
                "{} failed", name);
  if (!last_report_.empty()) status.Append(": {}", last_report_);
  return status;
}

void GraphContext::Report(const char* format, va_list args) {
  char text[Status::kCapacity + 1] = "";
  if (format != nullptr) std::vsnprintf(text, sizeof(text), format, args);
  interpreter_.reporter().Run([&] {
    last_report_ = text;
    return InvalidArgument("{}", last_report_);
  });
}

Status GraphContext::AddTensors(int count, int* first_index) {
  const int size = static_cast<int>(tensors_.size());
  LISSOM_ENSURE(count >= 0 && count <= 2 * kMaxTensors - size, "cannot add {} tensors", count);
  tensors_.Add(count);
  Expose();
  if (first_index != nullptr) *first_index = size;
  return OkStatus();
}

Status GraphContext::ResizeTensor(TfLiteTensor& tensor, Malloced<TfLiteIntArray> dims) {
  // A kernel may hand a tensor its own array.
  if (dims.get() == tensor.dims) tensor.dims = MakeIntArray(ValuesOf(dims.get())).release();
  const std::optional<DataType> type = ToDataType(tensor.type);
  LISSOM_ENSURE(type, "give the tensor a type before resizing it");
  LISSOM_ASSIGN(const size_t bytes, TensorBytes(*type, Shape(ValuesOf(dims.get()))));
  if (OwnsData(tensor)) {
    if (*type != DataType::kString && TfLiteTensorRealloc(bytes, &tensor) != kTfLiteOk) {
      return OutOfMemory(bytes);
    }
  } else {
    const bool is_fixed = is_in_kernel_invoke_ || IsBorrowed(tensor) ||
                          tensor.allocation_type == kTfLiteMmapRo || tensor.is_variable;
    LISSOM_ENSURE(!is_fixed || bytes == tensor.bytes,
                  "the tensor has a fixed size; only a dynamic one can change now");
    tensor.bytes = bytes;
  }
  std::free(std::exchange(tensor.dims, dims.release()));
  return OkStatus();
}

}  // namespace lissom::capi
