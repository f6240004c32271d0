#include "graph/node.h"

#include <algorithm>

#include "graph/errors.h"

namespace lissom::graph {

Node::Node(const NodePlan& node_plan, int position, const GraphPlan& graph,
           RunEnvironment* environment, std::unique_ptr<CalculatorBase> instance)
    : plan(node_plan),
      index(position),
      is_source(plan.IsSource()),
      unsettled_side_outputs(static_cast<int>(plan.side_outputs.size())),
      inputs(plan.policy, plan.inputs.size()),
      calculator_(std::move(instance)),
      context_(&plan, environment) {
  context_.inputs_ = InputStreamShardSet(plan.InputPorts());
  context_.outputs_ = OutputStreamShardSet(plan.OutputPorts());
  context_.input_side_packets_ = PacketSet(plan.SideInputPorts());
  context_.output_side_packets_ = OutputSidePacketSet(plan.SideOutputPorts());
  for (size_t id = 0; id < plan.inputs.size(); ++id) {
    context_.inputs_.begin()[id].name_ = &graph.streams.links[plan.inputs[id]].name;
    InputQueue& queue = inputs.queues[id];
    queue.node = this;
    queue.stream = plan.inputs[id];
    queue.back_edge = plan.back_edges[id];
    queue.limit = plan.queue_limit;
  }
  const auto describe = [](auto& ports, const std::vector<int>& links, const LinkTable& table) {
    for (size_t id = 0; id < links.size(); ++id) {
      ports.begin()[id].name_ = &table.links[links[id]].name;
      ports.begin()[id].types_ = &table.links[links[id]].types;
    }
  };
  describe(context_.outputs_, plan.outputs, graph.streams);
  describe(context_.output_side_packets_, plan.side_outputs, graph.side_packets);
  if (plan.Offset()) context_.SetOffset(*plan.Offset());
  if (graph.profiler.enabled)
    times = std::make_unique<NodeTimes>(graph.profiler, plan.inputs.size());
}

absl::Status Node::PrepareOpen(std::span<const Stream> streams, std::span<const SidePacket> sides) {
  call = Call::kOpen;
  context_.input_timestamp_ = Timestamp::Unstarted();
  for (size_t id = 0; id < plan.inputs.size(); ++id) {
    context_.inputs_.begin()[id].header_ = streams[plan.inputs[id]].header;
  }
  const PacketTypeSet& ports = plan.SideInputPorts();
  for (CollectionItemId id = ports.BeginId(); id < ports.EndId(); ++id) {
    const Packet& packet = sides[plan.side_inputs[id.value()]].packet;
    if (packet.IsEmpty() && !ports.Get(id).IsOptional()) {
      return absl::FailedPreconditionError(
          absl::StrCat(plan.description, ": the producer of side packet ",
                       Quoted(ports.Names()[id.value()]), " closed without setting it"));
    }
    context_.input_side_packets_.Get(id) = packet;
  }
  return absl::OkStatus();
}

void Node::PrepareProcess(Timestamp time) {
  call = Call::kProcess;
  context_.input_timestamp_ = time;
  InputStream* ports = context_.inputs_.begin();
  const int64_t now = times != nullptr ? NowNs() : 0;
  origin_ns = now;
  inputs.Select(time, [&](int id) {
    QueuedPacket queued = inputs.queues[id].packets.Pop();
    ports[id].packet_ = std::move(queued.packet);
    if (times != nullptr) {
      times->queue_latency[id].Add(now - queued.queued_ns);
      // What comes round a loop is older than the frame being worked on.
      if (!inputs.queues[id].back_edge) origin_ns = std::min(origin_ns, queued.origin_ns);
    }
  });
  for (const InputQueue& queue : inputs.queues) {
    InputStream& port = *ports++;
    port.done_ = queue.IsDrained();
    if (port.packet_.Timestamp() == Timestamp::Unset()) {
      port.packet_ = Packet().At(queue.Front().PreviousAllowedInStream());
    }
  }
}

void Node::PrepareClose(const absl::Status& graph_status) {
  call = Call::kClose;
  context_.input_timestamp_ = Timestamp::Done();
  context_.graph_status_ = graph_status;
  for (InputStream& input : context_.inputs_) input.done_ = true;
  origin_ns = times != nullptr ? NowNs() : 0;
}

std::string Node::DescribeCall() const {
  const bool has_time = call == Call::kProcess && !is_source;
  return CallName(call) + (has_time ? " at " + InputTimestamp().DebugString() : "");
}

absl::Status Node::CallCalculator() {
  if (call == Call::kProcess) return calculator_->Process(&context_);
  if (call == Call::kClose) return calculator_->Close(&context_);
  if (calculator_ == nullptr) calculator_ = plan.factory.create();
  return calculator_->Open(&context_);
}

absl::Status Node::Run() {
  absl::Status status = CatchExceptions([this] { return CallCalculator(); });
  // Values are released here, so that their destructors do not run under the lock.
  for (InputStream& input : context_.inputs_) input.packet_ = Packet();
  for (const int id : unread_outputs) context_.outputs_.begin()[id].added_.clear();

  if (call == Call::kProcess) {
    const Timestamp time = context_.input_timestamp_;
    if (is_source) return status;
    if (time == Timestamp::PreStream()) {
      for (OutputStream& output : context_.outputs_) {
        if (output.has_offset_) output.SetNextTimestampBound(Timestamp::Min());
      }
    } else {
      PassBound(time == Timestamp::Max() ? Timestamp::PostStream() : time.NextAllowedInStream());
    }
  } else if (call == Call::kClose || !status.ok()) {
    for (OutputStream& output : context_.outputs_) output.Close();
    calculator_.reset();
  }
  return status;
}

}  // namespace lissom::graph
