#include "backends/cpu/nodes/node_backend.h"

#include <memory>

#include "backends/cpu/builder.h"

namespace lissom::cpu {
namespace {

class Kernel final : public BackendKernel {
 public:
  Kernel(Subgraph& graph, ThreadPool& pool) : graph_(graph), pool_(pool) {}

  Status Compile(const Partition& partition) {
    Builder builder(graph_, {}, Precision::kFull);
    for (const int32_t node : partition.nodes) {
      Step step = {.node = node};
      LISSOM_ASSIGN(step.kernel, FindNodeFamily(graph_.node(node).op->code)->make(builder, node));
      builder.ReleaseConstants();
      // The runtime gives memory only to the tensors that leave the partition.
      const int32_t output = graph_.node(node).outputs[0];
      if (std::ranges::find(partition.outputs, output) == partition.outputs.end()) {
        step.own_output = shared_offset_;
        shared_offset_ += RoundUp(graph_.tensor(output).bytes, kCacheLine);
      }
      shared_bytes_ = std::max(shared_bytes_, step.kernel.scratch_bytes);
      steps_.push_back(std::move(step));
    }
    weights_ = builder.TakeProgram();
    return OkStatus();
  }

  size_t scratch_bytes() const override { return shared_offset_ + shared_bytes_; }
  void Destroy() override { delete this; }

  Status Run(void* scratch, StepObserver* observer) override {
    auto* bytes = static_cast<std::byte*>(scratch);
    for (const Step& step : steps_) {
      const Node& node = graph_.node(step.node);
      if (step.own_output) graph_.tensor(node.outputs[0]).data = bytes + *step.own_output;
      if (observer != nullptr) observer->BeginStep();
      step.kernel.run(bytes + shared_offset_);
      if (observer != nullptr) observer->EndStep(node.op->name(), step.node);
    }
    return OkStatus();
  }

 private:
  struct Step {
    int32_t node;
    NodeKernel kernel;
    std::optional<size_t> own_output;  // In the scratch memory.
  };

  Subgraph& graph_;
  ThreadPool& pool_;
  Program weights_;
  std::vector<Step> steps_;
  size_t shared_offset_ = 0;  // Where the memory that the kernels share starts.
  size_t shared_bytes_ = 0;
};

}  // namespace

bool NodeBackend::Supports(const Subgraph& graph, int node) {
  const NodeFamily* family = FindNodeFamily(graph.node(node).op->code);
  return family != nullptr && CanRunOnCpu(graph, node) &&
         !graph.is_constant(graph.node(node).inputs[0]) && family->supports(graph, node);
}

Result<BackendKernel*> NodeBackend::Compile(Subgraph& graph, const Partition& partition) {
  auto kernel = std::make_unique<Kernel>(graph, pool_);
  LISSOM_TRY(kernel->Compile(partition));
  return kernel.release();
}

}  // namespace lissom::cpu
