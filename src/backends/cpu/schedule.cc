#include "backends/cpu/schedule.h"

#include <algorithm>
#include <limits>

#include "lissom/runtime/memory_planner.h"

namespace lissom::cpu {
namespace {

// An image up to this size stays in the L2 cache from one layer to the next, so a chain may end.
constexpr size_t kSmallImageBytes = size_t{160} << 10;
// A chain goes through all of its weights for each band of rows, so they too must fit in L2.
constexpr size_t kMaxChainWeightBytes = size_t{320} << 10;
constexpr int kMaxChainLayers = 48;
// With fewer pixels than this for each thread, weights dominate, and threads divide those.
constexpr int64_t kMinPixelsPerPart = 24;
// How much recomputed work a chain may add when threads divide its rows.
constexpr double kMaxRecomputation = 0.06;

constexpr int kNever = std::numeric_limits<int>::max();

std::string ChainName(std::vector<std::string> names) {
  if (names.empty()) return "(change of layout)";
  if (names.size() > 3)
    names = {names.front(), std::to_string(names.size() - 2) + " more", names.back()};
  std::string joined = names.front();
  for (size_t index = 1; index < names.size(); ++index) joined.append(" > ").append(names[index]);
  return joined;
}

class Scheduler {
 public:
  Scheduler(const Program& program, int threads)
      : program_(program), threads_(threads), last_reader_(program.buffers.size(), -1) {
    schedule_.writers.assign(program.buffers.size(), -1);
    needed_whole_.assign(program.buffers.size(), false);
    for (int index = 0; index < layer_count(); ++index) {
      const Layer& layer = program.layers[index];
      schedule_.writers[layer.output] = index;
      if (program.buffers[layer.output].tensor != kNoTensor) needed_whole_[layer.output] = true;
      for (const int input : layer.inputs) {
        if (input == kNoBuffer) continue;
        last_reader_[program.Storage(input)] = index;
        if (program.Storage(input) != input) needed_whole_[program.Storage(input)] = true;
      }
    }
  }

  Result<Schedule> Run(Allocator& allocator) {
    for (int first = 0; first < layer_count(); first = schedule_.chains.back().last_layer + 1) {
      schedule_.chains.push_back(MakeChain(first, ChainEnd(first)));
    }
    LISSOM_TRY(PlaceBuffers(allocator));
    return std::move(schedule_);
  }

 private:
  int layer_count() const { return static_cast<int>(program_.layers.size()); }
  const Buffer& Output(int layer) const { return program_.buffers[program_.layers[layer].output]; }

  int ChainEnd(int first) const {
    int best = first;
    int open_until = first;  // The last reader of any earlier output in the chain.
    size_t weight_bytes = 0;
    for (int last = first; last < std::min(layer_count(), first + kMaxChainLayers); ++last) {
      const Layer& layer = program_.layers[last];
      if (Output(last).shape.images != Output(first).shape.images) break;
      const bool is_eager = last > first && program_.layers[last - 1].feeds_next;
      weight_bytes += layer.weight_bytes;
      if (last > first && !is_eager && weight_bytes > kMaxChainWeightBytes) break;
      if (open_until <= last) {
        if (last > first && !SplitsWell(first, last)) break;
        best = last;
        if (!layer.feeds_next && Output(last).image_bytes() <= kSmallImageBytes) break;
      }
      open_until =
          std::max(open_until, needed_whole_[layer.output] ? kNever : last_reader_[layer.output]);
    }
    return best;
  }

  int64_t Work(int first, int last) const {
    int64_t work = 0;
    for (int index = first; index <= last; ++index) work += program_.layers[index].work;
    return work;
  }

  bool SharesChannels(int first, int last) const {
    const ImageShape& shape = Output(last).shape;
    const Layer& layer = program_.layers[last];
    return layer.channel_shares > 1 && 4 * layer.work > 3 * Work(first, last) &&
           (shape.height < threads_ ||
            int64_t{shape.height} * shape.width < kMinPixelsPerPart * threads_);
  }

  int PartCount(int first, int last) const {
    const int32_t limit = SharesChannels(first, last) ? program_.layers[last].channel_shares
                                                      : Output(last).shape.height;
    return ShareCount(Work(first, last), std::min(threads_, limit));
  }

  IndexRange PartRows(int last, int part, int parts) const {
    return Share{part, parts}.Of(Output(last).shape.height);
  }

  // Whether threads can divide the chain without repeating much of each other's work.
  bool SplitsWell(int first, int last) const {
    const int64_t total = Work(first, last);
    if (threads_ == 1 || total < 2 * kMinWorkPerShare || SharesChannels(first, last)) return true;
    const int parts = PartCount(first, last);
    if (parts == 1) return false;
    double work = 0;
    for (int part = 0; part < parts; ++part) {
      const std::vector<IndexRange> rows = RowsNeeded(first, last, PartRows(last, part, parts));
      for (int index = first; index <= last; ++index) {
        work += static_cast<double>(program_.layers[index].work) * rows[index - first].size() /
                Output(index).shape.height;
      }
    }
    return work <= static_cast<double>(total) * (1 + kMaxRecomputation);
  }

  // Calls `visit(writer, rows)` for each input of a layer that is written within the chain.
  template <typename Visitor>
  void ForEachNeed(int first, int index, IndexRange rows, Visitor visit) const {
    const Layer& layer = program_.layers[index];
    for (size_t side = 0; side < layer.inputs.size(); ++side) {
      const int input = layer.inputs[side];
      if (input == kNoBuffer || schedule_.writers[input] < first) continue;
      IndexRange needed = program_.buffers[input].shape.height == 1 ? IndexRange{0, 1} : rows;
      if (side == 0 && layer.input_rows) needed = layer.input_rows(rows);
      visit(schedule_.writers[input], needed);
    }
  }

  // The rows that each layer must compute for `rows` of the last.
  std::vector<IndexRange> RowsNeeded(int first, int last, IndexRange rows) const {
    std::vector<IndexRange> needed(last - first + 1);
    needed.back() = rows;
    for (int index = last; index > first; --index) {
      if (needed[index - first].size() == 0) continue;
      ForEachNeed(first, index, needed[index - first], [&](int writer, IndexRange more) {
        IndexRange& range = needed[writer - first];
        if (more.size() == 0) return;
        if (range.size() == 0) range = more;
        range = {std::min(range.begin, more.begin), std::max(range.end, more.end)};
      });
    }
    return needed;
  }

  // Adds calls until a layer has computed its rows up to `end`, each after those that it needs.
  // `left` holds the rows that each layer has still to compute.
  void Pull(int first, int index, int32_t end, std::vector<IndexRange>& left, Part& part) const {
    IndexRange& own = left[index - first];
    const int32_t band = BandRows(Output(index).shape);
    while (own.begin < std::min(end, own.end)) {
      const IndexRange rows = {own.begin, own.begin + std::min(band, own.size())};
      ForEachNeed(first, index, rows, [&](int writer, IndexRange needed) {
        if (needed.size() > 0) Pull(first, writer, needed.end, left, part);
      });
      part.calls.push_back({index - first, rows});
      own.begin = rows.end;
      if (static_cast<size_t>(index - first) == part.rings.size()) continue;

      Ring& ring = part.rings[index - first];
      int32_t oldest = rows.begin;
      for (int reader = index + 1; reader <= last_reader_[program_.layers[index].output];
           ++reader) {
        if (left[reader - first].size() == 0) continue;
        ForEachNeed(first, reader, left[reader - first], [&](int writer, IndexRange needed) {
          if (writer == index) oldest = std::min(oldest, std::max(needed.begin, ring.first_row));
        });
      }
      // Whole bands, so that none of them wraps around.
      ring.rows = std::max(ring.rows, RoundUp(rows.end - oldest, band));
    }
  }

  Part MakePart(int first, int last, IndexRange rows) const {
    std::vector<IndexRange> left = RowsNeeded(first, last, rows);
    Part part;
    for (int index = first; index < last; ++index) {
      part.rings.push_back({.first_row = left[index - first].begin, .rows = 1});
    }
    Pull(first, last, rows.end, left, part);
    for (int index = first; index < last; ++index) {
      Ring& ring = part.rings[index - first];
      ring.rows = std::min(ring.rows, Output(index).shape.height);
      ring.offset = part.scratch_offset;
      part.scratch_offset += RoundUp(Output(index).row_bytes() * ring.rows, kCacheLine);
    }
    return part;
  }

  Chain MakeChain(int first, int last) const {
    Chain chain{.first_layer = first, .last_layer = last};
    size_t layer_scratch = 0;
    std::vector<std::string> names;
    for (int index = first; index <= last; ++index) {
      const Layer& layer = program_.layers[index];
      layer_scratch = std::max(layer_scratch, RoundUp(layer.scratch_bytes, kCacheLine));
      if (!layer.name.empty()) names.push_back(layer.name);
    }
    chain.name = ChainName(std::move(names));
    chain.parts_share_channels = SharesChannels(first, last);
    const int parts = PartCount(first, last);
    for (int part = 0; part < parts; ++part) {
      chain.parts.push_back(MakePart(
          first, last,
          chain.parts_share_channels ? PartRows(last, 0, 1) : PartRows(last, part, parts)));
      chain.part_bytes =
          std::max(chain.part_bytes, chain.parts.back().scratch_offset + layer_scratch);
    }
    return chain;
  }

  Status PlaceBuffers(Allocator& allocator) {
    std::vector<int32_t> chain_of_layer;
    for (size_t index = 0; index < schedule_.chains.size(); ++index) {
      chain_of_layer.resize(schedule_.chains[index].last_layer + 1, static_cast<int32_t>(index));
    }
    // Two for each chain: its parts' own memory, and its output.
    std::vector<BufferUse> uses;
    for (const Chain& chain : schedule_.chains) {
      const int32_t step = chain_of_layer[chain.last_layer];
      const Buffer& output = Output(chain.last_layer);
      const int reader = last_reader_[program_.layers[chain.last_layer].output];
      uses.push_back({chain.part_bytes * chain.parts.size(), step, step});
      uses.push_back({output.tensor == kNoTensor ? output.bytes() : 0, step,
                      reader < 0 ? step : chain_of_layer[reader]});
    }
    LISSOM_ASSIGN(schedule_.scratch_bytes, PlanMemory(uses, kCacheLine, allocator));
    schedule_.offsets.assign(program_.buffers.size(), 0);
    for (size_t index = 0; index < schedule_.chains.size(); ++index) {
      Chain& chain = schedule_.chains[index];
      chain.offset = uses[2 * index].offset;
      schedule_.offsets[program_.layers[chain.last_layer].output] = uses[2 * index + 1].offset;
    }
    return OkStatus();
  }

  const Program& program_;
  int threads_;
  std::vector<int> last_reader_;    // By buffer.
  std::vector<bool> needed_whole_;  // By buffer: read through an alias, or outside the partition.
  Schedule schedule_;
};

}  // namespace

Result<Schedule> MakeSchedule(const Program& program, int threads, Allocator& allocator) {
  return Scheduler(program, threads).Run(allocator);
}

}  // namespace lissom::cpu
