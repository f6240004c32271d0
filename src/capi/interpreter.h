// What the C API's model and interpreter handles stand for.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "capi/graph_context.h"
#include "capi/options.h"
#include "lissom/host/host_interpreter.h"

namespace lissom::capi {
class GpuDelegate;
}

struct TfLiteModel {
  lissom::ModelFile file;
};

// Functions that return a TfLiteStatus have reported their errors, and throw nothing.
struct TfLiteInterpreter {
 public:
  using GraphContext = lissom::capi::GraphContext;
  using Status = lissom::Status;

  TfLiteInterpreter() = default;
  TfLiteInterpreter(const TfLiteInterpreter&) = delete;
  ~TfLiteInterpreter();

  // Call once, and use nothing else unless it succeeds. `resolver` has the ops to start from.
  Status Load(const TfLiteModel& model, const TfLiteInterpreterOptions& options,
              lissom::DynamicResolver resolver);

  const lissom::capi::Reporter& reporter() const { return reporter_; }
  const lissom::Model& model() const { return runtime_->model(); }
  lissom::HostInterpreter& runtime() const { return *runtime_; }
  int threads() const { return threads_; }
  // Made when first asked for.
  GraphContext& context(int graph);
  GraphContext& main() const { return *contexts_.front(); }

  // Readies a graph to be driven by the caller, which the next three functions require.
  GraphContext& OpenEntry(int graph);
  TfLiteStatus Resize(GraphContext& entry, int input, const int* sizes, int rank);
  TfLiteStatus Allocate(GraphContext& entry);
  TfLiteStatus Invoke(GraphContext& entry);
  TfLiteStatus Cancel() const;

  // Whether a custom op that nobody registered has yet to be claimed by a delegate.
  bool HasUnresolvedOps() const;

  // interpreter_delegates.cc

  TfLiteStatus AddDelegate(TfLiteDelegate& delegate);
  bool is_applying_delegate() const { return is_applying_delegate_; }
  const lissom::Op& delegate_op() const { return delegate_op_; }
  // Deletes `op` with the interpreter. It may be null, or adopted already.
  void Adopt(TfLiteOperator* op);

  // interpreter_gpu.cc

  // Why a GPU delegate left the model to the CPU, or null.
  const char* gpu_fallback() const;

  bool allows_buffer_handle_output = false;
  TfLiteExternalContext* external_contexts[kTfLiteMaxExternalContexts] = {};

 private:
  Status SetThreads(int threads);
  Status ResizeInput(GraphContext& entry, int input, const lissom::Shape& shape);
  Status AdoptInputShapes(GraphContext& entry);
  Status Prepare(GraphContext& entry);
  // Makes a change, and then prepares again the entries that were prepared. Inputs keep their
  // values.
  Status Rebuild(const std::function<Status()>& change);
  Status ReadInputs(GraphContext& entry);
  Status Run(GraphContext& entry);

  Status Apply(TfLiteDelegate& delegate, GraphContext& graph);
  Status RedoDelegates(GraphContext& entry);
  void InvalidateGraphs();
  void RemoveDelegates();
  Status RunWithoutDelegates(GraphContext& entry);

  Status UseGpu(std::shared_ptr<lissom::capi::GpuDelegate> delegate);
  Status ApplyGpuDelegate();
  // Takes up the buffers that were bound since.
  Status FollowGpuDelegate();
  // For a graph that has just been prepared.
  Status CheckGpuPlan(lissom::Subgraph& graph);
  void ReportGpuFallback();

  lissom::capi::Reporter reporter_;
  lissom::Precision precision_ = lissom::Precision::kFull;
  int threads_ = 1;
  bool can_cancel_ = false;
  bool falls_back_ = false;
  bool is_applying_delegate_ = false;
  Status missing_ops_;  // Lists the custom ops that nobody registered.
  lissom::Op delegate_op_;
  std::vector<TfLiteDelegate*> delegates_;
  std::shared_ptr<lissom::capi::GpuDelegate> gpu_delegate_;
  uint64_t gpu_delegate_version_ = 0;
  bool has_reported_gpu_fallback_ = false;
  std::vector<std::unique_ptr<TfLiteOperator>> adopted_ops_;
  std::unique_ptr<lissom::HostInterpreter> runtime_;
  std::vector<std::unique_ptr<GraphContext>> contexts_;
};
