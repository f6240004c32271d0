// TfLiteInterpreter: creating it, and driving its main graph.

#include "capi/interpreter.h"

using namespace lissom;
using namespace lissom::capi;

namespace {

Indices InputsOf(const TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->graph(0).inputs() : Indices();
}

Indices OutputsOf(const TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->graph(0).outputs() : Indices();
}

// The runtime changes a graph's inputs and outputs only in calls that publish them.
TfLiteTensor* PortAt(const TfLiteInterpreter* interpreter, Indices ports, int32_t position) {
  return InRange(position, ports.size()) ? &interpreter->tensors(0)[ports[position]] : nullptr;
}

}  // namespace

TfLiteInterpreter* TfLiteInterpreterCreate(const TfLiteModel* model,
                                           const TfLiteInterpreterOptions* options) {
  const TfLiteInterpreterOptions defaults;
  if (options == nullptr) options = &defaults;
  std::unique_ptr<TfLiteInterpreter> interpreter;
  const TfLiteStatus status = options->reporter.Run([&] {
    LISSOM_ENSURE(model != nullptr, "the model is null");
    interpreter = std::make_unique<TfLiteInterpreter>();
    return interpreter->Load(*model, *options);
  });
  return status == kTfLiteOk ? interpreter.release() : nullptr;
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
  if (interpreter == nullptr || !InRange(index, interpreter->tensors(0).size())) return nullptr;
  return OrNull([&] { return &interpreter->tensors(0).Publish(index); });
}

TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter* interpreter, int32_t input,
                                                const int* sizes, int32_t rank) {
  return interpreter != nullptr ? interpreter->Resize(0, input, sizes, rank) : NullArgument();
}

TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->Allocate(0) : NullArgument();
}

TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->Invoke(0) : NullArgument();
}

TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->Cancel() : NullArgument();
}
