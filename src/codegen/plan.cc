#include "codegen/plan.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "codegen/device/rows.h"
#include "codegen/lifetimes.h"
#include "codegen/placement.h"

namespace lissom::codegen {
namespace {

constexpr int kMaxChainSteps = 16;
// Finding an overlap takes a pass over the output's rows, for every possible chain.
constexpr int32_t kMaxOverlappedRows = 1 << 16;
// What running a chain adds to the stack, about. A chain has to save more than that.
constexpr size_t kChainStackBytes = 96;

class Planner {
 public:
  explicit Planner(const Program& program)
      : program_(program), steps_(program.steps), lives_(FindLifetimes(program)) {
    for (const Buffer& buffer : program.buffers) {
      if (buffer.space == Space::kArena) alignment_ = std::max(alignment_, buffer.alignment);
    }
    CountLiveBytes();
    ListCandidates();
  }

  // The lowest peak that any grouping of the steps has.
  size_t LowestPeak() const {
    std::vector<size_t> peaks(steps_.size() + 1, SIZE_MAX);  // For the first n steps.
    peaks[0] = 0;
    for (const Group& group : candidates_) {
      size_t& peak = peaks[group.last + 1];
      peak = std::min(peak, std::max(peaks[group.first], Weight(group)));
    }
    return std::max({peaks.back(), live_bytes_.front(), live_bytes_.back()});
  }

  // `peak` is at least LowestPeak().
  Result<Plan> Within(size_t peak, size_t allowance) const {
    Plan plan{FewestChains(peak), std::vector<Slot>(program_.buffers.size())};
    LISSOM_TRY(PlaceArena(plan, allowance));
    PlaceState(plan);
    return plan;
  }

 private:
  bool InArena(BufferId id) const {
    return id != kNoBuffer && program_.buffers[id].space == Space::kArena;
  }
  size_t Padded(size_t bytes) const { return RoundUp(bytes, alignment_); }
  size_t ArenaBytes(BufferId id) const {
    return InArena(id) ? Padded(program_.buffers[id].bytes) : 0;
  }
  const RowKernel& Kernel(int32_t step) const { return *steps_[step].rows; }
  static size_t Weight(const Group& group) {
    return group.bytes + (group.first < group.last ? kChainStackBytes : 0);
  }

  // Entry s + 1 is for step s, from -1 to the number of steps.
  void CountLiveBytes() {
    live_bytes_.resize(steps_.size() + 3);
    for (BufferId id = 0; id < std::ssize(lives_); ++id) {
      if (!lives_[id].is_used()) continue;
      live_bytes_[lives_[id].first + 1] += ArenaBytes(id);
      live_bytes_[lives_[id].last + 2] -= ArenaBytes(id);
    }
    std::partial_sum(live_bytes_.begin(), live_bytes_.end(), live_bytes_.begin());
    live_bytes_.pop_back();
  }

  // Whether step `next` is all that needs the output of the step before it.
  bool Feeds(int32_t next) const {
    if (next >= std::ssize(steps_) || !steps_[next - 1].rows || !steps_[next].rows) return false;
    const BufferId link = Kernel(next - 1).output;
    const Lifetime& life = lives_[link];
    return link == Kernel(next).input && InArena(link) && InArena(Kernel(next).output) &&
           life.reads == 1 && life.writes == 1 && life.last == next;
  }

  // In order of their first step.
  void ListCandidates() {
    for (int32_t first = 0; first < std::ssize(steps_); ++first) {
      candidates_.push_back(Measure({first, first}));
      for (int32_t last = first + 1; last - first < kMaxChainSteps && Feeds(last); ++last) {
        const bool same_rows = Kernel(last).input_row_bytes == Kernel(last - 1).output_row_bytes;
        if (!same_rows && Kernel(last).sums == kNoBuffer) break;
        candidates_.push_back(Measure({.first = first, .last = last, .accumulates = !same_rows}));
        if (!same_rows) break;
      }
    }
  }

  // How many rows of its output a step inside a chain holds at a time.
  int32_t HeldRows(const Group& group, int32_t step) const {
    if (group.accumulates && step + 1 == group.last) return 1;
    const ops::WindowAxis& window = Kernel(step + 1).window;
    return std::min((window.taps - 1) * window.dilation + 1, window.input);
  }
  size_t HeldBytes(const Group& group, int32_t step) const {
    return Padded(static_cast<size_t>(HeldRows(group, step)) * Kernel(step).output_row_bytes);
  }
  // The steps of a group never run at once, so they share their working memory.
  size_t ScratchBytes(const Group& group) const {
    size_t bytes = 0;
    for (int32_t step = group.first; step <= group.last; ++step) {
      bytes = std::max(bytes, ArenaBytes(Kernel(step).scratch));
    }
    return bytes;
  }

  bool MayOverlap(const Group& group) const {
    const BufferId input = Kernel(group.first).input;
    const BufferId output = Kernel(group.last).output;
    int reads = 0;
    for (int32_t step = group.first; step <= group.last; ++step) {
      reads += std::ranges::count(steps_[step].reads, input);
    }
    return !group.accumulates && Kernel(group.last).window.output <= kMaxOverlappedRows &&
           InArena(input) && InArena(output) && reads == 1 && lives_[input].last == group.first &&
           lives_[output].first == group.last;
  }

  // The most by which the output's written part ever passes the input's first needed row.
  size_t Lead(const Group& group) const {
    const RowKernel& head = Kernel(group.first);
    const RowKernel& tail = Kernel(group.last);
    if (group.first == group.last && head.works_in_place) return 0;
    int64_t lead = 0;
    for (int32_t y = 0; y < tail.window.output; ++y) {
      // While a chain writes row y, its first step has done all the rows that lead to it.
      int32_t next = group.first == group.last ? y : y + 1;
      for (int32_t step = group.last; step > group.first && next > 0; --step) {
        next = compiled::RowsRead(Kernel(step).window, next - 1).end;
      }
      const int64_t needed = next < head.window.output ? compiled::RowsRead(head.window, next).begin
                                                       : head.window.input;
      lead =
          std::max(lead, (y + int64_t{1}) * tail.output_row_bytes - needed * head.input_row_bytes);
    }
    return Padded(static_cast<size_t>(lead));
  }

  Group Measure(Group group) const {
    group.bytes = live_bytes_[group.first + 1];
    if (!steps_[group.first].rows) return group;
    const RowKernel& head = Kernel(group.first);
    const size_t output = ArenaBytes(Kernel(group.last).output);
    group.bytes += output + ScratchBytes(group);
    group.bytes -= ArenaBytes(head.output) + ArenaBytes(head.scratch);
    for (int32_t step = group.first; step < group.last; ++step) {
      group.bytes += HeldBytes(group, step);
    }
    if (group.accumulates) group.bytes += ArenaBytes(Kernel(group.last).sums);
    if (MayOverlap(group)) {
      const size_t input = ArenaBytes(head.input);
      group.lead = Lead(group);
      group.bytes -= input + output - std::max(output, *group.lead + input);
    }
    return group;
  }

  // The grouping within `peak` that runs the fewest steps by rows.
  std::vector<Group> FewestChains(size_t peak) const {
    struct Best {
      size_t chained = SIZE_MAX;
      const Group* latest = nullptr;
    };
    std::vector<Best> best(steps_.size() + 1);  // For the first n steps.
    best[0].chained = 0;
    for (const Group& group : candidates_) {
      if (Weight(group) > peak || best[group.first].chained == SIZE_MAX) continue;
      const int32_t count = group.last - group.first + 1;
      const size_t chained = best[group.first].chained + (count > 1 ? count : 0);
      if (chained < best[group.last + 1].chained) best[group.last + 1] = {chained, &group};
    }
    std::vector<Group> groups;
    for (size_t end = steps_.size(); end > 0; end = groups.back().first) {
      groups.push_back(*best[end].latest);
    }
    std::ranges::reverse(groups);
    return groups;
  }

  // Blocks count time in groups, from 1 on. Returns the buffers that share another's block.
  std::vector<std::pair<BufferId, BufferId>> ListBlocks(Plan& plan, std::span<Block> blocks) const {
    std::vector<int32_t> times = {0};  // Entry s + 1 is for step s.
    for (const Group& group : plan.groups) times.resize(group.last + 2, times.back() + 1);
    times.push_back(times.back() + 1);
    for (BufferId id = 0; id < std::ssize(blocks); ++id) {
      if (!lives_[id].is_used()) continue;
      blocks[id] = {ArenaBytes(id), times[lives_[id].first + 1], times[lives_[id].last + 1]};
    }

    std::vector<std::pair<BufferId, BufferId>> sharers;
    for (const Group& group : plan.groups) {
      if (!steps_[group.first].rows) continue;
      const RowKernel& tail = Kernel(group.last);
      const int32_t time = times[group.first + 1];
      if (group.accumulates) blocks[tail.sums] = {ArenaBytes(tail.sums), time, time};
      if (group.lead) {
        blocks[tail.output].overwrites = Kernel(group.first).input;
        blocks[tail.output].lead = *group.lead;
      }
      BufferId shared = kNoBuffer;
      for (int32_t step = group.first; step <= group.last; ++step) {
        const RowKernel& kernel = Kernel(step);
        if (step < group.last) {
          blocks[kernel.output].bytes = HeldBytes(group, step);
          plan.slots[kernel.output].rows = HeldRows(group, step);
        }
        if (kernel.scratch == kNoBuffer) continue;
        blocks[kernel.scratch].bytes = shared == kNoBuffer ? ScratchBytes(group) : 0;
        if (shared == kNoBuffer) shared = kernel.scratch;
        sharers.emplace_back(kernel.scratch, shared);
      }
    }
    return sharers;
  }

  Status PlaceArena(Plan& plan, size_t allowance) const {
    std::vector<Block> blocks(program_.buffers.size());
    const auto sharers = ListBlocks(plan, blocks);
    size_t enough = std::max({allowance, live_bytes_.front(), live_bytes_.back()});
    for (const Group& group : plan.groups) enough = std::max(enough, group.bytes);
    LISSOM_ASSIGN(plan.arena_bytes, Place(blocks, alignment_, enough));
    for (BufferId id = 0; id < std::ssize(blocks); ++id) {
      Slot& slot = plan.slots[id];
      slot.offset = blocks[id].offset;
      slot.bytes = blocks[id].bytes;
    }
    for (const auto& [buffer, owner] : sharers) plan.slots[buffer] = plan.slots[owner];
    return OkStatus();
  }

  // Flags go last, so that they cost no padding.
  void PlaceState(Plan& plan) const {
    for (const bool is_flag : {false, true}) {
      for (BufferId id = 0; id < std::ssize(plan.slots); ++id) {
        const Buffer& buffer = program_.buffers[id];
        if (buffer.space != Space::kState || (buffer.alignment == 1) != is_flag) continue;
        plan.slots[id] = {RoundUp(plan.state_bytes, buffer.alignment), buffer.bytes};
        plan.state_bytes = plan.slots[id].offset + buffer.bytes;
      }
    }
  }

  const Program& program_;
  const std::vector<Step>& steps_;
  const std::vector<Lifetime> lives_;
  size_t alignment_ = 4;
  std::vector<size_t> live_bytes_;
  std::vector<Group> candidates_;
};

}  // namespace

Result<Plan> MakePlan(const Program& program, std::optional<size_t> allowance) {
  const Planner planner(program);
  const size_t lowest = planner.LowestPeak();
  // Packing may take more than the peak, so a peak that is too close is lowered and tried again.
  for (size_t peak = allowance.value_or(0); peak > lowest; peak -= (peak - lowest + 3) / 4) {
    LISSOM_ASSIGN(Plan plan, planner.Within(peak, *allowance));
    if (plan.arena_bytes <= *allowance) return plan;
  }
  LISSOM_ASSIGN(Plan plan, planner.Within(lowest, 0));
  if (plan.arena_bytes > allowance.value_or(kMaxTensorBytes)) {
    return ResourceExhausted("the smallest arena found has {} bytes, past the limit of {}",
                             plan.arena_bytes, allowance.value_or(kMaxTensorBytes));
  }
  return plan;
}

}  // namespace lissom::codegen
