#include "lissom/graph/output_stream_poller.h"

#include "graph/scheduler.h"

namespace lissom {

OutputStreamPoller::OutputStreamPoller(std::shared_ptr<graph::Scheduler> scheduler,
                                       graph::Sink* sink)
    : scheduler_(std::move(scheduler)), sink_(sink) {}

OutputStreamPoller& OutputStreamPoller::operator=(OutputStreamPoller&& other) noexcept {
  OutputStreamPoller replaced(std::move(other));
  std::swap(scheduler_, replaced.scheduler_);
  std::swap(sink_, replaced.sink_);
  return *this;
}

OutputStreamPoller::~OutputStreamPoller() {
  if (scheduler_ != nullptr) scheduler_->Detach(sink_);
}

bool OutputStreamPoller::Next(Packet* packet) {
  return scheduler_->Poll(sink_, packet, std::nullopt) == PollResult::kPacket;
}

PollResult OutputStreamPoller::Next(Packet* packet, std::chrono::microseconds timeout) {
  return scheduler_->Poll(sink_, packet, graph::DeadlineAfter(timeout));
}

int OutputStreamPoller::QueueSize() const { return scheduler_->PollerSize(*sink_); }

void OutputStreamPoller::SetMaxQueueSize(int size) { scheduler_->SetPollerLimit(sink_, size); }

}  // namespace lissom
