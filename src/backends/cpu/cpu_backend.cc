#include "lissom/backends/cpu_backend.h"

#include "backends/cpu/nodes/node_backend.h"
#include "backends/cpu/program.h"
#include "backends/cpu/schedule.h"
#include "backends/cpu/thread_pool.h"

namespace lissom {
namespace cpu {
namespace {

class Kernel final : public BackendKernel {
 public:
  Kernel(const Subgraph& graph, Program program, Schedule schedule, ThreadPool& pool)
      : graph_(graph), program_(std::move(program)), schedule_(std::move(schedule)), pool_(pool) {}

  size_t scratch_bytes() const override { return schedule_.scratch_bytes; }
  void Destroy() override { delete this; }

  Status Run(void* scratch, StepObserver* observer) override {
    scratch_ = static_cast<std::byte*>(scratch);
    for (const Chain& chain : schedule_.chains) {
      if (observer != nullptr) observer->BeginStep();
      if (chain.parts.size() == 1) {
        RunPart(chain, 0);
      } else {
        pool_.Run(static_cast<int>(chain.parts.size()), [&](int part) { RunPart(chain, part); });
      }
      if (observer != nullptr)
        observer->EndStep(chain.name, program_.layers[chain.last_layer].node);
    }
    return OkStatus();
  }

 private:
  Plane WholePlane(int index, int32_t image) const {
    const Buffer& buffer = program_.buffers[index];
    const Buffer& storage = program_.buffers[program_.Storage(index)];
    void* data = const_cast<void*>(storage.constant);
    if (storage.tensor != kNoTensor) data = graph_.tensor(storage.tensor).data;
    if (data == nullptr) data = scratch_ + schedule_.offsets[program_.Storage(index)];
    const size_t row_bytes = buffer.row_bytes();
    const size_t offset = buffer.shape.images == 1 ? 0 : row_bytes * buffer.shape.height * image;
    return {static_cast<std::byte*>(data) + offset, row_bytes, 0, buffer.shape.height,
            buffer.stride};
  }

  void RunPart(const Chain& chain, int index) const {
    const Part& part = chain.parts[index];
    std::byte* const own = scratch_ + chain.offset + chain.part_bytes * index;
    const Layer* const layers = &program_.layers[chain.first_layer];
    const int last = chain.last_layer - chain.first_layer;
    const auto plane = [&](int buffer, int32_t image) -> Plane {
      if (buffer == kNoBuffer) return {};
      const int writer = schedule_.writers[buffer] - chain.first_layer;
      if (writer < 0 || writer == last) return WholePlane(buffer, image);
      const Ring& ring = part.rings[writer];
      const Buffer& stored = program_.buffers[buffer];
      return {own + ring.offset, stored.row_bytes(), ring.first_row, ring.rows, stored.stride};
    };

    Job* const jobs = part.jobs.data();
    for (int32_t image = 0; image < program_.buffers[layers[last].output].shape.images; ++image) {
      for (int layer = 0; layer <= last; ++layer) {
        jobs[layer] = {.input = plane(layers[layer].inputs[0], image),
                       .second = plane(layers[layer].inputs[1], image),
                       .output = plane(layers[layer].output, image),
                       .scratch = own + part.scratch_offset};
      }
      if (chain.parts_share_channels) {
        jobs[last].share = index;
        jobs[last].share_count = static_cast<int32_t>(chain.parts.size());
      }
      for (const Part::Call& call : part.calls) {
        jobs[call.layer].rows = call.rows;
        layers[call.layer].run(jobs[call.layer]);
      }
    }
  }

  const Subgraph& graph_;
  Program program_;
  Schedule schedule_;
  ThreadPool& pool_;
  std::byte* scratch_ = nullptr;
};

}  // namespace
}  // namespace cpu

CpuBackend::CpuBackend(Precision precision)
    : precision_(precision),
      pool_(std::make_unique<cpu::ThreadPool>()),
      node_backend_(std::make_unique<cpu::NodeBackend>(*pool_)) {}
CpuBackend::~CpuBackend() = default;

void CpuBackend::set_threads(int threads) { pool_->set_threads(threads); }

Backend& CpuBackend::node_backend() { return *node_backend_; }

bool CpuBackend::Supports(const Subgraph& graph, int node) {
  if (!cpu::CanRunOnCpu(graph, node)) return false;
  const std::optional<passes::Operation> operation = passes::Describe(graph, node);
  return operation && cpu::CanLower(graph, *operation);
}

Result<BackendKernel*> CpuBackend::Compile(Subgraph& graph, const Partition& partition) {
  std::vector<passes::Operation> operations;
  operations.reserve(partition.nodes.size());
  for (const int32_t node : partition.nodes) operations.push_back(*passes::Describe(graph, node));
  operations = passes::Fuse(graph, std::move(operations), partition.outputs);
  LISSOM_ASSIGN(cpu::Program program,
                cpu::Lower(graph, std::move(operations), partition.outputs, precision_));
  LISSOM_ASSIGN(cpu::Schedule schedule,
                cpu::MakeSchedule(program, pool_->threads(), graph.allocator()));
  return new cpu::Kernel(graph, std::move(program), std::move(schedule), *pool_);
}

}  // namespace lissom
