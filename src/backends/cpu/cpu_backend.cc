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
      : graph_(graph), program_(std::move(program)), schedule_(std::move(schedule)), pool_(pool) {
    for (const Chain& chain : schedule_.chains) {
      for (size_t part = 0; part < chain.parts.size(); ++part) AddTask(chain, part);
    }
  }

  size_t scratch_bytes() const override { return schedule_.scratch_bytes; }
  void Destroy() override { delete this; }

  Status Run(void* scratch, StepObserver* observer) override {
    scratch_ = scratch;
    Task* tasks = tasks_.data();
    for (const Chain& chain : schedule_.chains) {
      if (observer != nullptr) observer->BeginStep();
      if (chain.parts.size() == 1) {
        tasks->Run();
      } else {
        pool_.Run(static_cast<int>(chain.parts.size()), [&](int part) { tasks[part].Run(); });
      }
      tasks += chain.parts.size();
      if (observer != nullptr)
        observer->EndStep(chain.name, program_.layers[chain.last_layer].node);
    }
    return OkStatus();
  }

 private:
  // An address in a job, which may change between runs and between images.
  struct Address {
    std::byte** field;
    const void* const* base;
    size_t offset;
    size_t image_bytes = 0;
  };

  // A part of a chain, with a job for each layer.
  struct Task {
    const Layer* layers;
    std::span<const Part::Call> calls;
    int32_t images;
    std::vector<Job> jobs;
    std::vector<Address> addresses;

    void Run() {
      for (int32_t image = 0; image < images; ++image) {
        for (const Address& address : addresses) {
          *address.field = static_cast<std::byte*>(const_cast<void*>(*address.base)) +
                           address.offset + address.image_bytes * image;
        }
        for (const Part::Call& call : calls) {
          jobs[call.layer].rows = call.rows;
          layers[call.layer].run(jobs[call.layer]);
        }
      }
    }
  };

  Address WholeAddress(int index, Plane& plane) const {
    const Buffer& buffer = program_.buffers[index];
    const Buffer& storage = program_.buffers[program_.Storage(index)];
    const size_t step = buffer.shape.images == 1 ? 0 : buffer.image_bytes();
    if (storage.tensor != kNoTensor)
      return {&plane.data, &graph_.tensor(storage.tensor).data, 0, step};
    if (storage.constant != nullptr) return {&plane.data, &storage.constant, 0, step};
    return {&plane.data, &scratch_, schedule_.offsets[program_.Storage(index)], step};
  }

  void AddTask(const Chain& chain, size_t index) {
    const Part& part = chain.parts[index];
    const size_t own = chain.offset + chain.part_bytes * index;
    const int last = chain.last_layer - chain.first_layer;
    const Layer* layers = &program_.layers[chain.first_layer];
    Task task = {layers, part.calls, program_.buffers[layers[last].output].shape.images,
                 std::vector<Job>(last + 1)};
    const auto bind = [&](int buffer, Plane& plane) {
      if (buffer == kNoBuffer) return;
      const Buffer& stored = program_.buffers[buffer];
      plane = {nullptr, stored.row_bytes(), 0, stored.shape.height, stored.stride};
      const int writer = schedule_.writers[buffer] - chain.first_layer;
      if (writer < 0 || writer == last)
        return task.addresses.push_back(WholeAddress(buffer, plane));
      const Ring& ring = part.rings[writer];
      plane.first_row = ring.first_row;
      plane.ring_rows = ring.rows;
      task.addresses.push_back({&plane.data, &scratch_, own + ring.offset});
    };
    for (int layer = 0; layer <= last; ++layer) {
      Job& job = task.jobs[layer];
      bind(layers[layer].inputs[0], job.input);
      bind(layers[layer].inputs[1], job.second);
      bind(layers[layer].output, job.output);
      task.addresses.push_back({&job.scratch, &scratch_, own + part.scratch_offset});
    }
    if (chain.parts_share_channels) {
      task.jobs[last].share = {static_cast<int32_t>(index),
                               static_cast<int32_t>(chain.parts.size())};
    }
    tasks_.push_back(std::move(task));
  }

  const Subgraph& graph_;
  Program program_;
  Schedule schedule_;
  ThreadPool& pool_;
  std::vector<Task> tasks_;  // In the order of the chains and their parts.
  void* scratch_ = nullptr;
};

}  // namespace
}  // namespace cpu

CpuBackend::CpuBackend(Precision precision)
    : precision_(precision),
      pool_(std::make_unique<cpu::ThreadPool>()),
      weights_(std::make_unique<cpu::WeightCache>()),
      node_backend_(std::make_unique<cpu::NodeBackend>(*pool_, *weights_)) {}
CpuBackend::~CpuBackend() = default;

void CpuBackend::set_threads(int threads) { pool_->set_threads(threads); }

void CpuBackend::Forget() { weights_->Clear(); }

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
                cpu::Lower(graph, std::move(operations), partition.outputs, precision_, *weights_));
  LISSOM_ASSIGN(cpu::Schedule schedule,
                cpu::MakeSchedule(program, pool_->threads(), graph.allocator()));
  return new cpu::Kernel(graph, std::move(program), std::move(schedule), *pool_);
}

}  // namespace lissom
