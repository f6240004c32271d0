#include "lissom/graph/graph_profiler.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "graph/scheduler.h"
#include "mediapipe/framework/calculator_profile.pb.h"

namespace lissom {
namespace {

using graph::Histogram;

double Microseconds(double ns) { return ns / 1e3; }

void Export(const Histogram& histogram, TimeHistogram* out) {
  out->set_total(histogram.total_ns / 1000);
  out->set_interval_size_usec(histogram.interval_usec);
  out->set_num_intervals(std::ssize(histogram.interval_counts));
  for (const int64_t count : histogram.interval_counts) out->add_count(count);
  out->set_samples(histogram.samples);
  out->set_p50_usec(Microseconds(histogram.PercentileNs(0.5)));
  out->set_p90_usec(Microseconds(histogram.PercentileNs(0.9)));
  out->set_p99_usec(Microseconds(histogram.PercentileNs(0.99)));
  out->set_max_usec(Microseconds(histogram.max_ns));
}

// The nodes that took most time come first.
std::string NodeTable(std::vector<graph::NodeSnapshot> nodes) {
  std::erase_if(nodes,
                [](const auto& node) { return !node.times || !node.times->process.samples; });
  if (nodes.empty()) return "";
  std::ranges::sort(nodes, std::greater(),
                    [](const auto& node) { return node.times->process.total_ns; });
  std::string text =
      absl::StrFormat("%9s %10s %10s %10s %14s %14s  %s\n", "calls", "total ms", "p50 us", "p99 us",
                      "latency p50 us", "latency p99 us", "node");
  for (const graph::NodeSnapshot& node : nodes) {
    const Histogram& process = node.times->process;
    const Histogram& latency = node.times->output_latency;
    absl::StrAppendFormat(
        &text, "%9d %10.2f %10.1f %10.1f %14.1f %14.1f  %s\n", process.samples,
        Microseconds(process.total_ns) / 1e3, Microseconds(process.PercentileNs(0.5)),
        Microseconds(process.PercentileNs(0.99)), Microseconds(latency.PercentileNs(0.5)),
        Microseconds(latency.PercentileNs(0.99)), node.name);
  }
  return text;
}

std::string StreamTable(std::vector<StreamStats> streams) {
  std::erase_if(streams, [](const auto& s) { return s.dropped == 0 && s.peak_queue_size <= 1; });
  if (streams.empty()) return "";
  std::string text = absl::StrFormat("%9s %10s %10s  %s\n", "packets", "dropped", "peak queue",
                                     "stream -> consumer");
  for (const StreamStats& stream : streams) {
    absl::StrAppendFormat(&text, "%9d %10d %10d  %s -> %s\n", stream.packets, stream.dropped,
                          stream.peak_queue_size, stream.stream, stream.consumer);
  }
  return text;
}

}  // namespace

std::vector<StreamStats> GraphProfiler::GetStreamStats() const {
  if (scheduler_ == nullptr) return {};
  return scheduler_->Snapshot(false, false).streams;
}

absl::Status GraphProfiler::GetCalculatorProfiles(std::vector<CalculatorProfile>* profiles) const {
  if (scheduler_ == nullptr || !scheduler_->plan().profiler.enabled) {
    return absl::FailedPreconditionError(
        "the config needs profiler_config { enable_profiler: true }");
  }
  const graph::RunSnapshot run = scheduler_->Snapshot(true, false);
  profiles->clear();
  // Observers, which come last, are not calculators.
  for (size_t i = 0; i < std::min(run.nodes.size(), scheduler_->plan().nodes.size()); ++i) {
    const graph::NodeSnapshot& node = run.nodes[i];
    CalculatorProfile& profile = profiles->emplace_back();
    profile.set_name(node.name);
    profile.set_open_runtime(node.times->open_ns / 1000);
    profile.set_close_runtime(node.times->close_ns / 1000);
    Export(node.times->process, profile.mutable_process_runtime());
    Export(node.times->input_latency, profile.mutable_process_input_latency());
    Export(node.times->output_latency, profile.mutable_process_output_latency());
    for (size_t id = 0; id < node.back_edges.size(); ++id) {
      const StreamStats& stats = run.streams[node.first_stream + id];
      StreamProfile& stream = *profile.add_input_stream_profiles();
      stream.set_name(stats.stream);
      stream.set_back_edge(node.back_edges[id]);
      Export(node.times->queue_latency[id], stream.mutable_latency());
      stream.set_packets(stats.packets);
      stream.set_dropped(stats.dropped);
      stream.set_queue_size(stats.queue_size);
      stream.set_peak_queue_size(stats.peak_queue_size);
    }
  }
  return absl::OkStatus();
}

std::string GraphProfiler::Report() const {
  if (scheduler_ == nullptr) return "";
  graph::RunSnapshot run = scheduler_->Snapshot(true, false);
  const std::string nodes = NodeTable(std::move(run.nodes));
  const std::string streams = StreamTable(std::move(run.streams));
  return nodes + (nodes.empty() || streams.empty() ? "" : "\n") + streams;
}

}  // namespace lissom
