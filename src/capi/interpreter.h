// What the C API's handles stand for.
#pragma once

#include <memory>
#include <vector>

#include "capi/errors.h"
#include "capi/tensor_mirror.h"
#include "lissom/host/host_interpreter.h"

struct TfLiteModel {
  lissom::ModelFile file;
};

struct TfLiteInterpreterOptions {
  int threads = -1;
  bool can_cancel = false;
  lissom::capi::Reporter reporter;
};

struct TfLiteInterpreter {
 public:
  using Status = lissom::Status;

  // Call once, and use nothing else unless it succeeds.
  Status Load(const TfLiteModel& model, const TfLiteInterpreterOptions& options);

  const lissom::capi::Reporter& reporter() const { return reporter_; }
  const lissom::Model& model() const { return runtime_->model(); }
  lissom::Subgraph& graph(int index) const { return runtime_->subgraph(index); }
  // Valid for the main graph and for those passed to OpenEntry.
  lissom::capi::TensorMirror& tensors(int graph) const { return *tensors_[graph]; }

  // Readies a graph to be driven by the caller, which the functions below require.
  void OpenEntry(int graph);
  TfLiteStatus Resize(int graph, int input, const int* sizes, int rank);
  TfLiteStatus Allocate(int graph);
  TfLiteStatus Invoke(int graph);
  TfLiteStatus Cancel() const;

 private:
  Status AdoptInputShapes(int graph);
  Status PrepareKeepingInputs(int graph);
  Status ReadInputs(int graph);

  lissom::capi::Reporter reporter_;
  bool can_cancel_ = false;
  std::unique_ptr<lissom::HostInterpreter> runtime_;
  std::vector<std::unique_ptr<lissom::capi::TensorMirror>> tensors_;
};
