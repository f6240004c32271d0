// Prepares and runs the user's own ops, which the compiler knows only by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "codegen/device/node.h"

namespace lissom::compiled {

// Lets the ops release their state, then empties the pool that they allocate from.
void RestartCustomNodes(std::span<const CustomNode* const> nodes, std::span<unsigned char> pool);
// Fails if the op's outputs are not as the model declares them, or if the pool runs out.
Status PrepareCustomNode(const CustomNode& node);
Status RunCustomNode(const CustomNode& node);

}  // namespace lissom::compiled
