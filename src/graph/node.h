// One calculator during one run.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/input_set.h"
#include "graph/measurements.h"

namespace lissom::graph {

struct Stream {
  std::vector<InputQueue*> consumers;
  Timestamp bound = Timestamp::PreStream();
  Packet header;
  // For graph inputs.
  int64_t accepted = 0;
  int64_t refused = 0;
};

struct SidePacket {
  Packet packet;
  bool settled = false;  // It is set, or never will be.
  std::vector<Node*> readers;
};

// The scheduler's lock guards all of a node, except that the thread in Run has the calculator and
// its context to itself.
class Node {
 public:
  enum class Phase : uint8_t { kUnopened, kOpen, kClosed };
  enum class Activity : uint8_t { kIdle, kToCheck, kQueued, kRunning };

  // `instance` is null unless the node is an observer.
  Node(const NodePlan& node_plan, int position, const GraphPlan& graph, RunEnvironment* environment,
       std::unique_ptr<CalculatorBase> instance);

  // One of these comes before each Run.
  absl::Status PrepareOpen(std::span<const Stream> streams, std::span<const SidePacket> sides);
  void PrepareProcess(Timestamp time);
  void PrepareClose(const absl::Status& graph_status);

  // Makes the call, without the lock. The calculator is destroyed if no call will follow.
  absl::Status Run();

  // After Run: calls deliver(stream, packets, bound) for every output.
  template <typename Deliver>
  void TakeOutputs(const Deliver& deliver) {
    const int* stream = plan.outputs.data();
    for (OutputStream& output : context_.outputs_) {
      deliver(*stream++, std::span(output.added_), output.bound_);
      output.added_.clear();
    }
  }
  // After Run: adds what the calculator said it dropped to the queues' counts.
  void CollectDrops() {
    InputQueue* queue = inputs.queues.data();
    for (InputStream& input : context_.inputs_) {
      (queue++)->dropped += std::exchange(input.dropped_, 0);
    }
  }
  // Moves the bounds of outputs that have an offset, given that no input below `bound` follows.
  void PassBound(Timestamp bound) {
    for (OutputStream& output : context_.outputs_) {
      if (output.has_offset_) output.SetNextTimestampBound(bound + output.offset_);
    }
  }

  // Such as "Process at 100".
  std::string DescribeCall() const;
  Timestamp InputTimestamp() const { return context_.input_timestamp_; }
  const Packet& OutputHeader(int id) const { return context_.outputs_.begin()[id].header_; }
  const Packet& SideOutput(int id) const {
    return context_.output_side_packets_.begin()[id].packet_;
  }

  const NodePlan& plan;
  const int index;
  const bool is_source;
  Phase phase = Phase::kUnopened;
  Activity activity = Activity::kIdle;
  Call call = Call::kOpen;
  bool stopped = false;  // A source that is to be closed.
  // While positive, the node counts as slow. See Scheduler.
  uint8_t slow_credit = 2;
  uint8_t calls_until_timed = 0;
  int unsettled_side_outputs;
  int missing_for_open = 0;  // Side packets and unopened producers.
  int64_t origin_ns = 0;     // When the data of the present call entered the graph.
  InputSet inputs;
  std::unique_ptr<NodeTimes> times;  // Null unless profiled.
  std::vector<int> unread_outputs;   // Ids of outputs that have no consumer.

 private:
  absl::Status CallCalculator();

  std::unique_ptr<CalculatorBase> calculator_;
  CalculatorContext context_;
};

}  // namespace lissom::graph
