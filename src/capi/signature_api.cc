// TfLiteSignatureRunner. Inputs and outputs are listed in order of name, as in LiteRT.

#include <algorithm>

#include "capi/interpreter.h"
#include "tensorflow/lite/core/c/c_api_experimental.h"

using namespace lissom;
using namespace lissom::capi;

using Ports = std::vector<SignatureDef::Port>;

struct TfLiteSignatureRunner {
  TfLiteInterpreter* interpreter;
  GraphContext* entry;
  Ports inputs;
  Ports outputs;
};

namespace {

void Insert(Ports& ports, const SignatureDef::Port& port) {
  ports.insert(std::ranges::upper_bound(ports, port.name, {}, &SignatureDef::Port::name), port);
}

TfLiteSignatureRunner* CreateRunner(TfLiteInterpreter& interpreter, const SignatureDef& def) {
  TfLiteSignatureRunner runner{&interpreter, &interpreter.OpenEntry(def.subgraph())};
  for (int index = 0; index < def.input_count(); ++index) Insert(runner.inputs, def.input(index));
  for (int index = 0; index < def.output_count(); ++index)
    Insert(runner.outputs, def.output(index));
  return new TfLiteSignatureRunner(std::move(runner));
}

const char* NameAt(const Ports& ports, int32_t position) {
  return InRange(position, ports.size()) ? CString(ports[position].name) : nullptr;
}

// Reports a name that is not there.
const SignatureDef::Port* FindPort(const TfLiteSignatureRunner& runner, const Ports& ports,
                                   const char* name) {
  if (name == nullptr) name = "";
  const auto found = std::ranges::find(ports, name, &SignatureDef::Port::name);
  if (found != ports.end()) return &*found;
  runner.interpreter->reporter().Report(NotFound(
      "the signature has no {} '{}'", &ports == &runner.inputs ? "input" : "output", name));
  return nullptr;
}

TfLiteTensor* FindTensor(const TfLiteSignatureRunner& runner, const Ports& ports,
                         const char* name) {
  const SignatureDef::Port* port = FindPort(runner, ports, name);
  return port != nullptr ? &runner.entry->tensors()[port->tensor] : nullptr;
}

}  // namespace

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->model().signature_count() : 0;
}

const char* TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter* interpreter,
                                             int32_t signature) {
  if (!InRange(signature, TfLiteInterpreterGetSignatureCount(interpreter))) return nullptr;
  return CString(interpreter->model().signature(signature).key());
}

TfLiteSignatureRunner* TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter* interpreter,
                                                           const char* key) {
  if (interpreter == nullptr) return nullptr;
  for (int index = 0; index < interpreter->model().signature_count(); ++index) {
    const SignatureDef def = interpreter->model().signature(index);
    if (key != nullptr && def.key() != key) continue;
    return OrNull([&] { return CreateRunner(const_cast<TfLiteInterpreter&>(*interpreter), def); });
  }
  interpreter->reporter().Report(
      NotFound("the model has no signature '{}'", key != nullptr ? key : ""));
  return nullptr;
}

void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner* runner) { delete runner; }

size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner* runner) {
  return runner != nullptr ? runner->inputs.size() : 0;
}

size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner* runner) {
  return runner != nullptr ? runner->outputs.size() : 0;
}

const char* TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner* runner, int32_t input) {
  return runner != nullptr ? NameAt(runner->inputs, input) : nullptr;
}

const char* TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner* runner,
                                               int32_t output) {
  return runner != nullptr ? NameAt(runner->outputs, output) : nullptr;
}

TfLiteTensor* TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner* runner, const char* name) {
  return runner != nullptr ? FindTensor(*runner, runner->inputs, name) : nullptr;
}

const TfLiteTensor* TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner* runner,
                                                         const char* name) {
  return runner != nullptr ? FindTensor(*runner, runner->outputs, name) : nullptr;
}

TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner* runner, const char* name,
                                                    const int* sizes, int32_t rank) {
  if (runner == nullptr || rank < 0 || (sizes == nullptr && rank != 0)) return NullArgument();
  const SignatureDef::Port* port = FindPort(*runner, runner->inputs, name);
  if (port == nullptr) return kTfLiteError;
  const Subgraph& graph = runner->entry->graph();
  TF_LITE_ENSURE_STATUS(runner->interpreter->reporter().Report(
      CheckResizable(graph.def().tensor(port->tensor), {sizes, static_cast<size_t>(rank)})));
  const auto input = std::ranges::find(graph.inputs(), port->tensor) - graph.inputs().begin();
  return runner->interpreter->Resize(*runner->entry, static_cast<int>(input), sizes, rank);
}

TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner* runner) {
  return runner != nullptr ? runner->interpreter->Allocate(*runner->entry) : NullArgument();
}

TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner* runner) {
  return runner != nullptr ? runner->interpreter->Invoke(*runner->entry) : NullArgument();
}

TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner) {
  return runner != nullptr ? runner->interpreter->Cancel() : NullArgument();
}
