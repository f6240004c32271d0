// Packs buffers into one arena. It may take far longer than the interpreter's planner, and so
// finds the packings in which a layer's output overlaps its input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lissom/base/result.h"

namespace lissom::codegen {

// In use from step `first` to step `last`, inclusive.
struct Block {
  size_t bytes = 0;
  int32_t first = 0;
  int32_t last = 0;
  // A block that this one may overlap, if it starts at least `lead` bytes below it; or -1. That
  // block's first step is an earlier one.
  int32_t overwrites = -1;
  size_t lead = 0;
  size_t offset = 0;  // Set by Place.
};

// Returns the arena's size. Sizes and leads are multiples of `alignment`, as the offsets will be.
// The search ends at any size up to `enough`, and overlaps blocks no more than that takes.
Result<size_t> Place(std::span<Block> blocks, size_t alignment, size_t enough);

}  // namespace lissom::codegen
