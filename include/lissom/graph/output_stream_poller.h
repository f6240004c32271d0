// Pulls the packets of one stream out of a graph.
#pragma once

#include <chrono>
#include <memory>

#include "lissom/graph/forward.h"
#include "lissom/graph/packet.h"

namespace lissom {

enum class PollResult {
  kPacket,
  kTimeout,
  kDone,  // The stream has closed and is drained, or the run has ended. WaitUntilDone says why.
};

// Serves every run of its graph. A full poller holds back the graph's inputs, like any queue.
// Destroying it detaches it; once the graph is destroyed, it reports kDone.
class OutputStreamPoller {
 public:
  OutputStreamPoller(OutputStreamPoller&&) noexcept = default;
  OutputStreamPoller& operator=(OutputStreamPoller&& other) noexcept;
  ~OutputStreamPoller();

  // Waits for a packet. False means kDone.
  bool Next(Packet* packet);
  // In a graph that runs on the caller's thread, the node being run may outlast the timeout.
  PollResult Next(Packet* packet, std::chrono::microseconds timeout);

  int QueueSize() const;
  // -1 for no limit. The default is the graph's max_queue_size.
  void SetMaxQueueSize(int size);

 private:
  friend class CalculatorGraph;
  OutputStreamPoller(std::shared_ptr<graph::Scheduler> scheduler, graph::Sink* sink);

  std::shared_ptr<graph::Scheduler> scheduler_;
  graph::Sink* sink_;
};

}  // namespace lissom
