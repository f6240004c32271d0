#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lissom/base/allocator.h"

namespace lissom {

// Allocates from one buffer that the caller owns. Freed blocks are merged and reused. Where a block
// goes depends neither on the buffer's size nor on the processor.
class ArenaAllocator final : public Allocator {
 public:
  // Every block is aligned to this, and a multiple of it in size.
  static constexpr size_t kAlignment = 8;

  explicit ArenaAllocator(std::span<uint8_t> buffer);
  ArenaAllocator(const ArenaAllocator&) = delete;

  void* Allocate(size_t bytes, size_t alignment) override;
  void Free(void* block, size_t bytes) override;
  size_t tensor_alignment() const override { return kAlignment; }

  // The buffer's size.
  size_t capacity() const { return capacity_; }
  // The least size that would have served every call so far, those that failed included.
  size_t needed_bytes() const { return needed_; }

 private:
  // Offsets count from the buffer's start.
  struct Gap {
    uint32_t next;  // By rising offset.
    uint32_t bytes;
  };
  static constexpr uint32_t kNone = UINT32_MAX;
  static uint32_t BlockBytes(size_t bytes);
  Gap& GapAt(uint32_t offset) const;

  uint8_t* buffer_;
  uint32_t capacity_;
  uint32_t top_;  // Everything from here on is free, and is in no gap.
  uint32_t gaps_ = kNone;
  uint32_t needed_ = 0;
};

}  // namespace lissom
