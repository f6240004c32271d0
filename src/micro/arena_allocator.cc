#include "lissom/micro/arena_allocator.h"

#include <algorithm>
#include <new>

namespace lissom {
namespace {

// Of a buffer or a block, so that the sum of two fits 32 bits.
constexpr size_t kMaxBytes = (size_t{1} << 31) - 2 * ArenaAllocator::kAlignment;

}  // namespace

ArenaAllocator::ArenaAllocator(std::span<uint8_t> buffer)
    : buffer_(buffer.data()),
      capacity_(static_cast<uint32_t>(std::min(buffer.size(), kMaxBytes - 1))),
      top_(static_cast<uint32_t>(-reinterpret_cast<uintptr_t>(buffer_) % kAlignment)) {}

uint32_t ArenaAllocator::BlockBytes(size_t bytes) {
  return static_cast<uint32_t>(RoundUp(std::clamp<size_t>(bytes, 1, kMaxBytes), kAlignment));
}

ArenaAllocator::Gap& ArenaAllocator::GapAt(uint32_t offset) const {
  return *std::launder(reinterpret_cast<Gap*>(buffer_ + offset));
}

void* ArenaAllocator::Allocate(size_t bytes, size_t /*alignment*/) {
  const uint32_t size = BlockBytes(bytes);
  for (uint32_t* link = &gaps_; *link != kNone; link = &GapAt(*link).next) {
    const uint32_t offset = *link;
    const Gap gap = GapAt(offset);
    if (gap.bytes < size) continue;
    *link = gap.bytes == size ? gap.next : offset + size;
    if (gap.bytes != size) new (buffer_ + offset + size) Gap{gap.next, gap.bytes - size};
    return buffer_ + offset;
  }
  needed_ = std::max(needed_, top_ + size);
  if (top_ + size > capacity_) return nullptr;
  return buffer_ + std::exchange(top_, top_ + size);
}

void ArenaAllocator::Free(void* block, size_t bytes) {
  auto begin = static_cast<uint32_t>(static_cast<uint8_t*>(block) - buffer_);
  uint32_t end = begin + BlockBytes(bytes);
  // Takes in the gaps that touch the block, and stops at the first one past it.
  uint32_t* link = &gaps_;
  while (*link <= end) {
    const Gap gap = GapAt(*link);
    if (*link + gap.bytes < begin) {
      link = &GapAt(*link).next;
      continue;
    }
    begin = std::min(begin, *link);
    end = std::max(end, *link + gap.bytes);
    *link = gap.next;
  }
  if (end == top_) {
    top_ = begin;
  } else {
    new (buffer_ + begin) Gap{*link, end - begin};
    *link = begin;
  }
}

}  // namespace lissom
