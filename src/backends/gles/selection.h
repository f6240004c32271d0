#pragma once

#include <vector>

#include "lissom/runtime/subgraph.h"

namespace lissom::gles {

// For each node of a prepared graph, whether it lies in a partition that repays the trip to the GPU
// and back: the whole graph, the one with the most multiply-adds, any other with many, and those
// that have bound buffers.
std::vector<bool> WorthwhileNodes(const Subgraph& graph, size_t max_buffer_bytes);

}  // namespace lissom::gles
