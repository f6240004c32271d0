// How a faster implementation takes over parts of a graph.
#pragma once

#include <cstddef>
#include <string_view>

#include "lissom/base/result.h"
#include "lissom/format/model.h"

namespace lissom {

class Subgraph;

// Nodes that can run as one step. All indices are the graph's own.
struct Partition {
  Indices nodes;    // In a valid order.
  Indices inputs;   // Read here but not written here, constants included.
  Indices outputs;  // Written here, and read elsewhere or returned by the graph.
};

// Told about each step of an inference, for timing. Steps do not nest.
class StepObserver {
 public:
  virtual void BeginStep() = 0;
  // `node` is the last of the nodes that the step stands for. `name` is valid until the graph is
  // prepared again.
  virtual void EndStep(std::string_view name, int node) = 0;

 protected:
  ~StepObserver() = default;
};

// A partition, ready to run.
class BackendKernel {
 public:
  // Working memory that the runtime plans for it and passes to Run. Not kept between runs.
  virtual size_t scratch_bytes() const = 0;
  // Reads the partition's inputs and writes its outputs, whose addresses may change between runs.
  // Reports its own steps to `observer`, which may be null.
  virtual Status Run(void* scratch, StepObserver* observer) = 0;
  // Frees the kernel.
  virtual void Destroy() = 0;

 protected:
  ~BackendKernel() = default;
};

// Is offered the prepared nodes whose shapes are fixed, again after every resize. Nodes that it
// declines, and partitions that it fails to compile, run on their portable ops.
class Backend {
 public:
  virtual bool Supports(const Subgraph& graph, int node) = 0;
  // Must not change the graph, beyond reading its constants. `partition` is valid for this call.
  virtual Result<BackendKernel*> Compile(Subgraph& graph, const Partition& partition) = 0;
  // The interpreter is being destroyed: gives back what was kept from its allocator.
  virtual void Forget() {}

 protected:
  ~Backend() = default;
};

}  // namespace lissom
