// A node's input queues, and the four stream handlers' rules for when it may run.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/plan.h"
#include "graph/ring_queue.h"

namespace lissom::graph {

struct QueuedPacket {
  Packet packet;
  // When the data entered the graph, and this queue. Zero unless the graph is profiled.
  int64_t origin_ns = 0;
  int64_t queued_ns = 0;
};

// One stream as one consumer sees it.
struct InputQueue {
  // The earliest time that is queued or still possible.
  Timestamp Front() const { return packets.empty() ? bound : packets[0].packet.Timestamp(); }
  bool IsDrained() const { return packets.empty() && bound >= Timestamp::OneOverPostStream(); }
  // Counts the oldest packet as dropped. It goes to `bin`, to be destroyed outside the lock.
  void DropFront(std::vector<Packet>* bin) {
    bin->push_back(packets.Pop().packet);
    dropped += !bin->back().IsEmpty();
  }

  RingQueue<QueuedPacket> packets;
  Timestamp bound = Timestamp::PreStream();
  size_t limit = kNoLimit;
  Node* node = nullptr;  // Null for a poller.
  int stream = -1;
  bool closed = false;  // Whatever arrives is dropped.
  bool full = false;
  bool back_edge = false;
  bool queues_bounds = false;  // As empty packets, so that no two merge into one.
  int64_t arrived = 0;
  int64_t dropped = 0;
  size_t peak = 0;
};

class InputSet {
 public:
  struct Readiness {
    enum class State { kWait, kProcess, kClose };
    State state;
    Timestamp time;  // Of the call; or, when waiting, the earliest still possible.
  };

  InputSet(const InputPolicy& policy, size_t input_count);

  Readiness Check();
  // After Check gave kProcess at `time`: calls take(id) for each input that has a packet in the
  // call.
  template <typename Take>
  void Select(Timestamp time, const Take& take) {
    for (Set& set : sets_) {
      if (set.ready != time) continue;
      set.last = time;
      for (const int id : set.ids) {
        if (!queues[id].packets.empty() && queues[id].Front() == time) take(id);
      }
      if (policy_.kind != InputPolicy::Kind::kImmediate) break;
    }
  }

  // Whether news on `queue` can change the outcome of the latest Check.
  bool DependsOn(const InputQueue& queue) const {
    return blocker_ == nullptr || blocker_ == &queue;
  }

  bool IsFixedSize() const { return policy_.kind == InputPolicy::Kind::kFixedSize; }
  // The fixed-size handler's cut. `keep_one` spares the newest time that is complete.
  void Trim(bool keep_one, std::vector<Packet>* bin);

  std::vector<InputQueue> queues;

 private:
  struct Set {
    std::vector<int> ids;
    Timestamp last = Timestamp::Unstarted();  // Of its latest call.
    Timestamp ready = Timestamp::Done();      // Of its next call, as Check found it.
  };

  const InputPolicy& policy_;
  std::vector<Set> sets_;
  const InputQueue* blocker_ = nullptr;
  Timestamp cutoff_;  // Trim drops what is older.
};

}  // namespace lissom::graph
