// Blocks of memory that are freed together. A list is one pointer, null when empty.
#pragma once

#include <cstring>

#include "lissom/base/allocator.h"

namespace lissom {

struct alignas(int64_t) BlockHeader {
  void* next;
  size_t bytes;
  LISSOM_LAYOUT(next, bytes)
};

// Zeroed memory aligned for int64_t, or null.
inline void* AllocateBlock(Allocator& allocator, void*& list, Footprint size) {
  constexpr Footprint kHeader = FootprintOf<BlockHeader>();
  const Footprint total = kHeader + size;
  void* block = allocator.AllocateRecords(total);
  if (block == nullptr) return nullptr;
  BlockHeader* header =
      std::construct_at(static_cast<BlockHeader*>(block), BlockHeader{list, total.bytes});
  list = header;
  return std::memset(header + 1, 0, size.bytes);
}

inline void FreeBlocks(Allocator& allocator, void*& list) {
  while (list != nullptr) {
    const BlockHeader header = *static_cast<BlockHeader*>(list);
    allocator.Free(list, header.bytes);
    list = header.next;
  }
}

}  // namespace lissom
