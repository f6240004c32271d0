// A checked graph: what stays the same from run to run. Free of protobuf, so cheap to include.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lissom/graph/calculator_framework.h"

namespace lissom {
struct GraphFile;
}  // namespace lissom

namespace lissom::graph {

struct FlatGraph;
class SubgraphLibrary;

inline constexpr size_t kNoLimit = SIZE_MAX;

// -1, like any negative size, means no limit.
inline size_t QueueLimit(int size) { return size < 0 ? kNoLimit : size == 0 ? 1 : size; }

// How a node's inputs are grouped into calls.
struct InputPolicy {
  enum class Kind { kDefault, kImmediate, kSyncSet, kFixedSize };

  Kind kind = Kind::kDefault;
  std::vector<std::vector<int>> sets;  // Inputs that are aligned by timestamp, by id.
  bool process_bounds = false;
  // For kFixedSize.
  size_t trigger_size = 0;
  size_t target_size = 0;
  bool cut_only_if_all_trigger = false;
};

struct NodePlan {
  NodePlan() = default;
  NodePlan(const NodePlan&) = delete;

  // Runs GetContract for `node` and checks the outcome against it.
  absl::Status Load(const CalculatorGraphConfig_Node& node, const CalculatorGraphConfig& graph);
  // A node of the framework's own that only reads `stream`.
  void LoadObserver(int stream, const std::string& stream_name);

  bool IsSource() const { return inputs.empty() && !outputs.empty(); }
  const PacketTypeSet& InputPorts() const { return contract.inputs_; }
  const PacketTypeSet& OutputPorts() const { return contract.outputs_; }
  const PacketTypeSet& SideInputPorts() const { return contract.input_side_packets_; }
  const PacketTypeSet& SideOutputPorts() const { return contract.output_side_packets_; }
  const std::optional<TimestampDiff>& Offset() const { return contract.offset_; }
  const std::map<std::string, ServiceRequest>& Services() const { return contract.services_; }

  std::string name;
  std::string type;
  std::string description;  // To start a message with.
  int group = -1;
  CalculatorFactory factory{};
  const CalculatorGraphConfig_Node* config = nullptr;
  std::vector<std::shared_ptr<const google::protobuf::Message>> options;
  CalculatorContract contract{this};
  InputPolicy policy;
  int source_layer = 0;
  size_t queue_limit = kNoLimit;

  // By port id: indices into the graph's streams and side packets.
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<int> side_inputs;
  std::vector<int> side_outputs;
  std::vector<bool> back_edges;

  // A feeder is a graph input or a source node. Graph inputs are numbered first.
  int feeder = -1;
  std::vector<uint64_t> upstream_feeders;  // One bit each.
};

// A stream or a side packet.
struct Link {
  std::string name;
  int producer = -1;  // A node, or -1 if it comes from outside.
  TypeList types;
};

struct LinkTable {
  // -1 if there is none.
  int IndexOf(std::string_view name) const {
    const auto found = indices.find(name);
    return found != indices.end() ? found->second : -1;
  }
  // Fails with the nearest name.
  absl::StatusOr<int> Find(std::string_view name) const;
  int Add(const std::string& name, int producer);

  const char* kind;
  std::vector<Link> links;
  std::map<std::string, int, std::less<>> indices;
};

struct ProfilerSettings {
  bool enabled = false;
  int64_t interval_usec = 0;
  int64_t intervals = 0;
  size_t trace_capacity = 0;  // 0 for no trace.
  std::string trace_path;
};

struct GraphPlan {
  // Whether packets of `stream` stem from the feeder, back edges aside.
  bool Feeds(int feeder, int stream) const {
    const int producer = streams.links[stream].producer;
    if (producer < 0) return feeder == stream;
    return (nodes[producer]->upstream_feeders[feeder / 64] >> (feeder % 64) & 1) != 0;
  }

  std::shared_ptr<const FlatGraph> flat;
  std::vector<std::unique_ptr<NodePlan>> nodes;  // Producers come before their consumers.
  LinkTable streams{"stream"};                   // Graph inputs come first.
  LinkTable side_packets{"side packet"};
  int input_count = 0;
  std::vector<int> outputs;

  int thread_count = 0;  // 0 for the caller's thread.
  size_t queue_limit = kNoLimit;
  bool report_deadlock = false;
  ProfilerSettings profiler;
};

absl::StatusOr<GraphPlan> MakePlan(const GraphFile& file, SubgraphLibrary* library);

// Narrows the types of every link to those that all its ports accept, following SetSameAs.
absl::Status ResolveTypes(GraphPlan* plan);

std::string ToDot(const GraphPlan& plan);

}  // namespace lissom::graph
