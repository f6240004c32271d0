// Where a graph's time and packets went. Figures cover the present or latest run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lissom/graph/forward.h"

namespace lissom {

// One stream as one of its consumers sees it.
struct StreamStats {
  std::string stream;
  std::string consumer;  // A node's name, "observer", "poller", or "graph input" for refusals.
  int64_t packets = 0;   // Arrived, the dropped ones included.
  int64_t dropped = 0;   // By a stream handler, the calculator, a closed node or a failed run.
  int64_t queue_size = 0;
  int64_t peak_queue_size = 0;
  int64_t queue_limit = 0;  // -1 for none. Above the configured one after a deadlock.
};

// May be used from any thread, during a run too.
class GraphProfiler {
 public:
  // Always available.
  std::vector<StreamStats> GetStreamStats() const;

  // One per node. Needs `profiler_config { enable_profiler: true }`, and
  // "mediapipe/framework/calculator_profile.pb.h" for the type.
  absl::Status GetCalculatorProfiles(std::vector<CalculatorProfile>* profiles) const;

  // Tables for people: the nodes if the profiler is enabled, then the streams that queued or
  // dropped packets.
  std::string Report() const;

  // The newest calls as Chrome trace JSON, which Perfetto opens. Needs `trace_enabled`.
  absl::StatusOr<std::string> TraceJson() const;
  absl::Status WriteTrace(const std::string& path) const;

 private:
  friend class CalculatorGraph;
  graph::Scheduler* scheduler_ = nullptr;
};

}  // namespace lissom
