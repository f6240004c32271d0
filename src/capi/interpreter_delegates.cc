// Applying delegates to all of an interpreter's graphs, and taking them off again.

#include <algorithm>

#include "capi/delegate.h"
#include "capi/gpu_delegate.h"
#include "capi/interpreter.h"

using namespace lissom;
using namespace lissom::capi;

TfLiteStatus TfLiteInterpreter::AddDelegate(TfLiteDelegate& delegate) {
  if (const std::optional<int> threads = CpuDelegateThreads(delegate)) {
    if (*threads < 1 || *threads == threads_) return kTfLiteOk;
    // The backend divides its work among threads while preparing.
    return reporter_.Run([&] {
      return Rebuild([&] {
        InvalidateGraphs();
        return SetThreads(*threads);
      });
    });
  }
  if (const std::shared_ptr<GpuDelegate> gpu = GpuDelegate::From(&delegate)) {
    return reporter_.Run([&] { return UseGpu(gpu); });
  }
  const int graph_count = runtime_->subgraph_count();
  TfLiteStatus failure = kTfLiteApplicationError;
  const auto check = [&]() -> Status {
    for (int graph = 0; graph < graph_count; ++graph) {
      if (!context(graph).skips_delegates) LISSOM_TRY(context(graph).InferShapesFor(delegate));
    }
    return OkStatus();
  };
  const auto apply = [&]() -> Status {
    const bool was_prepared = main().graph().is_prepared();
    delegates_.push_back(&delegate);
    for (int graph = 0; graph < graph_count; ++graph) {
      if (!context(graph).delegates_are_undone) LISSOM_TRY(Apply(delegate, context(graph)));
    }
    // Callers of a changed graph hold shapes from before.
    InvalidateGraphs();
    // A kernel that cannot prepare is a failure of the delegate, if it shows this early.
    return was_prepared ? Prepare(main()) : OkStatus();
  };
  const TfLiteStatus status = reporter_.Run([&] {
    return Rebuild([&] {
      LISSOM_TRY(check());
      failure = kTfLiteDelegateError;
      const Status applied = Catching(apply);
      if (!applied.ok()) RemoveDelegates();
      return applied;
    });
  });
  return status == kTfLiteOk ? kTfLiteOk : failure;
}

Status TfLiteInterpreter::Apply(TfLiteDelegate& delegate, GraphContext& graph) {
  if (graph.skips_delegates) return OkStatus();
  is_applying_delegate_ = true;
  const Status status = Catching([&] { return graph.Apply(delegate); });
  is_applying_delegate_ = false;
  return status;
}

Status TfLiteInterpreter::RedoDelegates(GraphContext& entry) {
  for (TfLiteDelegate* delegate : delegates_) {
    Status status = entry.InferShapesFor(*delegate);
    if (status.ok()) status = Apply(*delegate, entry);
    if (status.ok()) continue;
    entry.UndoDelegates();
    entry.graph().Invalidate();
    return status;
  }
  entry.delegates_are_undone = false;
  return OkStatus();
}

void TfLiteInterpreter::InvalidateGraphs() {
  for (int graph = 0; graph < runtime_->subgraph_count(); ++graph)
    runtime_->subgraph(graph).Invalidate();
}

void TfLiteInterpreter::RemoveDelegates() {
  delegates_.clear();
  InvalidateGraphs();
  for (const std::unique_ptr<GraphContext>& graph : contexts_) {
    if (graph == nullptr) continue;
    graph->UndoDelegates();
    graph->delegates_are_undone = graph->skips_delegates = false;
    for (TfLiteTensor& tensor : graph->tensors()) graph->FreeBufferHandle(tensor);
  }
}

Status TfLiteInterpreter::RunWithoutDelegates(GraphContext& entry) {
  for (const int32_t input : entry.inputs()) LISSOM_TRY(entry.MakeReadable(entry.tensors()[input]));
  LISSOM_TRY(Rebuild([&] {
    RemoveDelegates();
    return OkStatus();
  }));
  return Run(entry);
}

void TfLiteInterpreter::Adopt(TfLiteOperator* op) {
  const auto is_op = [&](const std::unique_ptr<TfLiteOperator>& held) { return held.get() == op; };
  if (op != nullptr && std::ranges::none_of(adopted_ops_, is_op)) adopted_ops_.emplace_back(op);
}
