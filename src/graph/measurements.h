// What the profiler records. Its size does not depend on the length of a run.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <vector>

#include "graph/plan.h"

namespace lissom::graph {

using Clock = std::chrono::steady_clock;

inline int64_t NowNs() { return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(); }

enum class Call : uint8_t { kOpen, kProcess, kClose };

inline const char* CallName(Call call) {
  return call == Call::kOpen ? "Open" : call == Call::kProcess ? "Process" : "Close";
}

class Histogram {
 public:
  explicit Histogram(const ProfilerSettings& settings)
      : interval_usec(settings.interval_usec), interval_counts(settings.intervals) {}

  void Add(int64_t ns);
  // The time that `fraction` of the samples do not exceed.
  double PercentileNs(double fraction) const;

  int64_t samples = 0;
  int64_t total_ns = 0;
  int64_t max_ns = 0;
  int64_t interval_usec;
  std::vector<int64_t> interval_counts;

 private:
  // Eight buckets for each power of two, up to about an hour.
  std::array<int64_t, 8 * 40> buckets_{};
};

struct NodeTimes {
  NodeTimes(const ProfilerSettings& settings, size_t input_count)
      : process(settings),
        input_latency(settings),
        output_latency(settings),
        queue_latency(input_count, Histogram(settings)) {}

  int64_t open_ns = 0;
  int64_t close_ns = 0;
  Histogram process;
  Histogram input_latency;
  Histogram output_latency;
  std::vector<Histogram> queue_latency;
};

struct TraceEvent {
  int64_t start_ns;  // Since the run began.
  int64_t duration_ns;
  Timestamp timestamp;
  int node;
  int16_t thread;
  Call call;
};

// A copy of a run's figures, to be formatted without holding up the graph.
struct NodeSnapshot {
  std::string name;
  std::unique_ptr<NodeTimes> times;
  std::vector<bool> back_edges;
  size_t first_stream;  // Of its inputs, in the stream statistics.
};

}  // namespace lissom::graph
