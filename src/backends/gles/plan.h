// A partition as buffers and dispatches. Making one calls no GL.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "lissom/backends/gles/objects.h"
#include "lissom/base/precision.h"
#include "lissom/runtime/subgraph.h"

namespace lissom::gles {

// Indices of a plan's buffers. The caller's own follow, in the order of Plan::bound.
enum BufferIndex : int32_t {
  kNoBuffer = -1,
  kArena,       // Intermediate results.
  kParameters,  // Weights and other constants.
  kUploads,
  kResults,
  kOwnBufferCount,
};

struct Dispatch {
  std::string name;
  int32_t node = 0;
  ShaderText shader;
  // For each binding; see `offsets` in shaders/prelude.glsl.
  std::array<int32_t, Scope::kBufferSlots> buffers = {kNoBuffer, kNoBuffer, kNoBuffer, kParameters};
  std::array<int32_t, Scope::kBufferSlots> offsets = {};
  std::array<uint32_t, 3> groups = {1, 1, 1};
  // Those of one level are independent, and need no barrier between them.
  int32_t level = 0;
};

struct Plan {
  struct Transfer {
    int32_t tensor;
    size_t offset;  // In bytes.
  };
  struct Binding {
    int32_t tensor;
    bool is_written;
  };

  std::array<size_t, kOwnBufferCount> buffer_bytes = {};
  std::vector<uint32_t> parameters;
  std::vector<Transfer> uploads;
  std::vector<Transfer> results;
  std::vector<Binding> bound;
  std::vector<Dispatch> dispatches;  // By level.
};

// The least that OpenGL ES 3.1 allows a driver to offer.
inline constexpr size_t kGuaranteedBufferBytes = size_t{1} << 27;

bool CanLower(const Subgraph& graph, int node, size_t max_buffer_bytes = kGuaranteedBufferBytes);

// Every node must have passed CanLower.
Result<Plan> Lower(Subgraph& graph, const Partition& partition, Precision precision,
                   size_t max_buffer_bytes = kGuaranteedBufferBytes);

}  // namespace lissom::gles
