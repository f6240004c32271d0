#include "lissom/runtime/memory_planner.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "lissom/base/checked_math.h"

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
  std::sort(order.begin(), order.end(), [&](int32_t a, int32_t b) {
    const auto key = [&](int32_t index) {
      return std::tuple(by_time ? buffers[index].first : 0, ~buffers[index].bytes, index);
    };
    return key(a) < key(b);
  });

  int32_t lowest = kEnd;
  uint64_t floor = 0;  // No buffer may be placed lower.
  uint64_t total = 0;
  const auto end_of = [&](const BufferUse& placed) {
    return RoundUp(uint64_t{placed.offset} + placed.bytes, alignment);
  };
  for (const int32_t index : order) {
    BufferUse& buffer = buffers[index];
    buffer.offset = 0;
    if (buffer.bytes == 0) continue;
    uint64_t offset = floor;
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
        offset = std::max(offset, end_of(placed));
      }
      link = &next[*link];
      ++compared;
    }
    for (; by_time && compared > kMaxCompared; --compared, lowest = next[lowest]) {
      floor = end_of(buffers[lowest]);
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
