#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lissom/base/allocator.h"

namespace lissom {

// Allocates from one buffer that the caller owns. Freed blocks are merged and reused.
class ArenaAllocator final : public Allocator {
 public:
  explicit ArenaAllocator(std::span<uint8_t> buffer);
  ArenaAllocator(const ArenaAllocator&) = delete;

  void* Allocate(size_t bytes, size_t alignment) override;
  void Free(void* block, size_t bytes) override;
  size_t tensor_alignment() const override { return kGranule; }

  // The size of the smallest aligned buffer that would have served the same calls.
  size_t peak_bytes() const { return peak_bytes_; }

 private:
  struct Gap {
    Gap* next;  // By rising address.
    size_t bytes;
  };
  // Every block is aligned to this, and a multiple of it in size.
  static constexpr size_t kGranule = sizeof(Gap);
  static size_t BlockBytes(size_t bytes);

  uint8_t* begin_ = nullptr;
  Gap* gaps_ = nullptr;
  size_t peak_bytes_ = 0;
};

}  // namespace lissom
