// How packets and bounds move, and which node runs next.
#include "graph/scheduler.h"

#include <algorithm>

#include "graph/errors.h"

namespace lissom::graph {

using Activity = Node::Activity;
using Phase = Node::Phase;
using Readiness = InputSet::Readiness;

void Scheduler::Deliver(int index, std::span<Packet> packets, Timestamp bound, int64_t origin_ns) {
  Stream& stream = streams_[index];
  if (bound <= stream.bound) return;  // Any packet would have moved it.
  stream.bound = bound;
  const int64_t now = plan_.profiler.enabled ? NowNs() : 0;
  for (InputQueue* queue : stream.consumers) {
    const bool is_last = queue == stream.consumers.back();
    queue->arrived += std::ssize(packets);
    if (queue->closed) {
      queue->dropped += std::ssize(packets);
      if (is_last) std::ranges::move(packets, std::back_inserter(bin_));
      continue;
    }
    for (Packet& packet : packets) {
      queue->bound = packet.Timestamp().NextAllowedInStream();
      queue->packets.Push({is_last ? std::move(packet) : packet, origin_ns, now});
    }
    if (queue->queues_bounds && bound > queue->bound && bound > Timestamp::Min() &&
        bound <= Timestamp::Max()) {
      queue->packets.Push({Packet().At(bound.PreviousAllowedInStream()), origin_ns, now});
    }
    queue->bound = bound;
    queue->peak = std::max(queue->peak, queue->packets.size());
    Notify(*queue);
  }
}

// Tells a queue's consumer that the queue has changed.
void Scheduler::Notify(InputQueue& queue) {
  Node* node = queue.node;
  if (node != nullptr && node->inputs.IsFixedSize()) {
    node->inputs.Trim(node->activity == Activity::kQueued, &bin_);
    for (InputQueue& sibling : node->inputs.queues) UpdateFullness(sibling);
  } else if (queue.packets.size() >= queue.limit) {
    UpdateFullness(queue);
  }
  if (node == nullptr) return WakeWaiters();
  if (!node->inputs.DependsOn(queue)) return;
  // Offsets can chase a bound round a loop for ever. As a task, that leaves room for Cancel.
  if (queue.back_edge && node->phase == Phase::kOpen && node->activity == Activity::kIdle) {
    return Enqueue(*node);
  }
  MarkToCheck(*node);
}

void Scheduler::Publish(Node& node) {
  node.TakeOutputs([&](int stream, std::span<Packet> packets, Timestamp bound) {
    Deliver(stream, packets, bound, node.origin_ns);
  });
}

void Scheduler::MarkToCheck(Node& node) {
  if (node.phase != Phase::kOpen || node.activity != Activity::kIdle) return;
  node.activity = Activity::kToCheck;
  to_check_.push_back(&node);
}

// Queues the marked nodes that can run, and passes bounds through the others.
void Scheduler::CheckNodes() {
  while (!to_check_.empty()) {
    Node& node = *to_check_.back();
    to_check_.pop_back();
    node.activity = Activity::kIdle;
    if (!error_.ok()) continue;
    if (node.is_source) {
      if (node.stopped) Enqueue(node);
    } else if (const Readiness next = node.inputs.Check(); next.state != Readiness::State::kWait) {
      Enqueue(node);
    } else if (next.time.IsRangeValue()) {
      node.PassBound(next.time);
      if (plan_.profiler.enabled) node.origin_ns = NowNs();
      Publish(node);
    }
  }
}

// Nodes open first, in order. Then the one furthest downstream runs, which keeps queues short.
void Scheduler::Enqueue(Node& node) {
  node.activity = Activity::kQueued;
  const int count = static_cast<int>(nodes_.size());
  ready_.push(node.phase == Phase::kUnopened ? 2 * count - 1 - node.index : node.index);
}

void Scheduler::UpdateFullness(InputQueue& queue) {
  const size_t size = queue.packets.size();
  const bool full = size >= queue.limit && !queue.closed;
  if (full && !queue.full) full_queues_.push_back(&queue);
  if (!full && queue.full) {
    std::erase(full_queues_, &queue);
    room_made_ = blocked_adders_ > 0;
  }
  queue.full = full;
  // Waking an adder for every free slot would cost more than a quick node does.
  if (room_made_ && size == queue.limit / 2 && queue.peak >= queue.limit) {
    room_made_ = false;
    WakeWaiters();
  }
}

bool Scheduler::IsThrottled(int feeder) const {
  return std::ranges::any_of(
      full_queues_, [&](const InputQueue* queue) { return plan_.Feeds(feeder, queue->stream); });
}

// Of the lowest layer's sources that may run, the one that is furthest behind.
Node* Scheduler::NextSource() const {
  if (!error_.ok()) return nullptr;
  Node* next = nullptr;
  const auto progress = [&](const Node* node) { return streams_[node->plan.outputs[0]].bound; };
  for (Node* source : sources_) {
    if (source->plan.source_layer != sources_[0]->plan.source_layer) break;
    if (source->phase == Phase::kOpen && source->activity == Activity::kIdle &&
        (next == nullptr || progress(source) < progress(next)) &&
        !IsThrottled(source->plan.feeder)) {
      next = source;
    }
  }
  return next;
}

// Takes the most urgent node and prepares its call. Null if it turns out to need none.
Node* Scheduler::BeginCall() {
  if (ready_.empty()) {
    Node* source = NextSource();
    source->PrepareProcess(Timestamp(0));
    return source;
  }
  const int count = static_cast<int>(nodes_.size());
  Node& node = *nodes_[ready_.top() < count ? ready_.top() : 2 * count - 1 - ready_.top()];
  ready_.pop();
  node.activity = Activity::kIdle;
  if (node.phase == Phase::kUnopened) {
    const absl::Status status = node.PrepareOpen(streams_, side_packets_);
    if (status.ok()) return &node;
    Fail(status);
    return nullptr;
  }
  if (node.inputs.IsFixedSize()) node.inputs.Trim(true, &bin_);
  // Sources, and all nodes of a failed run, have no live inputs and so come out as kClose.
  const Readiness next = error_.ok() ? node.inputs.Check() : Readiness{Readiness::State::kClose};
  if (next.state == Readiness::State::kClose) {
    node.PrepareClose(error_);
    return &node;
  }
  if (next.state == Readiness::State::kProcess) node.PrepareProcess(next.time);
  if (!full_queues_.empty() || room_made_) {
    for (InputQueue& queue : node.inputs.queues) UpdateFullness(queue);
  }
  if (next.state == Readiness::State::kProcess) return &node;
  MarkToCheck(node);
  return nullptr;
}

void Scheduler::EndCall(Node& node, const absl::Status& status) {
  node.CollectDrops();
  if (node.call == Call::kClose || (node.call == Call::kOpen && !status.ok())) {
    node.phase = Phase::kClosed;
    if (node.is_source) std::erase(sources_, &node);
    for (InputQueue& queue : node.inputs.queues) CloseQueue(queue);
  } else if (node.call == Call::kOpen) {
    AfterOpen(node);
  }
  if (!status.ok()) HandleError(node, status);
  if (node.unsettled_side_outputs > 0) PublishSidePackets(node);
  node.activity = Activity::kIdle;
  MarkToCheck(node);
  Publish(node);
}

void Scheduler::HandleError(Node& node, const absl::Status& status) {
  if (node.call == Call::kProcess && status == tool::StatusStop()) {
    node.stopped = true;
    if (!node.is_source) CloseFeeders(true);
  } else if (node.call != Call::kClose || error_.ok()) {
    Fail(InContext(node.plan.description + ": " + node.DescribeCall(), status));
  }
}

void Scheduler::AfterOpen(Node& node) {
  node.phase = Phase::kOpen;
  for (int id = 0; id < std::ssize(node.plan.outputs); ++id) {
    Stream& stream = streams_[node.plan.outputs[id]];
    stream.header = node.OutputHeader(id);
    for (InputQueue* queue : stream.consumers) {
      if (queue->node != nullptr && !queue->back_edge) Satisfy(*queue->node);
    }
  }
}

void Scheduler::PublishSidePackets(Node& node) {
  for (int id = 0; id < std::ssize(node.plan.side_outputs); ++id) {
    SidePacket& side = side_packets_[node.plan.side_outputs[id]];
    if (side.settled || (node.SideOutput(id).IsEmpty() && node.phase != Phase::kClosed)) continue;
    side.packet = node.SideOutput(id);
    side.settled = true;
    --node.unsettled_side_outputs;
    for (Node* reader : side.readers) Satisfy(*reader);
  }
}

// One of the things that the node needs in order to open has come.
void Scheduler::Satisfy(Node& node) {
  if (--node.missing_for_open == 0 && error_.ok()) Enqueue(node);
}

// A poller keeps what it has. A node's packets are dropped.
void Scheduler::CloseQueue(InputQueue& queue) {
  queue.closed = true;
  queue.bound = Timestamp::Done();
  while (queue.node != nullptr && !queue.packets.empty()) queue.DropFront(&bin_);
  UpdateFullness(queue);
}

void Scheduler::CloseFeeders(bool sources_too) {
  for (int input = 0; input < plan_.input_count; ++input) Deliver(input, {}, Timestamp::Done(), 0);
  open_inputs_ = 0;
  WakeWaiters();
  if (!sources_too) return;
  for (Node* source : sources_) {
    source->stopped = true;
    MarkToCheck(*source);
  }
}

void Scheduler::Fail(const absl::Status& error) {
  constexpr int kMaxErrorsKept = 8;
  if (++error_count_ > 1) {
    if (error_count_ > kMaxErrorsKept) return;
    error_ = absl::Status(error_.code(), absl::StrCat(error_.message(), "\n", error.message()));
    return;
  }
  error_ = error;
  ready_ = {};
  for (const auto& node : nodes_) {
    if (node->activity == Activity::kQueued) node->activity = Activity::kIdle;
  }
  for (const Stream& stream : streams_) {
    for (InputQueue* queue : stream.consumers) CloseQueue(*queue);
  }
  WakeWaiters();
}

// Draws the consequences of whatever has changed.
void Scheduler::Settle() {
  CheckNodes();
  while (IsIdle() && state_ == State::kRunning) {
    if (!ResolveIdleness()) {
      room_made_ = false;
      return WakeWaiters();
    }
    CheckNodes();
  }
}

// Nothing can run. Returns false if the graph has to wait for its user.
bool Scheduler::ResolveIdleness() {
  if (error_.ok()) {
    if (RelieveDeadlock()) return true;
    const auto held = [&](const Node* source) { return IsThrottled(source->plan.feeder); };
    if (open_inputs_ > 0 || std::ranges::any_of(sources_, held)) return false;
  }
  // The run is ending. Nodes close one by one, in order.
  for (; first_unclosed_ < nodes_.size(); ++first_unclosed_) {
    Node& node = *nodes_[first_unclosed_];
    if (node.phase == Phase::kClosed || (node.phase == Phase::kUnopened && !error_.ok())) continue;
    if (node.is_source && error_.ok()) {
      Fail(absl::FailedPreconditionError("the graph cannot go on:\n" + DescribeStall()));
      return true;
    }
    // All that it can still wait for is a loop, in which nothing moves.
    for (InputQueue& queue : node.inputs.queues) {
      queue.closed = true;
      queue.bound = Timestamp::Done();
    }
    Enqueue(node);
    return true;
  }
  state_ = State::kFinished;
  for (Worker* worker : sleeping_) worker->wake.notify_one();
  WakeWaiters();
  return true;
}

// Lets each full queue that holds back an open feeder take one more packet.
bool Scheduler::RelieveDeadlock() {
  const auto holds_back_a_feeder = [&](const InputQueue& queue) {
    for (int input = 0; input < plan_.input_count; ++input) {
      if (streams_[input].bound != Timestamp::Done() && plan_.Feeds(input, queue.stream))
        return true;
    }
    return std::ranges::any_of(sources_, [&](const Node* source) {
      return plan_.Feeds(source->plan.feeder, queue.stream);
    });
  };
  bool relieved = false;
  for (size_t i = full_queues_.size(); i-- > 0;) {
    InputQueue& queue = *full_queues_[i];
    if (queue.node == nullptr || !holds_back_a_feeder(queue)) continue;
    if (plan_.report_deadlock) {
      Fail(
          absl::UnavailableError("deadlock, as a queue is at max_queue_size:\n" + DescribeStall()));
      return true;
    }
    queue.limit = queue.packets.size() + 1;
    UpdateFullness(queue);
    relieved = true;
  }
  return relieved;
}

}  // namespace lissom::graph
