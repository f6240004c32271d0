#pragma once

#include <memory>

#include "lissom/backends/gpu_options.h"
#include "lissom/base/precision.h"
#include "lissom/runtime/backend.h"

namespace lissom {

// What the GPU does in one inference of a prepared graph.
struct GpuPlan {
  int partitions = 0;
  int nodes = 0;
  int dispatches = 0;
  size_t device_bytes = 0;  // Weights and activations.
};

// Runs float32 ops as OpenGL ES 3.1 compute shaders, with 16-bit floats under Precision::kFast.
// Serves one interpreter.
//
// An input or output that Subgraph::BindDeviceBuffer binds to a kGlBuffer stays on the GPU. The
// buffer holds the tensor's dense float32 values from its start, and belongs to the context or to
// one shared with it. Other inputs are uploaded, and other outputs come back in one transfer.
class GpuBackend : public Backend {
 public:
  // Fails as OpenGpu does.
  static Result<std::unique_ptr<GpuBackend>> Create(const GpuOptions& options,
                                                    Precision precision = Precision::kFull);
  virtual ~GpuBackend() = default;

  // Has the counters of dispatches and transfers.
  virtual const std::shared_ptr<gles::Context>& context() const = 0;
  virtual GpuPlan plan(const Subgraph& graph) const = 0;
  // Whether only the GPU reads and writes a tensor of a prepared graph, as binding it requires.
  virtual bool CanBind(const Subgraph& graph, int tensor) const = 0;
  // Why the driver refused a shader or a buffer. From then on the backend declines every node, so
  // that same Prepare leaves the whole graph to the CPU.
  virtual const Status& compile_status() const = 0;
};

}  // namespace lissom
