// A partition's nodes, grouped as the GPU runs them.
#pragma once

#include <optional>
#include <vector>

#include "passes/operation.h"

namespace lissom::gles {

// An operation, and the element-wise ones that its shader applies before storing the result. Each
// of those is unary, or has a constant second operand with one value or one for each channel.
struct Stage {
  passes::Operation operation;
  std::vector<passes::Operation> tail;

  const passes::Operation& last() const { return tail.empty() ? operation : tail.back(); }
};

struct Step {
  int32_t node = 0;                       // The last that it covers.
  std::optional<Stage> main;              // Nothing for a node that passes::Describe does not know.
  std::optional<Stage> depthwise;         // Computes a pointwise convolution's input.
  std::optional<passes::Operation> pool;  // Computes a convolution's residual.
};

// The most channels that a fused depthwise convolution may have.
inline constexpr int32_t kMaxStagedChannels = 2048;

// Whether each output pixel depends on the same input pixel alone.
bool IsPointwise(const passes::Operation& operation);

// Applies passes::Fuse, then the fusions that only shaders can do. The order is valid.
std::vector<Step> MakeSteps(const Subgraph& graph, const Partition& partition);

}  // namespace lissom::gles
