#include "lissom/host/host_interpreter.h"

#include "backends/gles/has_gpu.h"
#include "lissom/backends/cpu_backend.h"

namespace lissom {

bool host_internal::GpuSlot::Supports(const Subgraph& graph, int node) {
  return kHasGpu && backend != nullptr && backend->Supports(graph, node);
}

Result<BackendKernel*> host_internal::GpuSlot::Compile(Subgraph& graph,
                                                       const Partition& partition) {
  return backend->Compile(graph, partition);
}

host_internal::InterpreterParts::InterpreterParts(ModelFile file, HostOptions options)
    : model_file(std::move(file)),
      host_options(std::move(options)),
      heap(host_options.memory_limit_bytes) {
  host_options.backends.insert(host_options.backends.begin(), &gpu_slot);
  if (!host_options.use_cpu_backend) return;
  cpu_backend = std::make_unique<CpuBackend>(host_options.precision);
  host_options.backends.push_back(cpu_backend.get());
  host_options.backends.push_back(&cpu_backend->node_backend());
}

host_internal::InterpreterParts::~InterpreterParts() = default;

HostInterpreter::HostInterpreter(ModelFile file, HostOptions options)
    : InterpreterParts(std::move(file), std::move(options)), Interpreter(heap) {}

Result<std::unique_ptr<HostInterpreter>> HostInterpreter::Open(const std::string& path,
                                                               HostOptions options) {
  LISSOM_ASSIGN(ModelFile file, ModelFile::Open(path));
  auto interpreter = Create(std::move(file), std::move(options));
  if (!interpreter.ok()) return interpreter.status().WithContext("{}", path);
  return interpreter;
}

Result<std::unique_ptr<HostInterpreter>> HostInterpreter::Create(ModelFile file,
                                                                 HostOptions options) {
  LISSOM_ASSIGN(auto interpreter, CreateUnprepared(std::move(file), std::move(options)));
  LISSOM_TRY(interpreter->Prepare());
  if (interpreter->host_options.gpu.use == GpuUse::kRequired) {
    LISSOM_TRY(interpreter->gpu_status());
  }
  return interpreter;
}

Result<std::unique_ptr<HostInterpreter>> HostInterpreter::CreateUnprepared(ModelFile file,
                                                                           HostOptions options) {
  std::unique_ptr<HostInterpreter> self(new HostInterpreter(std::move(file), std::move(options)));
  LISSOM_TRY(self->SetThreads(self->host_options.threads));
  LISSOM_TRY(self->Load(self->model_file.model(), self->host_options.resolver,
                        {.backends = self->host_options.backends}));
  LISSOM_TRY(self->SetGpu(self->host_options.gpu, self->host_options.precision));
  return self;
}

Status HostInterpreter::SetThreads(int threads) {
  LISSOM_ENSURE(threads >= 1 && threads <= HostOptions::kMaxThreads,
                "the thread count must be from 1 to {}, not {}", HostOptions::kMaxThreads, threads);
  if (cpu_backend != nullptr) cpu_backend->set_threads(threads);
  return OkStatus();
}

const Status& HostInterpreter::gpu_status() const {
  return kHasGpu && gpu() != nullptr ? gpu()->compile_status() : gpu_slot.status;
}

Status HostInterpreter::SetGpu(const GpuOptions& options, Precision precision) {
  host_internal::GpuSlot chosen;
  if (options.use != GpuUse::kOff) {
    Result<std::unique_ptr<GpuBackend>> backend = GpuBackend::Create(options, precision);
    if (options.use == GpuUse::kRequired) LISSOM_TRY(backend.status());
    chosen.status = backend.status();
    if (kHasGpu && backend.ok()) chosen.backend = *std::move(backend);
  }
  if (kHasGpu && chosen.backend != gpu_slot.backend) {
    for (int index = 0; index < subgraph_count(); ++index) subgraph(index).Invalidate();
  }
  gpu_slot = std::move(chosen);
  return OkStatus();
}

}  // namespace lissom
