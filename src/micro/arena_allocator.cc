#include "lissom/micro/arena_allocator.h"

#include <algorithm>
#include <memory>

namespace lissom {

ArenaAllocator::ArenaAllocator(std::span<uint8_t> buffer) {
  void* first = buffer.data();
  size_t bytes = buffer.size();
  if (std::align(kGranule, kGranule, first, bytes) == nullptr) return;
  begin_ = static_cast<uint8_t*>(first);
  gaps_ = new (first) Gap{nullptr, bytes - bytes % kGranule};
}

size_t ArenaAllocator::BlockBytes(size_t bytes) {
  return RoundUp(std::clamp<size_t>(bytes, 1, SIZE_MAX - kGranule), kGranule);
}

void* ArenaAllocator::Allocate(size_t bytes, size_t /*alignment*/) {
  bytes = BlockBytes(bytes);
  for (Gap** link = &gaps_; *link != nullptr; link = &(*link)->next) {
    const Gap gap = **link;
    if (gap.bytes < bytes) continue;
    auto* block = reinterpret_cast<uint8_t*>(*link);
    *link = gap.bytes == bytes ? gap.next : new (block + bytes) Gap{gap.next, gap.bytes - bytes};
    peak_bytes_ = std::max(peak_bytes_, static_cast<size_t>(block - begin_) + bytes);
    return block;
  }
  return nullptr;
}

void ArenaAllocator::Free(void* block, size_t bytes) {
  const auto merge_with_next = [](Gap* gap) {
    if (reinterpret_cast<uint8_t*>(gap) + gap->bytes != reinterpret_cast<uint8_t*>(gap->next))
      return;
    *gap = {gap->next->next, gap->bytes + gap->next->bytes};
  };
  Gap* previous = nullptr;
  Gap** link = &gaps_;
  for (; *link != nullptr && *link < block; link = &(*link)->next) previous = *link;
  *link = new (block) Gap{*link, BlockBytes(bytes)};
  merge_with_next(*link);
  if (previous != nullptr) merge_with_next(previous);
}

}  // namespace lissom
