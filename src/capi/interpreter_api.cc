// TfLiteInterpreter: creating it, and driving its main graph.

#include "capi/interpreter.h"
#include "tensorflow/lite/core/c/c_api_experimental.h"

using namespace lissom;
using namespace lissom::capi;

namespace {

Indices InputsOf(const TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->main().inputs() : Indices();
}

Indices OutputsOf(const TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->main().outputs() : Indices();
}

Indices VariablesOf(const TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->main().variables() : Indices();
}

// These tensors change only in calls that publish them.
TfLiteTensor* PortAt(const TfLiteInterpreter* interpreter, Indices ports, int32_t position) {
  return InRange(position, ports.size()) ? &interpreter->main().tensors()[ports[position]]
                                         : nullptr;
}

TfLiteInterpreter* Create(const TfLiteModel* model, const TfLiteInterpreterOptions* options,
                          bool with_own_ops) {
  const TfLiteInterpreterOptions defaults;
  if (options == nullptr) options = &defaults;
  std::unique_ptr<TfLiteInterpreter> interpreter;
  const TfLiteStatus status = options->reporter.Run([&] {
    LISSOM_ENSURE(model != nullptr, "the model is null");
    interpreter = std::make_unique<TfLiteInterpreter>();
    return interpreter->Load(*model, *options,
                             with_own_ops ? DynamicResolver::WithAllOps() : DynamicResolver());
  });
  if (status != kTfLiteOk) return nullptr;
  for (TfLiteDelegate* delegate : options->delegates) {
    if (interpreter->AddDelegate(*delegate) != kTfLiteOk) return nullptr;
  }
  return interpreter.release();
}

// Runs `function(GraphContext&, TfLiteTensor&)` on a tensor of the main graph.
template <typename Function>
TfLiteStatus WithTensor(TfLiteInterpreter* interpreter, int index, Function function) {
  if (interpreter == nullptr) return NullArgument();
  return interpreter->reporter().Run([&] {
    GraphContext& main = interpreter->main();
    LISSOM_ENSURE(InRange(index, main.tensors().size()), "tensor {} does not exist", index);
    return function(main, main.tensors().Publish(index));
  });
}

}  // namespace

TfLiteInterpreter* TfLiteInterpreterCreate(const TfLiteModel* model,
                                           const TfLiteInterpreterOptions* options) {
  return Create(model, options, /*with_own_ops=*/true);
}

TfLiteInterpreter* TfLiteInterpreterCreateWithSelectedOps(const TfLiteModel* model,
                                                          const TfLiteInterpreterOptions* options) {
  return Create(model, options, /*with_own_ops=*/false);
}

void TfLiteInterpreterDelete(TfLiteInterpreter* interpreter) { delete interpreter; }

int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter* interpreter) {
  return static_cast<int32_t>(InputsOf(interpreter).size());
}

int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter* interpreter) {
  return static_cast<int32_t>(OutputsOf(interpreter).size());
}

const int* TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter* interpreter) {
  return InputsOf(interpreter).data();
}

const int* TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter* interpreter) {
  return OutputsOf(interpreter).data();
}

TfLiteTensor* TfLiteInterpreterGetInputTensor(const TfLiteInterpreter* interpreter, int32_t input) {
  return PortAt(interpreter, InputsOf(interpreter), input);
}

const TfLiteTensor* TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter* interpreter,
                                                     int32_t output) {
  return PortAt(interpreter, OutputsOf(interpreter), output);
}

TfLiteTensor* TfLiteInterpreterGetTensor(const TfLiteInterpreter* interpreter, int index) {
  if (interpreter == nullptr || !InRange(index, interpreter->main().tensors().size()))
    return nullptr;
  return OrNull([&] { return &interpreter->main().tensors().Publish(index); });
}

TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter* interpreter, int32_t input,
                                                const int* sizes, int32_t rank) {
  return interpreter != nullptr ? interpreter->Resize(interpreter->main(), input, sizes, rank)
                                : NullArgument();
}

TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->Allocate(interpreter->main()) : NullArgument();
}

TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->Invoke(interpreter->main()) : NullArgument();
}

TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->Cancel() : NullArgument();
}

int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter* interpreter, int32_t input) {
  return IndexAt(InputsOf(interpreter), input);
}

int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter* interpreter,
                                              int32_t output) {
  return IndexAt(OutputsOf(interpreter), output);
}

int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter* interpreter) {
  return static_cast<int32_t>(VariablesOf(interpreter).size());
}

TfLiteTensor* TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter* interpreter,
                                                 int32_t variable) {
  return PortAt(interpreter, VariablesOf(interpreter), variable);
}

TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr) return NullArgument();
  interpreter->runtime().ResetVariables();
  return kTfLiteOk;
}

TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(TfLiteInterpreter* interpreter,
                                                           int tensor_index,
                                                           const TfLiteCustomAllocation* allocation,
                                                           int64_t flags) {
  return WithTensor(interpreter, tensor_index, [&](GraphContext& main, TfLiteTensor& tensor) {
    constexpr uintptr_t kAlignment = 64;
    LISSOM_ENSURE(allocation != nullptr, "the allocation is null");
    LISSOM_ENSURE((flags & kTfLiteCustomAllocationFlagsSkipAlignCheck) != 0 ||
                      reinterpret_cast<uintptr_t>(allocation->data) % kAlignment == 0,
                  "the allocation is not aligned to {} bytes", kAlignment);
    LISSOM_TRY(main.graph().BindHostBuffer(tensor_index, allocation->data, allocation->bytes));
    tensor.allocation_type = kTfLiteCustom;
    main.tensors().Publish(tensor_index);
    return OkStatus();
  });
}

TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const TfLiteInterpreter* interpreter,
                                                      TfLiteDelegate* delegate) {
  if (interpreter == nullptr || delegate == nullptr) return NullArgument();
  return const_cast<TfLiteInterpreter*>(interpreter)->AddDelegate(*delegate);
}

TfLiteStatus TfLiteInterpreterSetBufferHandle(TfLiteInterpreter* interpreter, TfLiteTensor* tensor,
                                              TfLiteBufferHandle handle, TfLiteDelegate* delegate) {
  if (interpreter == nullptr || tensor == nullptr || delegate == nullptr) return NullArgument();
  if (tensor->delegate != nullptr && tensor->delegate != delegate) {
    return interpreter->reporter().Report(
        InvalidArgument("the tensor belongs to another delegate"));
  }
  const bool was_stale = tensor->data_is_stale;
  if (tensor->buffer_handle != handle) interpreter->main().FreeBufferHandle(*tensor);
  tensor->delegate = delegate;
  tensor->buffer_handle = handle;
  tensor->data_is_stale = was_stale && handle != kTfLiteNullBufferHandle;
  return kTfLiteOk;
}

TfLiteStatus TfLiteInterpreterGetBufferHandle(TfLiteInterpreter* interpreter, int tensor_index,
                                              TfLiteBufferHandle* handle,
                                              TfLiteDelegate** delegate) {
  if (handle == nullptr || delegate == nullptr) return NullArgument();
  return WithTensor(interpreter, tensor_index, [&](GraphContext&, TfLiteTensor& tensor) {
    *handle = tensor.buffer_handle;
    *delegate = tensor.delegate;
    return OkStatus();
  });
}

void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter* interpreter, bool allow) {
  if (interpreter != nullptr)
    const_cast<TfLiteInterpreter*>(interpreter)->allows_buffer_handle_output = allow;
}

TfLiteStatus TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter* interpreter,
                                                         int tensor_index) {
  return WithTensor(interpreter, tensor_index, [](GraphContext& main, TfLiteTensor& tensor) {
    return main.MakeReadable(tensor);
  });
}
