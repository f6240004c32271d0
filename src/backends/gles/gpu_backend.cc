#include "lissom/backends/gpu_backend.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/gles/plan.h"
#include "backends/gles/selection.h"

namespace lissom {
namespace gles {
namespace {

// What a backend shares with a kernel, and keeps for a while after that is gone.
struct Compiled {
  const Subgraph* graph;  // Null once the kernel is gone.
  std::vector<int32_t> nodes;
  size_t device_bytes = 0;
  std::vector<Program> programs;  // One for each dispatch.
  bool is_replaced = false;
};

class Kernel final : public BackendKernel {
 public:
  Kernel(std::shared_ptr<Context> context, Plan plan, std::shared_ptr<Compiled> compiled)
      : context_(std::move(context)),
        graph_(*compiled->graph),
        plan_(std::move(plan)),
        compiled_(std::move(compiled)),
        names_(kOwnBufferCount + plan_.bound.size()) {}

  ~Kernel() { compiled_->graph = nullptr; }

  Status Build() {
    LISSOM_ASSIGN(const Scope scope, Scope::Enter(*context_));
    // Every shader declares the parameters, so there must be a buffer to bind.
    plan_.parameters.resize(std::max<size_t>(plan_.parameters.size(), 4));
    plan_.buffer_bytes[kParameters] = plan_.parameters.size() * sizeof(uint32_t);
    constexpr Enum kUsages[kOwnBufferCount] = {kDynamicCopy, kStaticDraw, kStreamDraw, kStreamRead};
    for (int32_t index = 0; index < kOwnBufferCount; ++index) {
      if (plan_.buffer_bytes[index] == 0) continue;
      const void* const data = index == kParameters ? plan_.parameters.data() : nullptr;
      LISSOM_ASSIGN(buffers_[index],
                    Buffer::Create(scope, plan_.buffer_bytes[index], kUsages[index], data));
      names_[index] = buffers_[index].name();
    }
    plan_.parameters = std::vector<uint32_t>();
    for (Dispatch& dispatch : plan_.dispatches) {
      Result<Program> program = Program::Build(scope, std::exchange(dispatch.shader, {}));
      LISSOM_TRY(program.status().WithContext("node {} ({})", dispatch.node, dispatch.name));
      compiled_->programs.push_back(*std::move(program));
      dispatch.name.insert(0, "GPU ");
    }
    return OkStatus();
  }

  size_t scratch_bytes() const override {
    return plan_.results.size() > 1 ? plan_.buffer_bytes[kResults] : 0;
  }
  void Destroy() override { delete this; }

  Status Run(void* scratch, StepObserver* observer) override {
    const bool caller_has_context = Context::CurrentEglContext() != nullptr;
    LISSOM_ASSIGN(const Scope scope, Scope::Enter(*context_));
    LISSOM_TRY(FindBoundBuffers(scope));
    // An observer times each step, so each must end before the next starts.
    const auto step = [&](std::string_view name, int node, const auto& work) -> Status {
      if (observer == nullptr) return work();
      observer->BeginStep();
      Status status = work();
      if (status.ok()) status = scope.Finish();
      observer->EndStep(name, node);
      return status;
    };

    if (!plan_.uploads.empty()) {
      LISSOM_TRY(step("GPU upload", compiled_->nodes.front(), [&] { return Upload(scope); }));
    }
    std::array<Name, Scope::kBufferSlots> slots = {};
    for (size_t index = 0; index < plan_.dispatches.size(); ++index) {
      LISSOM_TRY(step(plan_.dispatches[index].name, plan_.dispatches[index].node, [&] {
        Issue(scope, index, slots);
        return OkStatus();
      }));
    }
    const bool writes_bound = std::ranges::any_of(plan_.bound, &Plan::Binding::is_written);
    if (writes_bound) scope.gl().MemoryBarrier(kAllBarrierBits);
    if (!plan_.results.empty()) {
      return step("GPU download", compiled_->nodes.back(),
                  [&] { return Download(scope, scratch); });
    }
    // Leaving the scope orders this work before that of the thread's own context, if it has one.
    return caller_has_context ? OkStatus() : scope.Finish();
  }

 private:
  Status FindBoundBuffers(const Scope& scope) {
    const std::span<Name> names = std::span(names_).subspan(kOwnBufferCount);
    for (size_t index = 0; index < names.size(); ++index) {
      const auto [bound, is_written] = plan_.bound[index];
      const Tensor& tensor = graph_.tensor(bound);
      LISSOM_ENSURE(tensor.device.kind == DeviceKind::kGlBuffer,
                    "tensor {} is bound to something other than a GL buffer", bound);
      names[index] = tensor.device.handle;
      const Result<size_t> bytes = scope.BufferBytes(names[index]);
      LISSOM_TRY(bytes.status().WithContext("tensor {}", bound));
      LISSOM_ENSURE(*bytes >= tensor.bytes, "tensor {} needs {} bytes, but GL buffer {} has {}",
                    bound, tensor.bytes, names[index], *bytes);
      for (size_t other = 0; other < index; ++other) {
        LISSOM_ENSURE(
            names[other] != names[index] || !(is_written || plan_.bound[other].is_written),
            "tensors {} and {} are both bound to GL buffer {}, and one is an output",
            plan_.bound[other].tensor, bound, names[index]);
      }
    }
    return OkStatus();
  }

  Status Upload(const Scope& scope) const {
    for (const auto& [index, offset] : plan_.uploads) {
      const Tensor& tensor = graph_.tensor(index);
      LISSOM_TRY(scope.Upload(names_[kUploads], offset, tensor.data, tensor.bytes));
    }
    return OkStatus();
  }

  // `slots` is what is bound so far.
  void Issue(const Scope& scope, size_t index, std::span<Name> slots) const {
    const Dispatch& dispatch = plan_.dispatches[index];
    const std::vector<Program>& programs = compiled_->programs;
    const bool is_first = index == 0;
    if (is_first || dispatch.level != plan_.dispatches[index - 1].level) scope.Barrier();
    if (is_first || programs[index].name() != programs[index - 1].name()) {
      programs[index].Use(scope);
    }
    for (uint32_t slot = 0; slot < slots.size(); ++slot) {
      if (dispatch.buffers[slot] == kNoBuffer) continue;
      const Name name = names_[dispatch.buffers[slot]];
      if (std::exchange(slots[slot], name) != name) scope.BindBuffer(slot, name);
    }
    scope.gl().Uniform4iv(0, 1, dispatch.offsets.data());
    scope.Dispatch(dispatch.groups[0], dispatch.groups[1], dispatch.groups[2]);
  }

  Status Download(const Scope& scope, void* scratch) const {
    if (plan_.results.size() == 1) {
      const Tensor& tensor = graph_.tensor(plan_.results[0].tensor);
      return scope.Download(names_[kResults], 0, tensor.data, tensor.bytes);
    }
    LISSOM_TRY(scope.Download(names_[kResults], 0, scratch, scratch_bytes()));
    for (const auto& [index, offset] : plan_.results) {
      const Tensor& tensor = graph_.tensor(index);
      std::memcpy(tensor.data, static_cast<const char*>(scratch) + offset, tensor.bytes);
    }
    return OkStatus();
  }

  std::shared_ptr<Context> context_;
  const Subgraph& graph_;
  Plan plan_;
  std::shared_ptr<Compiled> compiled_;
  std::array<Buffer, kOwnBufferCount> buffers_;
  std::vector<Name> names_;  // By BufferIndex.
};

class GlesBackend final : public GpuBackend {
 public:
  GlesBackend(std::shared_ptr<Context> context, GpuUse use, Precision precision)
      : context_(std::move(context)), use_(use), precision_(precision) {}

  ~GlesBackend() override {
    // One scope for all the programs.
    const Result<Scope> scope = Scope::Enter(*context_);
    compiled_.clear();
  }

  bool Supports(const Subgraph& graph, int node) override {
    return compile_status_.ok() && CanLower(graph, node, context_->driver().max_buffer_bytes) &&
           (use_ == GpuUse::kRequired || IsWorthwhile(graph, node));
  }

  Result<BackendKernel*> Compile(Subgraph& graph, const Partition& partition) override {
    Result<BackendKernel*> kernel = MakeKernel(graph, partition);
    if (!kernel.ok()) compile_status_ = kernel.status();
    return kernel;
  }

  const std::shared_ptr<Context>& context() const override { return context_; }
  const Status& compile_status() const override { return compile_status_; }

  GpuPlan plan(const Subgraph& graph) const override {
    GpuPlan plan;
    for (const auto& compiled : compiled_) {
      if (compiled->graph != &graph) continue;
      ++plan.partitions;
      plan.nodes += static_cast<int>(compiled->nodes.size());
      plan.dispatches += static_cast<int>(compiled->programs.size());
      plan.device_bytes += compiled->device_bytes;
    }
    return plan;
  }

  bool CanBind(const Subgraph& graph, int tensor) const override {
    const auto uses = [&](int32_t index) {
      const Node& node = graph.node(index);
      return node.timing != NodeTiming::kFolded &&
             std::ranges::count(node.inputs, tensor) + std::ranges::count(node.outputs, tensor) !=
                 0;
    };
    ptrdiff_t on_gpu = 0;
    for (const auto& compiled : compiled_) {
      if (compiled->graph == &graph) on_gpu += std::ranges::count_if(compiled->nodes, uses);
    }
    return on_gpu != 0 && on_gpu == std::ranges::count_if(graph.execution_order(), uses);
  }

 private:
  // A Prepare asks about each node once, so a repeated question means that the graph has changed.
  bool IsWorthwhile(const Subgraph& graph, int node) {
    if (surveyed_ != &graph || std::ssize(asked_) != graph.node_count() || asked_[node]) {
      surveyed_ = &graph;
      worthwhile_ = WorthwhileNodes(graph, context_->driver().max_buffer_bytes);
      asked_.assign(worthwhile_.size(), false);
    }
    asked_[node] = true;
    return worthwhile_[node];
  }

  Result<BackendKernel*> MakeKernel(Subgraph& graph, const Partition& partition) {
    LISSOM_ASSIGN(Plan plan,
                  Lower(graph, partition, precision_, context_->driver().max_buffer_bytes));
    auto compiled = std::make_shared<Compiled>(
        Compiled{.graph = &graph, .nodes = {partition.nodes.begin(), partition.nodes.end()}});
    for (const size_t bytes : plan.buffer_bytes) compiled->device_bytes += bytes;
    auto kernel = std::make_unique<Kernel>(context_, std::move(plan), compiled);
    LISSOM_TRY(kernel->Build());
    DropOldPrograms();
    compiled_.push_back(std::move(compiled));
    return kernel.release();
  }

  // Programs outlive their kernels by one Prepare, which mostly needs the same ones again.
  void DropOldPrograms() {
    const auto has_just_gone = [](const auto& compiled) {
      return compiled->graph == nullptr && !compiled->is_replaced;
    };
    if (std::ranges::none_of(compiled_, has_just_gone)) return;
    std::erase_if(compiled_, [](const auto& compiled) { return compiled->is_replaced; });
    for (const auto& compiled : compiled_) compiled->is_replaced = compiled->graph == nullptr;
  }

  std::shared_ptr<Context> context_;
  GpuUse use_;
  Precision precision_;
  Status compile_status_;
  std::vector<std::shared_ptr<Compiled>> compiled_;
  const Subgraph* surveyed_ = nullptr;
  std::vector<bool> worthwhile_;
  std::vector<bool> asked_;
};

}  // namespace
}  // namespace gles

Result<std::unique_ptr<GpuBackend>> GpuBackend::Create(const GpuOptions& options,
                                                       Precision precision) {
  LISSOM_ASSIGN(std::shared_ptr<gles::Context> context, OpenGpu(options));
  return std::make_unique<gles::GlesBackend>(std::move(context), options.use, precision);
}

}  // namespace lissom
