#include "lissom/runtime/memory_planner.h"

#include <algorithm>
#include <numeric>

namespace lissom {
namespace {

// Largest first packs best, but compares every pair of buffers. Past this count buffers are taken
// in order of first use, which compares each only with those still alive.
constexpr size_t kMaxLargestFirst = 4096;

// In that order, the most live buffers that one is compared with. Space below is given up.
constexpr int kMaxCompared = 512;

constexpr int32_t kEnd = -1;

}  // namespace

Result<size_t> PlanMemory(std::span<BufferUse> buffers, size_t alignment, Allocator& allocator) {
  Array<int32_t> order(allocator);
  Array<int32_t> next(allocator);  // Links the placed buffers by rising offset.
  LISSOM_TRY(order.Resize(buffers.size()));
  LISSOM_TRY(next.Resize(buffers.size()));
  const bool by_time = buffers.size() > kMaxLargestFirst;
  std::iota(order.begin(), order.end(), 0);
  const auto goes_before = [&](int32_t a, int32_t b) {
    if (by_time && buffers[a].first != buffers[b].first) return buffers[a].first < buffers[b].first;
    return buffers[a].bytes != buffers[b].bytes ? buffers[a].bytes > buffers[b].bytes : a < b;
  };
  // A heap sort is a third of the code of std::sort.
  std::make_heap(order.begin(), order.end(), goes_before);
  std::sort_heap(order.begin(), order.end(), goes_before);

  int32_t lowest = kEnd;
  uint64_t floor = 0;  // No buffer may be placed lower.
  uint64_t total = 0;
  // How far past the start of buffer `below` the buffer `above` may start.
  const auto reach = [&](int32_t below, int32_t above) -> uint64_t {
    return buffers[below].overwrites == above ? buffers[below].lead : buffers[below].bytes;
  };
  const auto end_of = [&](int32_t below, int32_t above) {
    return (buffers[below].offset + reach(below, above) + alignment - 1) & ~uint64_t{alignment - 1};
  };
  for (const int32_t index : order) {
    BufferUse& buffer = buffers[index];
    buffer.offset = 0;
    if (buffer.bytes == 0) continue;
    uint64_t offset = floor;
    uint64_t cleared = 0;  // The end of the buffers compared so far.
    int compared = 0;
    int32_t* insert_at = &lowest;
    for (int32_t* link = &lowest; *link != kEnd;) {
      const BufferUse& placed = buffers[*link];
      if (by_time && placed.last < buffer.first) {
        *link = next[*link];
        continue;
      }
      if (placed.offset >= offset + buffer.bytes) break;
      if (placed.first <= buffer.last && buffer.first <= placed.last) {
        cleared = std::max(cleared, end_of(*link, index));
        if (placed.offset < offset + reach(index, *link)) offset = std::max(offset, cleared);
      }
      link = &next[*link];
      ++compared;
    }
    for (; by_time && compared > kMaxCompared; --compared, lowest = next[lowest]) {
      floor = end_of(lowest, lowest);
    }
    while (*insert_at != kEnd && buffers[*insert_at].offset < offset) insert_at = &next[*insert_at];
    next[index] = *insert_at;
    *insert_at = index;
    buffer.offset = static_cast<size_t>(offset);
    total = std::max(total, offset + buffer.bytes);
    if (total > SIZE_MAX / 2) return OutOfMemory(SIZE_MAX);
  }
  return static_cast<size_t>(total);
}

}  // namespace lissom
