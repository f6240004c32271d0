#pragma once

#include "passes/operation.h"

namespace lissom::cpu {

// Restates an operation over the same bytes, in a shape that fills the kernels' tiles better.
void ReshapeForTiles(const Subgraph& graph, passes::Operation& operation);

}  // namespace lissom::cpu
