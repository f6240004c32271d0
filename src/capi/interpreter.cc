#include "capi/interpreter.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

using namespace lissom;
using namespace lissom::capi;

Status TfLiteInterpreter::Load(const TfLiteModel& model, const TfLiteInterpreterOptions& options) {
  reporter_ = options.reporter;
  can_cancel_ = options.can_cancel;
  HostOptions host;
  host.threads = std::clamp(options.threads, 1, HostOptions::kMaxThreads);
  const char* backend = std::getenv("LISSOM_CPU_BACKEND");
  host.use_cpu_backend = backend == nullptr || std::string_view(backend) != "0";
  LISSOM_ASSIGN(runtime_, HostInterpreter::CreateUnprepared(model.file, std::move(host)));
  tensors_.resize(runtime_->subgraph_count());
  OpenEntry(0);
  return OkStatus();
}

void TfLiteInterpreter::OpenEntry(int index) {
  if (tensors_[index] != nullptr) return;
  tensors_[index] = std::make_unique<TensorMirror>(graph(index));
  tensors(index).Load();
  for (const int32_t input : graph(index).inputs()) {
    if (graph(index).tensor(input).type == DataType::kString) tensors(index).Detach(input);
  }
}

TfLiteStatus TfLiteInterpreter::Resize(int index, int input, const int* sizes, int rank) {
  return reporter_.Run([&] {
    LISSOM_ENSURE(rank == 0 || (rank > 0 && sizes != nullptr), "the new shape is missing");
    const Shape shape(std::span(sizes, static_cast<size_t>(rank)));
    LISSOM_TRY(graph(index).ResizeInput(input, shape));
    SetDims(tensors(index).Publish(graph(index).inputs()[input]), shape);
    return OkStatus();
  });
}

// Whoever writes strings into an input also sets its shape.
Status TfLiteInterpreter::AdoptInputShapes(int index) {
  const Indices inputs = graph(index).inputs();
  for (int input = 0; input < std::ssize(inputs); ++input) {
    const TfLiteTensor& tensor = tensors(index)[inputs[input]];
    if (OwnsData(tensor)) LISSOM_TRY(graph(index).ResizeInput(input, Shape(ValuesOf(tensor.dims))));
  }
  return OkStatus();
}

TfLiteStatus TfLiteInterpreter::Allocate(int index) {
  return reporter_.Run([&] {
    LISSOM_TRY(AdoptInputShapes(index));
    const Status status = graph(index).Prepare();
    tensors(index).PublishAll();
    return status;
  });
}

Status TfLiteInterpreter::PrepareKeepingInputs(int index) {
  Subgraph& entry = graph(index);
  std::vector<std::vector<char>> saved;
  for (int input = 0; input < entry.input_count(); ++input) {
    const Tensor& tensor = entry.input(input);
    const char* data = tensor.as<char>();
    saved.emplace_back(data, data + (data != nullptr ? tensor.bytes : 0));
  }
  const Status status = entry.Prepare();
  tensors(index).PublishAll();
  LISSOM_TRY(status);
  for (int input = 0; input < entry.input_count(); ++input) {
    CopyBytes(entry.input(input).data, saved[input].data(), saved[input].size());
  }
  return OkStatus();
}

Status TfLiteInterpreter::ReadInputs(int index) {
  Subgraph& entry = graph(index);
  const Indices inputs = entry.inputs();
  for (int input = 0; input < std::ssize(inputs); ++input) {
    const TfLiteTensor& tensor = tensors(index)[inputs[input]];
    if (!OwnsData(tensor)) continue;
    LISSOM_TRY(entry.ResizeInput(input, Shape(ValuesOf(tensor.dims))));
    if (!entry.is_prepared()) LISSOM_TRY(PrepareKeepingInputs(index));
    Tensor value = entry.input(input);
    value.data = tensor.data.data;
    value.bytes = value.data != nullptr ? tensor.bytes : 0;
    LISSOM_TRY(entry.WriteInput(input, value));
  }
  return OkStatus();
}

TfLiteStatus TfLiteInterpreter::Invoke(int index) {
  return reporter_.Run([&] {
    Subgraph& entry = graph(index);
    if (!entry.is_prepared()) return FailedPrecondition("allocate tensors before invoking");
    LISSOM_TRY(ReadInputs(index));
    const Status status = entry.Invoke();
    for (const int32_t output : entry.outputs()) {
      if (entry.role(output) == TensorRole::kDynamic) tensors(index).Publish(output);
    }
    return status;
  });
}

TfLiteStatus TfLiteInterpreter::Cancel() const {
  if (!can_cancel_) return Reporter().Report(FailedPrecondition("cancellation is not enabled"));
  runtime_->Cancel();
  return kTfLiteOk;
}
