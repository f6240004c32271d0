// Describes a run: what is waiting for what, and the figures for the profiler.
#include <algorithm>

#include "absl/strings/str_join.h"
#include "graph/errors.h"
#include "graph/scheduler.h"

namespace lissom::graph {
namespace {

std::string ConsumerName(const InputQueue& queue) {
  return queue.node != nullptr ? queue.node->plan.name : "poller";
}

// An empty input on which a packet at `time` could still come, or null.
const InputQueue* Unsettled(const Node& node, Timestamp time, bool back_edges_too) {
  for (const InputQueue& queue : node.inputs.queues) {
    if (queue.packets.empty() && queue.bound <= time && (back_edges_too || !queue.back_edge)) {
      return &queue;
    }
  }
  return nullptr;
}

}  // namespace

std::string Scheduler::DescribeFullQueue(int feeder) const {
  for (const InputQueue* queue : full_queues_) {
    if (!plan_.Feeds(feeder, queue->stream)) continue;
    return absl::StrCat("the queue of stream ", Quoted(plan_.streams.links[queue->stream].name),
                        " at ", queue->node != nullptr ? Quoted(ConsumerName(*queue)) : "a poller",
                        " is full, with ", queue->packets.size(), " packets");
  }
  return "";
}

// Empty if the node is not held up.
std::string Scheduler::DescribeNode(const Node& node) const {
  const auto stream_name = [&](const InputQueue& queue) {
    return Quoted(plan_.streams.links[queue.stream].name);
  };
  if (node.activity == Node::Activity::kRunning) return "is in " + node.DescribeCall();
  if (node.phase == Node::Phase::kUnopened) {
    for (const int side : node.plan.side_inputs) {
      const Link& link = plan_.side_packets.links[side];
      if (link.producer < 0 || side_packets_[side].settled) continue;
      return absl::StrCat("waits for side packet ", Quoted(link.name), " from node ",
                          Quoted(plan_.nodes[link.producer]->name));
    }
  }
  if (node.phase != Node::Phase::kOpen || node.activity != Node::Activity::kIdle) return "";
  if (node.is_source) {
    if (IsThrottled(node.plan.feeder)) return "waits, as " + DescribeFullQueue(node.plan.feeder);
    const int layer = sources_[0]->plan.source_layer;
    return layer == node.plan.source_layer ? "" : absl::StrCat("waits for source layer ", layer);
  }

  const InputQueue* held = nullptr;
  for (const InputQueue& queue : node.inputs.queues) {
    if (!queue.packets.empty() && (held == nullptr || queue.Front() < held->Front())) held = &queue;
  }
  const InputQueue* awaited = held != nullptr ? Unsettled(node, held->Front(), true) : nullptr;
  if (awaited == nullptr) return "";
  // Follows the wait upstream, to where the time went missing.
  const InputQueue* cause = awaited;
  int producer = -1;
  while ((producer = plan_.streams.links[cause->stream].producer) >= 0) {
    const InputQueue* earlier = Unsettled(*nodes_[producer], held->Front(), false);
    if (earlier == nullptr) break;
    cause = earlier;
  }
  return absl::StrCat(
      "has a packet at ", held->Front().DebugString(), " on ", stream_name(*held),
      " and waits for stream ", stream_name(*awaited), ": ",
      producer < 0 ? "the application" : "node " + Quoted(plan_.nodes[producer]->name),
      " has sent neither a packet nor a later bound on ", stream_name(*cause));
}

std::string Scheduler::DescribeStall() const {
  constexpr size_t kMaxLines = 50;
  if (state_ != State::kRunning) return "no run is going on";
  std::vector<std::string> lines;
  for (size_t i = 0; i < nodes_.size() && lines.size() < kMaxLines; ++i) {
    const std::string state = DescribeNode(*nodes_[i]);
    if (!state.empty()) lines.push_back(nodes_[i]->plan.description + " " + state);
  }
  for (int input = 0; input < plan_.input_count && lines.size() < kMaxLines; ++input) {
    if (streams_[input].bound == Timestamp::Done()) continue;
    lines.push_back("input stream " + Quoted(plan_.streams.links[input].name) +
                    (IsThrottled(input) ? " waits, as " + DescribeFullQueue(input) : " is open"));
  }
  if (lines.size() == kMaxLines) lines.emplace_back("...");
  return lines.empty() ? "no node is held up" : absl::StrJoin(lines, "\n");
}

std::string Scheduler::StallReport() {
  const Lock lock(this);
  return DescribeStall();
}

RunSnapshot Scheduler::Snapshot(bool with_times, bool with_trace) {
  const Lock lock(this);
  RunSnapshot snapshot;
  if (streams_.empty() && nodes_.empty()) return snapshot;
  const auto add = [&](const InputQueue& queue) {
    snapshot.streams.push_back(
        {plan_.streams.links[queue.stream].name, ConsumerName(queue), queue.arrived, queue.dropped,
         static_cast<int64_t>(queue.packets.size()), static_cast<int64_t>(queue.peak),
         queue.limit == kNoLimit ? -1 : static_cast<int64_t>(queue.limit)});
  };
  for (int input = 0; input < plan_.input_count; ++input) {
    const Stream& stream = streams_[input];
    snapshot.streams.push_back({plan_.streams.links[input].name, "graph input",
                                stream.accepted + stream.refused, stream.refused, 0, 0, -1});
  }
  for (const auto& node : nodes_) {
    NodeSnapshot& copy = snapshot.nodes.emplace_back(
        NodeSnapshot{node->plan.name, nullptr, node->plan.back_edges, snapshot.streams.size()});
    if (node->plan.config == nullptr) {
      copy.name += " of " + plan_.streams.links[node->plan.inputs[0]].name;
    }
    if (with_times && node->times != nullptr)
      copy.times = std::make_unique<NodeTimes>(*node->times);
    std::ranges::for_each(node->inputs.queues, add);
  }
  for (const Stream& stream : streams_) {
    for (const InputQueue* queue : stream.consumers) {
      if (queue->node == nullptr) add(*queue);
    }
  }
  if (with_trace) snapshot.trace = trace_;
  return snapshot;
}

}  // namespace lissom::graph
