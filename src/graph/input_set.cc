#include "graph/input_set.h"

#include <algorithm>

namespace lissom::graph {

InputSet::InputSet(const InputPolicy& policy, size_t input_count)
    : queues(input_count), policy_(policy) {
  for (const std::vector<int>& ids : policy.sets) sets_.push_back({ids});
}

InputSet::Readiness InputSet::Check() {
  Timestamp first_call = Timestamp::Done();
  Timestamp first_possible = Timestamp::Done();
  const InputQueue* slowest = nullptr;
  for (Set& set : sets_) {
    Timestamp packet = Timestamp::Done();  // The earliest that is queued.
    Timestamp bound = Timestamp::Done();   // The least of the empty queues.
    for (const int id : set.ids) {
      const InputQueue& queue = queues[id];
      if (!queue.packets.empty()) {
        packet = std::min(packet, queue.Front());
      } else if (queue.bound < bound) {
        bound = queue.bound;
        slowest = &queue;
      }
    }
    set.ready = Timestamp::Done();
    if (packet < bound) {
      set.ready = packet;
    } else if (policy_.process_bounds && bound.PreviousAllowedInStream() > set.last) {
      // The immediate handler announces the end of each input, by a call at Max.
      if (bound < Timestamp::OneOverPostStream() || policy_.kind == InputPolicy::Kind::kImmediate) {
        set.ready = bound.PreviousAllowedInStream();
      }
    }
    first_call = std::min(first_call, set.ready);
    first_possible = std::min(first_possible, bound);
  }
  blocker_ = nullptr;
  if (first_call != Timestamp::Done()) return {Readiness::State::kProcess, first_call};
  if (first_possible >= Timestamp::OneOverPostStream()) {
    return {Readiness::State::kClose, Timestamp::Done()};
  }
  if (policy_.kind == InputPolicy::Kind::kDefault) blocker_ = slowest;
  return {Readiness::State::kWait, first_possible};
}

void InputSet::Trim(bool keep_one, std::vector<Packet>* bin) {
  // The time of the packet that has `newer` packets behind it.
  const auto time_before = [](const InputQueue& queue, size_t newer) {
    return queue.packets[queue.packets.size() - 1 - newer].packet.Timestamp();
  };
  if (policy_.cut_only_if_all_trigger) {
    cutoff_ = Timestamp::Done();
    for (const InputQueue& queue : queues) {
      if (queue.packets.size() < policy_.trigger_size) return;
      cutoff_ = std::min(cutoff_, time_before(queue, policy_.target_size - 1));
    }
  } else {
    Timestamp complete = Timestamp::Done();
    for (const InputQueue& queue : queues) {
      const size_t size = queue.packets.size();
      if (size >= policy_.trigger_size && size > policy_.target_size) {
        cutoff_ = std::max(cutoff_, time_before(queue, policy_.target_size).NextAllowedInStream());
      }
      complete = std::min(complete,
                          size > 0 ? time_before(queue, 0) : queue.bound.PreviousAllowedInStream());
    }
    if (keep_one) cutoff_ = std::min(cutoff_, complete);
  }
  for (InputQueue& queue : queues) {
    while (!queue.packets.empty() && queue.Front() < cutoff_) queue.DropFront(bin);
  }
}

}  // namespace lissom::graph
