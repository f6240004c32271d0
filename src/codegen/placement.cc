#include "codegen/placement.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>
#include <vector>

#include "lissom/host/heap_allocator.h"
#include "lissom/runtime/memory_planner.h"

namespace lissom::codegen {
namespace {

using Offsets = std::vector<int64_t>;

// The search keeps this many partial packings, or fewer if that would pass the work limit.
constexpr uint64_t kMaxWidth = 64;
constexpr uint64_t kWorkLimit = 10'000'000;

// A beam search for a packing within a given size. It takes the blocks in order of first use, and
// tries each at both ends of every hole. Only the blocks still in use tell two packings apart.
class Search {
 public:
  explicit Search(std::span<const Block> blocks) : blocks_(blocks) {
    for (size_t index = 0; index < blocks.size(); ++index) {
      if (blocks[index].bytes != 0) order_.push_back(static_cast<int32_t>(index));
    }
    std::ranges::sort(order_, {}, [&](int32_t index) {
      return std::tuple(blocks[index].first, ~blocks[index].bytes, index);
    });
    uint64_t work = 1;
    for (const int32_t index : order_) {
      std::erase_if(live_, [&](int32_t each) { return blocks[each].last < blocks[index].first; });
      live_.push_back(index);
      work += live_.size() * live_.size();
      if (work > kWorkLimit) break;
    }
    width_ = std::min(kMaxWidth, kWorkLimit / work);
  }

  std::optional<Offsets> Within(int64_t capacity) {
    if (width_ == 0) return std::nullopt;
    capacity_ = capacity;
    live_.clear();
    choices_.clear();
    std::vector<Packing> beam(1);
    for (size_t position = 0; position < order_.size() && !beam.empty(); ++position) {
      std::vector<Packing> next;
      for (const Packing& packing : beam) Extend(packing, order_[position], next);
      live_.push_back(order_[position]);
      Retire(position + 1 < order_.size() ? blocks_[order_[position + 1]].first : INT32_MAX, next);
      beam = Best(std::move(next));
    }
    if (beam.empty()) return std::nullopt;
    Offsets offsets(blocks_.size());
    int32_t choice = beam[0].choice;
    for (auto block = order_.rbegin(); block != order_.rend(); ++block) {
      offsets[*block] = choices_[choice].offset;
      choice = choices_[choice].previous;
    }
    return offsets;
  }

 private:
  struct Choice {
    int32_t previous;
    int64_t offset;
  };
  struct Packing {
    Offsets offsets;         // Of `live_`.
    int64_t overlapped = 0;  // Bytes in all. Layers that overlap are called in smaller pieces.
    int64_t room = 0;        // The largest hole.
    int32_t choice = -1;
    int64_t latest = 0;  // The offset that is not yet among `choices_`.
  };
  using Interval = std::pair<int64_t, int64_t>;

  // Calls `visit(begin, end)` for each hole between the intervals.
  void ForEachHole(std::vector<Interval> taken, auto visit) const {
    std::ranges::sort(taken);
    taken.emplace_back(capacity_, capacity_);
    int64_t begin = 0;
    for (const auto& [from, to] : taken) {
      if (from > begin) visit(begin, from);
      begin = std::max(begin, to);
    }
  }

  std::vector<Interval> Taken(const Packing& packing) const {
    std::vector<Interval> taken;
    taken.reserve(live_.size() + 1);
    for (size_t i = 0; i < live_.size(); ++i) {
      taken.emplace_back(packing.offsets[i], packing.offsets[i] + blocks_[live_[i]].bytes);
    }
    return taken;
  }

  void Extend(const Packing& packing, int32_t index, std::vector<Packing>& next) const {
    const Block& block = blocks_[index];
    const auto bytes = static_cast<int64_t>(block.bytes);
    std::vector<Interval> taken = Taken(packing);
    Interval source{0, 0};
    const auto add = [&](int64_t offset) {
      Packing& extended = next.emplace_back(packing);
      extended.offsets.push_back(offset);
      extended.latest = offset;
      extended.overlapped += std::max<int64_t>(
          std::min(offset + bytes, source.second) - std::max(offset, source.first), 0);
    };
    const size_t position = std::ranges::find(live_, block.overwrites) - live_.begin();
    if (position < live_.size()) {
      source = taken[position];
      taken.erase(taken.begin() + position);
    }
    ForEachHole(taken, [&](int64_t begin, int64_t end) {
      const auto add_ends = [&](int64_t lowest, int64_t highest) {
        if (lowest <= highest) add(lowest);
        if (lowest < highest) add(highest);
      };
      add_ends(begin, std::min(end - bytes, source.first - static_cast<int64_t>(block.lead)));
      add_ends(std::max(begin, source.second), end - bytes);
    });
  }

  // Forgets the blocks that are not in use from `step` on.
  void Retire(int32_t step, std::vector<Packing>& packings) {
    const auto is_over = [&](int32_t block) { return blocks_[block].last < step; };
    for (Packing& packing : packings) {
      size_t kept = 0;
      for (size_t i = 0; i < live_.size(); ++i) {
        if (!is_over(live_[i])) packing.offsets[kept++] = packing.offsets[i];
      }
      packing.offsets.resize(kept);
    }
    std::erase_if(live_, is_over);
  }

  // The distinct packings with the most room. No two compare equal, so every library agrees.
  std::vector<Packing> Best(std::vector<Packing> packings) {
    std::ranges::sort(packings, {}, [](const Packing& p) {
      return std::tie(p.offsets, p.overlapped, p.choice, p.latest);
    });
    packings.erase(std::ranges::unique(packings, {}, &Packing::offsets).begin(), packings.end());
    for (Packing& packing : packings) {
      packing.room = 0;
      ForEachHole(Taken(packing), [&](int64_t begin, int64_t end) {
        packing.room = std::max(packing.room, end - begin);
      });
    }
    std::ranges::sort(packings, {}, [](const Packing& p) {
      return std::tuple<int64_t, int64_t, const Offsets&>(-p.room, p.overlapped, p.offsets);
    });
    packings.resize(std::min<size_t>(packings.size(), width_));
    for (Packing& packing : packings) {
      choices_.push_back({packing.choice, packing.latest});
      packing.choice = static_cast<int32_t>(choices_.size() - 1);
    }
    return packings;
  }

  std::span<const Block> blocks_;
  std::vector<int32_t> order_;
  uint64_t width_ = 0;
  int64_t capacity_ = 0;
  std::vector<int32_t> live_;
  std::vector<Choice> choices_;
};

Result<size_t> PlaceApart(std::span<Block> blocks, size_t alignment) {
  std::vector<BufferUse> uses;
  for (const Block& block : blocks) uses.push_back({block.bytes, block.first, block.last});
  HeapAllocator heap;
  LISSOM_ASSIGN(const size_t size, PlanMemory(uses, alignment, heap));
  for (size_t index = 0; index < blocks.size(); ++index) blocks[index].offset = uses[index].offset;
  return size;
}

}  // namespace

Result<size_t> Place(std::span<Block> blocks, size_t alignment, size_t enough) {
  LISSOM_ASSIGN(size_t best, PlaceApart(blocks, alignment));
  Search search(blocks);
  size_t lowest = enough / alignment * alignment;
  for (size_t capacity = lowest; lowest < best;
       capacity = (lowest + best) / 2 / alignment * alignment) {
    const std::optional<Offsets> offsets = search.Within(static_cast<int64_t>(capacity));
    if (!offsets) {
      lowest = capacity + alignment;
      continue;
    }
    best = 0;
    for (size_t index = 0; index < blocks.size(); ++index) {
      blocks[index].offset = static_cast<size_t>((*offsets)[index]);
      best = std::max(best, blocks[index].offset + blocks[index].bytes);
    }
  }
  return best;
}

}  // namespace lissom::codegen
