// Running ops and delegate kernels that are written in C.

#include <utility>

#include "capi/graph_context.h"
#include "capi/interpreter.h"
#include "lissom/base/string_tensor.h"

namespace lissom::capi {
namespace {

GraphContext& ContextOf(const OpServices& services) {
  auto* interpreter = static_cast<TfLiteInterpreter*>(const_cast<void*>(services.op().user_data));
  return interpreter->context(services.subgraph_index());
}

}  // namespace

Op GraphContext::KernelOp(TfLiteInterpreter& interpreter) {
  Op op;
  op.flags = kReadsSparse;
  op.user_data = &interpreter;
  // The runtime is built without exceptions, so none may unwind through it.
  op.prepare = [](PrepareContext& runtime, void*) {
    return Catching([&] { return ContextOf(runtime.services()).PrepareKernel(runtime); });
  };
  op.run = [](const void*, RunContext& runtime) {
    return Catching([&] { return ContextOf(runtime.services()).RunKernel(runtime); });
  };
  return op;
}

Status GraphContext::InitKernel(int index, const TfLiteOperator& op) {
  NodeMirror& kernel = node(index);
  kernel.op = {kernel.op.code, kernel.op.name, kernel.op.version, op.user_data,
               op.plain,       op.opaque,      op.with_data};
  if (kernel.op.code != kTfLiteBuiltinCustom) return Init(kernel, kernel.node.builtin_data, 0);
  return Init(kernel, kernel.node.custom_initial_data, kernel.node.custom_initial_data_size);
}

Status GraphContext::Init(NodeMirror& kernel, const void* buffer, size_t length) {
  const auto& [init, free, prepare, invoke] = kernel.op.plain;
  kernel.registration = {init,
                         free,
                         prepare,
                         invoke,
                         nullptr,
                         kernel.op.code,
                         TfLiteOperatorGetCustomName(&kernel.op),
                         kernel.op.version};
  tensors_.KeepRoom();
  return Call("init", [&](TfLiteContext* context) {
    kernel.node.user_data = kernel.op.Init(context, buffer, length);
    kernel.needs_free = kernel.node.user_data != TfLiteKernelInitFailed();
    return kernel.needs_free ? kTfLiteOk : kTfLiteError;
  });
}

Status GraphContext::PrepareKernel(PrepareContext& runtime) {
  const int index = runtime.services().node_index();
  const Node& source = graph_.node(index);
  NodeMirror& kernel = node(index);
  tensors_.KeepRoom();
  for (int input = 0; input < runtime.input_count(); ++input) {
    if (!runtime.has_input(input)) continue;
    if (runtime.is_constant(input)) LISSOM_TRY(runtime.RequireValue(input));
    tensors_.Publish(source.inputs[input]);
  }
  for (const int32_t output : source.outputs) {
    const TfLiteTensor& tensor = tensors_.Publish(output);
    if (IsBorrowed(tensor) || tensor.type == kTfLiteString) tensors_.Detach(output);
  }

  LISSOM_TRY(Call(
      "prepare", [&](TfLiteContext* context) { return kernel.op.Prepare(context, &kernel.node); }));

  for (int output = 0; output < runtime.output_count(); ++output) {
    TfLiteTensor& tensor = tensors_[source.outputs[output]];
    const DataType type = runtime.output(output).type;
    LISSOM_ENSURE(tensor.type == ToTfLiteType(type), "output {} is declared {} but would be {}",
                  output, type, TfLiteTypeGetName(tensor.type));
    if (OwnsData(tensor)) {
      runtime.DeferOutput(output);
      if (TfLiteTensorRealloc(tensor.bytes, &tensor) != kTfLiteOk) return OutOfMemory(tensor.bytes);
    } else {
      LISSOM_TRY(runtime.SetOutput(output, type, Shape(ValuesOf(tensor.dims))));
    }
  }
  return AllocateTemporaries(kernel.node);
}

Status GraphContext::AllocateTemporaries(const TfLiteNode& node) {
  for (const int32_t index : ValuesOf(node.temporaries)) {
    if (index == kNoTensor) continue;
    LISSOM_ENSURE(index >= graph_.tensor_count() && InRange(index, tensors_.size()),
                  "temporary tensor {} did not come from AddTensors", index);
    LISSOM_TRY(tensors_.AllocateAdded(index));
  }
  return OkStatus();
}

Status GraphContext::RunKernel(RunContext& runtime) {
  const int index = runtime.services().node_index();
  const Node& source = graph_.node(index);
  NodeMirror& kernel = node(index);
  for (const Indices tensors : {source.inputs, source.outputs}) {
    for (const int32_t tensor : tensors) {
      if (tensor != kNoTensor) tensors_.Publish(tensor);
    }
  }

  is_in_kernel_invoke_ = true;
  const Status status = Call(
      "invoke", [&](TfLiteContext* context) { return kernel.op.Invoke(context, &kernel.node); });
  is_in_kernel_invoke_ = false;
  LISSOM_TRY(status);

  for (int output = 0; output < runtime.output_count(); ++output) {
    const TfLiteTensor& tensor = tensors_[source.outputs[output]];
    if (tensor.data_is_stale) LISSOM_TRY(ShareWithReaders(source.outputs[output]));
    if (OwnsData(tensor)) LISSOM_TRY(TakeOutput(runtime, output, tensor));
  }
  return OkStatus();
}

Status GraphContext::TakeOutput(RunContext& runtime, int output, const TfLiteTensor& tensor) {
  const size_t bytes = tensor.data.data != nullptr ? tensor.bytes : 0;
  LISSOM_TRY(runtime.services().AllocateOutput(output, Shape(ValuesOf(tensor.dims)), bytes));
  Tensor& target = runtime.output(output);
  LISSOM_ENSURE(bytes == target.bytes, "output {} has {} bytes, but its shape {} needs {}", output,
                bytes, target.shape, target.bytes);
  CopyBytes(target.data, tensor.data.data, bytes);
  return target.type == DataType::kString ? CheckStrings(target) : OkStatus();
}

}  // namespace lissom::capi
