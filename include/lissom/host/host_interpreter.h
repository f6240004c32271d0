#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lissom/backends/gpu_backend.h"
#include "lissom/base/precision.h"
#include "lissom/host/dynamic_resolver.h"
#include "lissom/host/heap_allocator.h"
#include "lissom/host/model_file.h"
#include "lissom/runtime/interpreter.h"

namespace lissom {

class CpuBackend;

struct HostOptions {
  static constexpr int kMaxThreads = 256;

  // The most threads that one inference uses, the caller's included.
  int threads = 1;
  Precision precision = Precision::kFull;
  // The GPU takes the ops that it supports, ahead of every other backend.
  GpuOptions gpu;
  // Off runs only the portable ops, which are slow but are the reference.
  bool use_cpu_backend = true;
  // Tried before the CPU backend. They must outlive the interpreter.
  std::vector<Backend*> backends;
  DynamicResolver resolver = DynamicResolver::WithAllOps();
  // A model that needs more memory than this is refused.
  uint64_t memory_limit_bytes = HeapAllocator::kDefaultLimit;
};

namespace host_internal {

// Holds the GPU's place among the backends, so that it can be chosen after loading.
struct GpuSlot final : Backend {
  bool Supports(const Subgraph& graph, int node) override;
  Result<BackendKernel*> Compile(Subgraph& graph, const Partition& partition) override;

  std::unique_ptr<GpuBackend> backend;
  Status status;
};

// What an Interpreter borrows. A base class, so that it is built first and destroyed last.
struct InterpreterParts {
  InterpreterParts(ModelFile file, HostOptions options);
  ~InterpreterParts();

  ModelFile model_file;
  HostOptions host_options;
  HeapAllocator heap;
  std::unique_ptr<CpuBackend> cpu_backend;
  GpuSlot gpu_slot;
};

}  // namespace host_internal

// An Interpreter that owns its model, memory, ops and backends.
class HostInterpreter final : private host_internal::InterpreterParts, public Interpreter {
 public:
  // Loads and prepares: write the inputs, then Invoke.
  static Result<std::unique_ptr<HostInterpreter>> Open(const std::string& path,
                                                       HostOptions options = {});
  static Result<std::unique_ptr<HostInterpreter>> Create(ModelFile file, HostOptions options = {});
  // Only loads, for callers that resize inputs or apply delegates before they Prepare.
  static Result<std::unique_ptr<HostInterpreter>> CreateUnprepared(ModelFile file,
                                                                   HostOptions options = {});

  // Applies from the next inference on.
  Status SetThreads(int threads);
  // Replaces HostOptions::gpu, with a precision for the GPU alone. Needs Prepare again.
  Status SetGpu(const GpuOptions& options, Precision precision);
  // Null when the GPU is not used.
  const GpuBackend* gpu() const { return gpu_slot.backend.get(); }
  // Why the model fell back to the CPU; success if it did not. Final once it is prepared.
  const Status& gpu_status() const;
  // Tensors, parameters and packed weights; not the model file.
  size_t bytes_in_use() const { return heap.bytes_in_use(); }

 private:
  HostInterpreter(ModelFile file, HostOptions options);
};

}  // namespace lissom
