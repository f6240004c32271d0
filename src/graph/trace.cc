// Writes the trace in Chrome's Trace Event format, whose times are microseconds.
#include <algorithm>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "graph/scheduler.h"
#include "lissom/graph/graph_profiler.h"

namespace lissom {

absl::StatusOr<std::string> GraphProfiler::TraceJson() const {
  using nlohmann::json;
  if (scheduler_ == nullptr || scheduler_->plan().profiler.trace_capacity == 0) {
    return absl::FailedPreconditionError(
        "the config needs profiler_config { trace_enabled: true }");
  }
  graph::RunSnapshot run = scheduler_->Snapshot(false, true);
  std::ranges::sort(run.trace, {}, &graph::TraceEvent::start_ns);

  // One event at a time, since a whole trace as a JSON value would be many times its size.
  std::string text = R"({"traceEvents": [)";
  const char* separator = "\n";
  const auto write = [&](const json& event) {
    text += std::exchange(separator, ",\n");
    text += event.dump(-1, ' ', false, json::error_handler_t::replace);
  };
  std::set<int> threads;
  for (const graph::TraceEvent& event : run.trace) {
    if (threads.insert(event.thread).second) {
      const std::string name =
          event.thread == 0 ? "caller" : "worker " + std::to_string(event.thread);
      write({{"name", "thread_name"},
             {"ph", "M"},
             {"pid", 1},
             {"tid", event.thread + 1},
             {"args", {{"name", name}}}});
    }
    json call = {{"name", run.nodes[event.node].name},
                 {"cat", graph::CallName(event.call)},
                 {"ph", "X"},
                 {"pid", 1},
                 {"tid", event.thread + 1},
                 {"ts", static_cast<double>(event.start_ns) / 1e3},
                 {"dur", static_cast<double>(event.duration_ns) / 1e3}};
    if (event.timestamp.IsRangeValue()) call["args"]["timestamp_us"] = event.timestamp.Value();
    write(call);
  }
  return text + "\n]}\n";
}

absl::Status GraphProfiler::WriteTrace(const std::string& path) const {
  MP_ASSIGN_OR_RETURN(const std::string text, TraceJson());
  std::ofstream file(path);
  file << text;
  file.close();
  return file ? absl::OkStatus() : absl::ErrnoToStatus(errno != 0 ? errno : EIO, "writing " + path);
}

}  // namespace lissom
