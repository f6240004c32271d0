#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/cpu/layer.h"
#include "backends/cpu/weight_cache.h"
#include "lissom/base/precision.h"
#include "lissom/runtime/subgraph.h"

namespace lissom::cpu {

// A partition as layers over buffers, in a valid order. Owns the memory that they read.
struct Program {
  struct Release {
    Allocator* allocator;
    size_t bytes;
    void operator()(void* block) const { allocator->Free(block, bytes); }
  };

  using Blocks = std::vector<std::unique_ptr<void, Release>>;

  std::vector<Buffer> buffers;
  std::vector<Layer> layers;
  Blocks blocks;

  // The buffer that holds an alias's bytes.
  int Storage(int buffer) const {
    return buffers[buffer].alias_of == kNoBuffer ? buffer : buffers[buffer].alias_of;
  }
};

// Whether the node's tensors are in host memory, and this processor has kernels at all.
bool CanRunOnCpu(const Subgraph& graph, int node);

// Whether Lower has layers for an operation, given its types and sizes.
bool CanLower(const Subgraph& graph, const passes::Operation& operation);

Result<Program> Lower(Subgraph& graph, std::vector<passes::Operation> operations, Indices outputs,
                      Precision precision, WeightCache& weights);

}  // namespace lissom::cpu
