// Blocks of memory that are freed together. A list is one pointer, null when empty.
#pragma once

#include <cstring>

#include "lissom/base/allocator.h"

namespace lissom {

struct alignas(int64_t) BlockHeader {
  void* next;
  size_t bytes;
};

// Zeroed memory aligned for int64_t, or null.
inline void* AllocateBlock(Allocator& allocator, void*& list, size_t bytes) {
  const size_t total = sizeof(BlockHeader) + bytes;
  void* block = allocator.Allocate(total, alignof(BlockHeader));
  if (block == nullptr) return nullptr;
  BlockHeader* header =
      std::construct_at(static_cast<BlockHeader*>(block), BlockHeader{list, total});
  list = header;
  return std::memset(header + 1, 0, bytes);
}

inline void FreeBlocks(Allocator& allocator, void*& list) {
  while (list != nullptr) {
    const BlockHeader header = *static_cast<BlockHeader*>(list);
    allocator.Free(list, header.bytes);
    list = header.next;
  }
}

}  // namespace lissom
