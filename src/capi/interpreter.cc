#include "capi/interpreter.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "capi/delegate.h"

using namespace lissom;
using namespace lissom::capi;

namespace {

// A model with more kinds of unknown custom op than this is refused at once.
constexpr int kMaxUnresolvedOps = 256;

template <typename Function>
Status ForEachNode(const Model& model, Function function) {
  for (int graph = 0; graph < model.subgraph_count(); ++graph) {
    const SubgraphDef def = model.subgraph(graph);
    for (int node = 0; node < def.operator_count(); ++node) {
      LISSOM_TRY(function(graph, node, def.op(node).id()));
    }
  }
  return OkStatus();
}

void Register(DynamicResolver& resolver, Op op, const OpId& id) {
  op.code = id.code;
  op.custom_name = CString(id.custom_name);
  op.min_version = op.max_version = id.version;
  resolver.Add(op);
}

Status PrepareUnresolved(PrepareContext&, void*) { return NotFound("the op is not registered"); }

// A delegate may yet claim a custom op, so an unknown one is not an error until allocation.
Status RegisterPlaceholders(const Model& model, DynamicResolver& resolver) {
  int count = 0;
  return ForEachNode(model, [&](int, int, const OpId& id) {
    if (resolver.Find(id) != nullptr) return OkStatus();
    LISSOM_ENSURE(id.code == BuiltinOp::kCustom && ++count <= kMaxUnresolvedOps, "");
    Register(resolver, {.flags = kReadsSparse, .prepare = PrepareUnresolved}, id);
    return OkStatus();
  });
}

bool UsesCpuBackend() {
  const char* setting = std::getenv("LISSOM_CPU_BACKEND");
  return setting == nullptr || std::string_view(setting) != "0";
}

}  // namespace

// A kernel's `free` may still use the interpreter.
TfLiteInterpreter::~TfLiteInterpreter() {
  for (std::unique_ptr<GraphContext>& graph : contexts_) graph.reset();
}

Status TfLiteInterpreter::Load(const TfLiteModel& model, const TfLiteInterpreterOptions& options,
                               DynamicResolver resolver) {
  reporter_ = options.reporter;
  precision_ = options.precision;
  can_cancel_ = options.can_cancel;
  falls_back_ = options.falls_back;
  delegate_op_ = GraphContext::KernelOp(*this);
  delegate_op_.code = BuiltinOp::kDelegate;
  delegate_op_.flags |= kStateful;

  struct Kernel {
    int graph;
    int node;
    TfLiteOperator op;
  };
  std::vector<Kernel> kernels;
  const Model& file = model.file.model();
  LISSOM_TRY(ForEachNode(file, [&](int graph, int node, const OpId& id) {
    std::optional<TfLiteOperator> op = options.FindOp(id);
    if (!op) return OkStatus();
    kernels.push_back({graph, node, *std::move(op)});
    const Op* known = resolver.Find(id);
    if (known == nullptr || known->user_data != this) {
      Register(resolver, GraphContext::KernelOp(*this), id);
    }
    return OkStatus();
  }));
  missing_ops_ = CheckOpsAvailable(file, resolver);
  if (!missing_ops_.ok() && !RegisterPlaceholders(file, resolver).ok()) return missing_ops_;

  auto runtime = HostInterpreter::CreateUnprepared(
      model.file, {.precision = options.precision,
                   .use_cpu_backend = options.use_cpu_backend && UsesCpuBackend(),
                   .resolver = std::move(resolver)});
  if (!runtime.ok()) return missing_ops_.ok() ? runtime.status() : missing_ops_;
  runtime_ = *std::move(runtime);
  LISSOM_TRY(SetThreads(options.threads));
  contexts_.resize(runtime_->subgraph_count());
  OpenEntry(0);
  for (const auto& [graph, node, op] : kernels) {
    LISSOM_TRY(context(graph).InitKernel(node, op).WithContext(
        "node {} ({})", node, file.subgraph(graph).op(node).id().name()));
  }
  return OkStatus();
}

Status TfLiteInterpreter::SetThreads(int threads) {
  threads_ = std::clamp(threads, 1, HostOptions::kMaxThreads);
  return runtime_->SetThreads(threads_);
}

bool TfLiteInterpreter::HasUnresolvedOps() const {
  if (missing_ops_.ok()) return false;
  for (int index = 0; index < runtime_->subgraph_count(); ++index) {
    if (contexts_[index] != nullptr && contexts_[index]->skips_delegates) continue;
    const Subgraph& graph = runtime_->subgraph(index);
    for (const int32_t node : graph.execution_order()) {
      if (graph.node(node).op->prepare == PrepareUnresolved) return true;
    }
  }
  return false;
}

GraphContext& TfLiteInterpreter::context(int graph) {
  if (contexts_[graph] == nullptr) {
    contexts_[graph] = std::make_unique<GraphContext>(*this, runtime_->subgraph(graph));
  }
  return *contexts_[graph];
}

GraphContext& TfLiteInterpreter::OpenEntry(int graph) {
  GraphContext& entry = context(graph);
  entry.is_entry = true;
  entry.tensors().PublishAll();
  for (const int32_t input : entry.inputs()) {
    if (entry.tensors()[input].type == kTfLiteString) entry.tensors().Detach(input);
  }
  return entry;
}

TfLiteStatus TfLiteInterpreter::Resize(GraphContext& entry, int input, const int* sizes, int rank) {
  return reporter_.Run([&] {
    LISSOM_ENSURE(rank == 0 || (rank > 0 && sizes != nullptr), "the new shape is missing");
    LISSOM_ENSURE(rank <= kMaxRank, "rank {} is past the limit of {}", rank, kMaxRank);
    return ResizeInput(entry, input, Shape(std::span(sizes, static_cast<size_t>(rank))));
  });
}

Status TfLiteInterpreter::ResizeInput(GraphContext& entry, int input, const Shape& shape) {
  Subgraph& graph = entry.graph();
  const bool changes = InRange(input, entry.inputs().size()) && graph.input(input).shape != shape;
  LISSOM_TRY(graph.ResizeInput(input, shape));
  SetDims(entry.tensors().Publish(entry.inputs()[input]), shape);
  const auto needs_shapes = [](const TfLiteDelegate* delegate) { return NeedsShapes(*delegate); };
  if (changes && std::ranges::any_of(delegates_, needs_shapes)) {
    entry.UndoDelegates();
    entry.delegates_are_undone = true;
  }
  return OkStatus();
}

// Whoever writes strings into an input also sets its shape.
Status TfLiteInterpreter::AdoptInputShapes(GraphContext& entry) {
  for (int input = 0; input < std::ssize(entry.inputs()); ++input) {
    const TfLiteTensor& tensor = entry.tensors()[entry.inputs()[input]];
    if (OwnsData(tensor)) LISSOM_TRY(ResizeInput(entry, input, Shape(ValuesOf(tensor.dims))));
  }
  return OkStatus();
}

TfLiteStatus TfLiteInterpreter::Allocate(GraphContext& entry) {
  const TfLiteStatus status = reporter_.Run([&] {
    LISSOM_TRY(AdoptInputShapes(entry));
    LISSOM_TRY(FollowGpuDelegate());
    if (entry.graph().is_prepared()) return OkStatus();
    entry.graph().ResetVariables();
    return Prepare(entry);
  });
  return status != kTfLiteOk && HasUnresolvedOps() ? kTfLiteUnresolvedOps : status;
}

Status TfLiteInterpreter::Prepare(GraphContext& entry) {
  if (entry.delegates_are_undone) LISSOM_TRY(RedoDelegates(entry));
  if (HasUnresolvedOps()) return missing_ops_;
  Status status = entry.graph().Prepare();
  if (status.ok()) status = CheckGpuPlan(entry.graph());
  entry.tensors().PublishAll();
  return status;
}

Status TfLiteInterpreter::Rebuild(const std::function<Status()>& change) {
  struct Saved {
    GraphContext* entry;
    std::vector<std::string> inputs;
  };
  std::vector<Saved> saved;
  for (const std::unique_ptr<GraphContext>& entry : contexts_) {
    if (entry == nullptr || !entry->is_entry || !entry->graph().is_prepared()) continue;
    saved.push_back({entry.get()});
    for (const int32_t input : entry->inputs()) {
      const Tensor& tensor = entry->graph().tensor(input);
      saved.back().inputs.emplace_back(
          std::string_view(tensor.as<char>(), tensor.data != nullptr ? tensor.bytes : 0));
    }
  }
  const auto restore = [&]() -> Status {
    for (const auto& [entry, inputs] : saved) {
      LISSOM_TRY(Prepare(*entry));
      for (int input = 0; input < std::ssize(inputs); ++input) {
        Tensor& tensor = entry->graph().input(input);
        if (!tensor.device && tensor.bytes == inputs[input].size())
          CopyBytes(tensor.data, inputs[input].data(), tensor.bytes);
      }
    }
    return OkStatus();
  };
  const Status status = change();
  const Status restored = restore();
  return status.ok() ? restored : status;
}

Status TfLiteInterpreter::ReadInputs(GraphContext& entry) {
  Subgraph& graph = entry.graph();
  for (int input = 0; input < std::ssize(entry.inputs()); ++input) {
    const int index = entry.inputs()[input];
    if (entry.tensors()[index].data_is_stale) LISSOM_TRY(entry.ShareWithReaders(index));
    if (!OwnsData(entry.tensors()[index])) continue;
    if (Shape(ValuesOf(entry.tensors()[index].dims)) != graph.tensor(index).shape) {
      LISSOM_TRY(Rebuild([&] { return AdoptInputShapes(entry); }));
    }
    const TfLiteTensor& tensor = entry.tensors()[index];
    Tensor value = graph.tensor(index);
    value.data = tensor.data.data;
    value.bytes = value.data != nullptr ? tensor.bytes : 0;
    LISSOM_TRY(graph.WriteInput(input, value));
  }
  return OkStatus();
}

Status TfLiteInterpreter::Run(GraphContext& entry) {
  LISSOM_TRY(FollowGpuDelegate());
  LISSOM_TRY(ReadInputs(entry));
  const Status status = entry.graph().Invoke();
  for (const int32_t output : entry.outputs()) {
    if (entry.graph().role(output) == TensorRole::kDynamic) entry.tensors().Publish(output);
  }
  return status;
}

TfLiteStatus TfLiteInterpreter::Invoke(GraphContext& entry) {
  if (!entry.graph().is_prepared()) {
    return reporter_.Report(FailedPrecondition("allocate tensors before invoking"));
  }
  const TfLiteStatus status = reporter_.Run([&] { return Run(entry); });
  if (status != kTfLiteError || !falls_back_ || delegates_.empty()) return status;
  const TfLiteStatus retried = reporter_.Run([&] { return RunWithoutDelegates(entry); });
  return retried == kTfLiteOk ? kTfLiteDelegateError : retried;
}

TfLiteStatus TfLiteInterpreter::Cancel() const {
  // The caller's reporter belongs to the thread that is invoking.
  if (!can_cancel_) return Reporter().Report(FailedPrecondition("cancellation is not enabled"));
  runtime_->Cancel();
  return kTfLiteOk;
}
