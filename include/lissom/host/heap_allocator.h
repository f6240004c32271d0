#pragma once

#include <cstddef>
#include <cstdint>

#include "lissom/base/allocator.h"

namespace lissom {

// The process heap, up to a limit. Use one from one thread at a time.
class HeapAllocator final : public Allocator {
 public:
  static constexpr uint64_t kDefaultLimit = uint64_t{8} << 30;

  explicit HeapAllocator(uint64_t limit_bytes = kDefaultLimit) : limit_bytes_(limit_bytes) {}
  HeapAllocator(const HeapAllocator&) = delete;

  void* Allocate(size_t bytes, size_t alignment) override;
  void Free(void* block, size_t bytes) override;
  // A cache line, and the widest vector.
  size_t tensor_alignment() const override { return 64; }

  size_t bytes_in_use() const { return bytes_in_use_; }

 private:
  uint64_t limit_bytes_;
  size_t bytes_in_use_ = 0;
};

}  // namespace lissom
