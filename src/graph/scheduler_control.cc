// Starting, feeding, polling and ending a run.
#include <algorithm>

#include "graph/errors.h"
#include "graph/packet_rules.h"
#include "graph/scheduler.h"

namespace lissom::graph {
namespace {

class Observer : public CalculatorBase {
 public:
  explicit Observer(const Sink& sink) : sink_(sink) {}
  absl::Status Process(CalculatorContext* cc) override {
    return sink_.callback(cc->Inputs().begin()->Value());
  }

 private:
  const Sink& sink_;
};

absl::Status RunGoingOn() {
  return absl::FailedPreconditionError("a run is going on; call WaitUntilDone first");
}

}  // namespace

Scheduler::Scheduler(GraphPlan plan, std::shared_ptr<RunEnvironment> environment)
    : plan_(std::move(plan)), environment_(std::move(environment)) {}

absl::Status Scheduler::RequireNoRun() {
  const Lock lock(this);
  return state_ == State::kRunning ? RunGoingOn() : absl::OkStatus();
}

absl::Status Scheduler::RequireRun() const {
  if (!error_.ok() || state_ == State::kRunning) return error_;
  return absl::FailedPreconditionError(state_ == State::kNew ? "call StartRun first"
                                                             : "the run has ended");
}

absl::StatusOr<int> Scheduler::FindInput(std::string_view name) const {
  const int index = plan_.streams.IndexOf(name);
  if (index >= 0 && index < plan_.input_count) return index;
  std::vector<std::string> names(plan_.input_count);
  for (int i = 0; i < plan_.input_count; ++i) names[i] = plan_.streams.links[i].name;
  return absl::NotFoundError("the graph has no input stream " + Quoted(name) +
                             Suggestion(name, names));
}

absl::StatusOr<Sink*> Scheduler::AddSink(std::string_view stream,
                                         std::function<absl::Status(const Packet&)> callback,
                                         bool wants_bounds) {
  MP_ASSIGN_OR_RETURN(const int index, plan_.streams.Find(stream));
  const Lock lock(this);
  if (state_ == State::kRunning) return RunGoingOn();
  Sink& sink = sinks_.emplace_back();
  sink.stream = index;
  sink.wants_bounds = wants_bounds;
  sink.callback = std::move(callback);
  sink.queue.limit = sink.plan.queue_limit = plan_.queue_limit;
  if (sink.callback) sink.plan.LoadObserver(index, plan_.streams.links[index].name);
  return &sink;
}

absl::Status Scheduler::SetInputLimit(std::string_view stream, int size) {
  MP_ASSIGN_OR_RETURN(const int input, FindInput(stream));
  const Lock lock(this);
  if (state_ == State::kRunning) return RunGoingOn();
  input_limits_[input] = QueueLimit(size);
  return absl::OkStatus();
}

absl::Status Scheduler::CheckRunInputs(const PacketMap& side_packets,
                                       const PacketMap& headers) const {
  std::vector<std::string> unused;
  for (const auto& [name, packet] : side_packets) {
    const int index = plan_.side_packets.IndexOf(name);
    if (index < 0) {
      unused.push_back(name);
      continue;
    }
    const Link& link = plan_.side_packets.links[index];
    if (link.producer >= 0) {
      return Invalid("side packet ", Quoted(name), " was given, but is produced at ",
                     plan_.nodes[link.producer]->description);
    }
    MP_RETURN_IF_ERROR(CheckSidePacket(name, link.types, packet));
  }
  for (const auto& [name, header] : headers) MP_RETURN_IF_ERROR(FindInput(name).status());
  for (const auto& node : plan_.nodes) {
    for (size_t id = 0; id < node->side_inputs.size(); ++id) {
      const Link& link = plan_.side_packets.links[node->side_inputs[id]];
      if (link.producer < 0 && !side_packets.contains(link.name) &&
          !node->SideInputPorts().begin()[id].IsOptional()) {
        return Invalid(node->description, ": side packet ", Quoted(link.name), " was not given",
                       unused.empty() ? "" : "; no node reads " + Quoted(unused[0]));
      }
    }
    for (const auto& [key, request] : node->Services()) {
      if (!request.IsOptional() && !environment_->services.contains(key)) {
        return absl::FailedPreconditionError(absl::StrCat(
            node->description, ": service ", Quoted(key), " was not given to SetServiceObject"));
      }
    }
  }
  return absl::OkStatus();
}

void Scheduler::BuildRun(const PacketMap& side_packets, const PacketMap& headers) {
  streams_.resize(plan_.streams.links.size());
  side_packets_.resize(plan_.side_packets.links.size());
  for (const auto& [name, header] : headers) streams_[plan_.streams.IndexOf(name)].header = header;
  for (const auto& [name, packet] : side_packets) {
    const int index = plan_.side_packets.IndexOf(name);
    if (index >= 0) side_packets_[index] = {packet, true};
  }

  const auto add_node = [&](const NodePlan& plan, std::unique_ptr<CalculatorBase> instance) {
    Node& node = *nodes_.emplace_back(std::make_unique<Node>(
        plan, static_cast<int>(nodes_.size()), plan_, environment_.get(), std::move(instance)));
    for (InputQueue& queue : node.inputs.queues) {
      streams_[queue.stream].consumers.push_back(&queue);
      node.missing_for_open += !queue.back_edge && queue.stream >= plan_.input_count;
      if (const auto limit = input_limits_.find(queue.stream); limit != input_limits_.end()) {
        queue.limit = limit->second;
      }
    }
    for (const int side : plan.side_inputs) {
      side_packets_[side].readers.push_back(&node);
      node.missing_for_open += plan_.side_packets.links[side].producer >= 0;
    }
    if (node.is_source) sources_.push_back(&node);
  };
  for (const auto& plan : plan_.nodes) add_node(*plan, nullptr);
  for (Sink& sink : sinks_) {
    if (sink.callback) {
      add_node(sink.plan, std::make_unique<Observer>(sink));
      nodes_.back()->inputs.queues[0].queues_bounds = sink.wants_bounds;
    } else if (!sink.detached) {
      while (!sink.queue.packets.empty()) sink.queue.DropFront(&bin_);
      sink.queue = {.limit = sink.queue.limit, .stream = sink.stream};
      sink.queue.queues_bounds = sink.wants_bounds;
      streams_[sink.stream].consumers.push_back(&sink.queue);
    }
  }
  std::ranges::sort(sources_, {}, [](const Node* node) {
    return std::pair(node->plan.source_layer, node->index);
  });
  for (const auto& node : nodes_) {
    for (int id = 0; id < std::ssize(node->plan.outputs); ++id) {
      if (streams_[node->plan.outputs[id]].consumers.empty()) node->unread_outputs.push_back(id);
    }
    if (node->missing_for_open == 0) Enqueue(*node);
  }
}

absl::Status Scheduler::Start(const PacketMap& side_packets, const PacketMap& headers,
                              int thread_count) {
  MP_RETURN_IF_ERROR(RequireNoRun());
  MP_RETURN_IF_ERROR(CheckRunInputs(side_packets, headers));
  const std::lock_guard join_lock(join_mutex_);
  JoinWorkers();
  {
    const std::lock_guard lock(environment_->mutex);
    environment_->counters.clear();
  }
  // The last run's packets go after the lock has been released.
  std::vector<std::unique_ptr<Node>> old_nodes;
  std::vector<Stream> old_streams;
  std::vector<SidePacket> old_side_packets;
  const Lock lock(this);
  old_nodes.swap(nodes_);
  old_streams.swap(streams_);
  old_side_packets.swap(side_packets_);
  sources_.clear();
  full_queues_.clear();
  trace_.clear();
  trace_count_ = first_unclosed_ = error_count_ = 0;
  error_ = absl::OkStatus();
  open_inputs_ = plan_.input_count;
  start_ns_ = NowNs();
  state_ = State::kRunning;
  BuildRun(side_packets, headers);

  on_caller_thread_ = thread_count <= 0;
  thread_count = std::min(thread_count, static_cast<int>(nodes_.size()));
  for (int i = 0; i < thread_count; ++i) {
    Worker& worker = i < std::ssize(workers_) ? workers_[i] : workers_.emplace_back();
    try {
      worker.thread = std::thread(&Scheduler::Work, this, &worker, i + 1);
    } catch (...) {
      Fail(InContext("starting a thread", CurrentException()));
      break;
    }
  }
  Settle();
  return error_;
}

absl::Status Scheduler::WaitForRoom(Lock& lock, int input, bool may_wait) {
  const auto may_go_on = [&] {
    return !IsThrottled(input) || !error_.ok() || streams_[input].bound == Timestamp::Done();
  };
  if (may_wait && IsInsideCall()) return absl::OkStatus();  // It would be waiting for itself.
  if (may_wait && on_caller_thread_) {
    // If the graph falls idle, only polling can make room.
    Await(lock, std::nullopt, [&] { return may_go_on() || IsIdle(); });
  } else if (may_wait) {
    // Adders are woken late, in the belief that the running node is quick. That may be wrong.
    constexpr std::chrono::milliseconds kRecheck(10);
    ++blocked_adders_;
    while (!Await(lock, DeadlineAfter(kRecheck), may_go_on)) {
    }
    --blocked_adders_;
  }
  return may_go_on() ? RequireRun() : absl::UnavailableError(DescribeFullQueue(input));
}

absl::Status Scheduler::AddPacket(std::string_view name, Packet packet, bool wait_for_room) {
  MP_ASSIGN_OR_RETURN(const int input, FindInput(name));
  const Link& link = plan_.streams.links[input];
  const int64_t origin_ns = plan_.profiler.enabled ? NowNs() : 0;
  Lock lock(this);
  MP_RETURN_IF_ERROR(RequireRun());
  const auto check = [&] {
    const Stream& stream = streams_[input];
    return CheckStreamPacket(link.name, link.types, stream.bound, stream.accepted > 0, packet);
  };
  absl::Status status = check();
  if (status.ok() && IsThrottled(input)) {
    status = WaitForRoom(lock, input, wait_for_room);
    if (status.ok()) status = check();  // Another thread may have added one meanwhile.
  }
  const size_t count = packet.IsEmpty() ? 0 : 1;
  (status.ok() ? streams_[input].accepted : streams_[input].refused) += count;
  if (!status.ok()) return status;
  const Timestamp bound = packet.Timestamp().NextAllowedInStream();
  Deliver(input, {&packet, count}, bound, origin_ns);
  AfterOutsideChange();
  return absl::OkStatus();
}

absl::Status Scheduler::SetBound(std::string_view name, Timestamp bound) {
  MP_ASSIGN_OR_RETURN(const int input, FindInput(name));
  const Lock lock(this);
  // Closing is always allowed, so that the reason for a failure comes from WaitUntilDone.
  const bool closing = bound == Timestamp::Done();
  if (closing && state_ != State::kNew && !RequireRun().ok()) return absl::OkStatus();
  MP_RETURN_IF_ERROR(RequireRun());
  if (closing && streams_[input].bound != bound) {
    --open_inputs_;
    WakeWaiters();
  }
  Deliver(input, {}, bound, plan_.profiler.enabled ? NowNs() : 0);
  AfterOutsideChange();
  return absl::OkStatus();
}

absl::Status Scheduler::CloseInputs(bool sources_too) {
  const Lock lock(this);
  if (state_ == State::kNew) return RequireRun();
  CloseFeeders(sources_too);
  AfterOutsideChange();
  return absl::OkStatus();
}

void Scheduler::Cancel() {
  const Lock lock(this);
  if (!RequireRun().ok()) return;
  Fail(absl::CancelledError("the run was cancelled"));
  AfterOutsideChange();
}

void Scheduler::Shutdown() {
  Cancel();
  WaitUntilDone(std::nullopt).IgnoreError();
  const Lock lock(this);
  state_ = State::kFinished;
  WakeWaiters();
}

absl::Status Scheduler::Wait(Deadline deadline, const std::function<bool()>& done) {
  if (IsInsideCall()) {
    return absl::FailedPreconditionError("a calculator or callback cannot wait for its own graph");
  }
  Lock lock(this);
  if (state_ == State::kNew) return RequireRun();
  if (Await(lock, deadline, done)) return error_;
  return absl::DeadlineExceededError("timed out:\n" + DescribeStall());
}

absl::Status Scheduler::WaitUntilIdle(Deadline deadline) {
  return Wait(deadline, [this] { return IsIdle(); });
}

absl::Status Scheduler::WaitUntilDone(Deadline deadline) {
  absl::Status status = Wait(deadline, [this] { return state_ == State::kFinished; });
  if (IsInsideCall()) return status;
  const std::lock_guard join_lock(join_mutex_);
  if (RequireNoRun().ok()) JoinWorkers();
  return status;
}

PollResult Scheduler::Poll(Sink* sink, Packet* packet, Deadline deadline) {
  Packet next;
  {
    InputQueue& queue = sink->queue;
    const auto has_answer = [&] {
      return !queue.packets.empty() || queue.IsDrained() || state_ == State::kFinished;
    };
    const bool may_wait = !IsInsideCall();
    Lock lock(this);
    if (!(may_wait ? Await(lock, deadline, has_answer) : has_answer())) return PollResult::kTimeout;
    if (queue.packets.empty()) return PollResult::kDone;
    next = queue.packets.Pop().packet;
    if (queue.full) {
      UpdateFullness(queue);
      WakeWaiters();
      AfterOutsideChange();
    }
  }
  *packet = std::move(next);
  return PollResult::kPacket;
}

int Scheduler::PollerSize(const Sink& sink) {
  const Lock lock(this);
  return static_cast<int>(sink.queue.packets.size());
}

void Scheduler::SetPollerLimit(Sink* sink, int size) {
  const Lock lock(this);
  sink->queue.limit = QueueLimit(size);
  UpdateFullness(sink->queue);
  WakeWaiters();
  AfterOutsideChange();
}

void Scheduler::Detach(Sink* sink) {
  const Lock lock(this);
  sink->detached = true;
  while (!sink->queue.packets.empty()) sink->queue.DropFront(&bin_);
  CloseQueue(sink->queue);
  WakeWaiters();
  AfterOutsideChange();
}

bool Scheduler::HasError() {
  const Lock lock(this);
  return !error_.ok();
}

absl::StatusOr<Packet> Scheduler::GetSidePacket(std::string_view name) {
  MP_ASSIGN_OR_RETURN(const int index, plan_.side_packets.Find(name));
  const Lock lock(this);
  if (side_packets_.empty() || side_packets_[index].packet.IsEmpty()) {
    return absl::UnavailableError("side packet " + Quoted(name) + " has not been set");
  }
  return side_packets_[index].packet;
}

}  // namespace lissom::graph
