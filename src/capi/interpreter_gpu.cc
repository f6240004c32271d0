// What a GPU delegate does to an interpreter.

#include <algorithm>
#include <utility>

#include "capi/gpu_delegate.h"
#include "capi/interpreter.h"
#include "tensorflow/lite/delegates/gpu/delegate.h"

using namespace lissom;
using namespace lissom::capi;

Status TfLiteInterpreter::UseGpu(std::shared_ptr<GpuDelegate> delegate) {
  LISSOM_TRY(delegate->session().Open());
  gpu_delegate_ = std::move(delegate);
  const Status status = kHasGpu ? ApplyGpuDelegate() : OkStatus();
  if (!status.ok()) gpu_delegate_.reset();
  ReportGpuFallback();
  return status;
}

Status TfLiteInterpreter::ApplyGpuDelegate() {
  return Rebuild([&] {
    const GpuOptions& options = gpu_delegate_->session().options();
    if (runtime_->gpu() == nullptr || runtime_->gpu()->context() != options.context) {
      LISSOM_TRY(runtime_->SetGpu(options, std::max(precision_, gpu_delegate_->precision())));
    }
    LISSOM_TRY(gpu_delegate_->ApplyBindings(main().graph()));
    gpu_delegate_version_ = gpu_delegate_->version();
    return OkStatus();
  });
}

Status TfLiteInterpreter::FollowGpuDelegate() {
  const bool has_changed = gpu_delegate_ && gpu_delegate_->version() != gpu_delegate_version_;
  return kHasGpu && has_changed ? ApplyGpuDelegate() : OkStatus();
}

Status TfLiteInterpreter::CheckGpuPlan(Subgraph& graph) {
  if (!kHasGpu || gpu_delegate_ == nullptr) return OkStatus();
  ReportGpuFallback();
  for (int tensor = 0; tensor < graph.tensor_count(); ++tensor) {
    if (!graph.tensor(tensor).device) continue;
    if (runtime_->gpu() != nullptr && runtime_->gpu()->CanBind(graph, tensor)) continue;
    graph.Invalidate();
    return Unsupported("tensor {} is bound to a GL buffer, but an op on the CPU uses it", tensor);
  }
  return OkStatus();
}

const char* TfLiteInterpreter::gpu_fallback() const {
  if (gpu_delegate_ == nullptr) return nullptr;
  const Status& opening = gpu_delegate_->session().status();
  const Status& cause = opening.ok() ? runtime_->gpu_status() : opening;
  return cause.ok() ? nullptr : cause.c_str();
}

void TfLiteInterpreter::ReportGpuFallback() {
  const char* cause = gpu_fallback();
  if (cause != nullptr && !std::exchange(has_reported_gpu_fallback_, true)) {
    reporter_.Report(Unsupported("the model runs on the CPU: {}", cause));
  }
}

const char* LissomInterpreterGetGpuFallback(const TfLiteInterpreter* interpreter) {
  return interpreter != nullptr ? interpreter->gpu_fallback() : nullptr;
}

int32_t LissomInterpreterGetGpuNodeCount(const TfLiteInterpreter* interpreter) {
  const GpuBackend* gpu = interpreter != nullptr ? interpreter->runtime().gpu() : nullptr;
  return gpu != nullptr ? gpu->plan(interpreter->main().graph()).nodes : 0;
}
