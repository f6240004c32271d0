#include "backends/cpu/nodes/node_backend.h"

#include <atomic>
#include <memory>

#include "backends/cpu/builder.h"
#include "backends/cpu/thread_pool.h"
#include "lissom/runtime/memory_planner.h"

namespace lissom::cpu {
namespace {

class Kernel final : public BackendKernel {
 public:
  Kernel(Subgraph& graph, ThreadPool& pool) : graph_(graph), pool_(pool) {}

  Status Compile(const Partition& partition, WeightCache& weights) {
    Builder builder(graph_, {}, Precision::kFull, weights);
    steps_.reserve(partition.nodes.size());
    for (const int32_t node : partition.nodes) {
      LISSOM_ASSIGN(NodeKernel kernel,
                    FindNodeFamily(graph_.node(node).op->code)->make(builder, node));
      builder.ReleaseConstants();
      steps_.push_back({std::move(kernel.run), node,
                        ShareCount(kernel.work, std::min(pool_.threads(), kernel.most_shares)),
                        RoundUp(kernel.scratch_bytes, kCacheLine)});
    }
    weights_ = builder.TakeProgram();
    return PlaceBuffers(partition.outputs);
  }

  size_t scratch_bytes() const override { return scratch_bytes_; }
  void Destroy() override { delete this; }

  Status Run(void* scratch, StepObserver* observer) override {
    auto* bytes = static_cast<std::byte*>(scratch);
    for (const auto& [tensor, offset] : own_tensors_) tensor->data = bytes + offset;
    for (const Step& step : steps_) {
      if (observer != nullptr) observer->BeginStep();
      if (!RunStep(step, bytes + step.offset)) LISSOM_TRY(graph_.RunPortable(step.node));
      if (observer != nullptr) observer->EndStep(graph_.node(step.node).op->name(), step.node);
    }
    return OkStatus();
  }

 private:
  struct Step {
    decltype(NodeKernel::run) run;
    int32_t node;
    int32_t shares;
    size_t share_bytes;
    size_t offset = 0;  // Of the shares' memory, in the scratch.
  };
  struct OwnTensor {
    Tensor* tensor;
    size_t offset;
  };

  bool RunStep(const Step& step, std::byte* scratch) const {
    if (step.shares == 1) return step.run(scratch, {});
    std::atomic<bool> done = true;
    pool_.Run(step.shares, [&](int share) {
      if (!step.run(scratch + share * step.share_bytes, {share, step.shares})) done = false;
    });
    return done;
  }

  // The runtime gives memory only to the tensors that leave the partition.
  Status PlaceBuffers(Indices exported) {
    const std::unordered_set<int32_t> placed(exported.begin(), exported.end());
    std::unordered_map<int32_t, std::vector<int>> uses_of;
    std::vector<BufferUse> uses(steps_.size());
    for (int32_t index = 0; index < std::ssize(steps_); ++index) {
      const Step& step = steps_[index];
      uses[index] = {step.shares * step.share_bytes, index, index};
      for (const int32_t tensor : graph_.node(step.node).inputs) {
        for (const int use : uses_of[tensor]) uses[use].last = index;
      }
      for (const int32_t tensor : graph_.node(step.node).outputs) {
        if (placed.contains(tensor)) continue;
        uses_of[tensor].push_back(static_cast<int>(uses.size()));
        uses.push_back({graph_.tensor(tensor).bytes, index, index});
        own_tensors_.push_back({&graph_.tensor(tensor)});
      }
    }
    LISSOM_ASSIGN(scratch_bytes_, PlanMemory(uses, kCacheLine, graph_.allocator()));
    const BufferUse* use = uses.data();
    for (Step& step : steps_) step.offset = use++->offset;
    for (OwnTensor& own : own_tensors_) own.offset = use++->offset;
    return OkStatus();
  }

  Subgraph& graph_;
  ThreadPool& pool_;
  Program weights_;
  std::vector<Step> steps_;
  std::vector<OwnTensor> own_tensors_;
  size_t scratch_bytes_ = 0;
};

}  // namespace

bool NodeBackend::Supports(const Subgraph& graph, int node) {
  const NodeFamily* family = FindNodeFamily(graph.node(node).op->code);
  if (family == nullptr || !CanRunOnCpu(graph, node)) return false;
  const auto is_empty = [&](int32_t tensor) {
    return tensor != kNoTensor && graph.tensor(tensor).bytes == 0;
  };
  return std::ranges::none_of(graph.node(node).inputs, is_empty) &&
         std::ranges::none_of(graph.node(node).outputs, is_empty) && family->supports(graph, node);
}

Result<BackendKernel*> NodeBackend::Compile(Subgraph& graph, const Partition& partition) {
  auto kernel = std::make_unique<Kernel>(graph, pool_);
  LISSOM_TRY(kernel->Compile(partition, weights_));
  return kernel.release();
}

}  // namespace lissom::cpu
