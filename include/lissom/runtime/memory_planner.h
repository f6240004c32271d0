#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lissom/base/allocator.h"
#include "lissom/base/result.h"

namespace lissom {

// A buffer that is in use from step `first` to step `last`, inclusive.
struct BufferUse {
  size_t bytes = 0;
  int32_t first = 0;
  int32_t last = 0;
  size_t offset = 0;  // Set by PlanMemory.
  // A buffer that this one may overlap, if it starts `lead` or more bytes before it; or -1.
  int32_t overwrites = -1;
  size_t lead = 0;
  LISSOM_LAYOUT(bytes, first, last, offset, overwrites, lead)
};

// Gives each buffer an aligned offset in one arena, such that buffers in use at the same step do
// not overlap. Returns the arena's size. `alignment` is a power of two. `allocator` supplies
// working memory only.
Result<size_t> PlanMemory(std::span<BufferUse> buffers, size_t alignment, Allocator& allocator);

}  // namespace lissom
