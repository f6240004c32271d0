#include "lissom/host/heap_allocator.h"

#include <algorithm>
#include <cstdlib>

namespace lissom {

void* HeapAllocator::Allocate(size_t bytes, size_t alignment) {
  if (bytes > limit_bytes_ - bytes_in_use_) return nullptr;
  void* block = nullptr;
  if (posix_memalign(&block, std::max(alignment, sizeof(void*)), std::max<size_t>(bytes, 1)) != 0) {
    return nullptr;
  }
  bytes_in_use_ += bytes;
  return block;
}

void HeapAllocator::Free(void* block, size_t bytes) {
  bytes_in_use_ -= bytes;
  std::free(block);
}

}  // namespace lissom
