// Which thread runs a node, and how threads wait.
#include <algorithm>

#include "graph/scheduler.h"

namespace lissom::graph {
namespace {

// A call that takes longer than this is worth waking another thread for.
constexpr int64_t kSlowCallNs = 20'000;
// A slow node must be quick this many times in a row to count as quick again.
constexpr uint8_t kSlowCredit = 16;
// A quick node is timed once in this many calls. A prime does not fall in step with the data.
constexpr uint8_t kTimingPeriod = 31;
// A call that was expected to be quick holds up other nodes for at most twice this long.
constexpr std::chrono::milliseconds kWatchPeriod(2);

// The graph whose calculators this thread is running.
thread_local const Scheduler* current_scheduler = nullptr;

class RunningNodesOf {
 public:
  explicit RunningNodesOf(const Scheduler* scheduler)
      : outer_(std::exchange(current_scheduler, scheduler)) {}
  RunningNodesOf(const RunningNodesOf&) = delete;
  ~RunningNodesOf() { current_scheduler = outer_; }

 private:
  const Scheduler* outer_;
};

}  // namespace

Deadline DeadlineAfter(std::chrono::microseconds timeout) {
  if (timeout > std::chrono::years(100)) return std::nullopt;  // The clock would overflow.
  return Clock::now() + std::max(timeout, std::chrono::microseconds(0));
}

void Scheduler::Lock::ReleaseAndFlush() {
  Worker* worker = std::exchange(scheduler_.to_wake_, nullptr);
  const bool waiters = std::exchange(scheduler_.wake_waiters_, false);
  const std::vector<Packet> dropped = std::exchange(scheduler_.bin_, {});
  lock_.unlock();
  if (worker != nullptr) worker->wake.notify_one();
  if (waiters) scheduler_.progress_.notify_all();
}

bool Scheduler::Lock::Wait(std::condition_variable& condition, Deadline deadline) {
  if (scheduler_.HasDeferredWork()) {
    ReleaseAndFlush();
    Acquire();
  } else if (deadline) {
    return condition.wait_until(lock_, *deadline) == std::cv_status::no_timeout;
  } else {
    condition.wait(lock_);
  }
  return true;
}

bool Scheduler::IsInsideCall() const { return current_scheduler == this; }

void Scheduler::AfterOutsideChange() {
  Settle();
  if (HasWork()) Recruit();
}

// There is work that this thread is not about to do.
void Scheduler::Recruit() {
  if (on_caller_thread_) return WakeWaiters();
  if (waking_ != nullptr || sleeping_.empty() || (quick_node_ != nullptr && watching_)) return;
  waking_ = to_wake_ = sleeping_.back();
  sleeping_.pop_back();
}

void Scheduler::Work(Worker* worker, int thread) {
  const RunningNodesOf scope(this);
  Lock lock(this);
  bool has_worked = false;
  while (state_ == State::kRunning) {
    if (quick_node_ == nullptr && HasWork()) {
      RunOne(lock, thread);
      has_worked = true;
    } else {
      Sleep(lock, worker, std::exchange(has_worked, false));
    }
  }
}

// Returns when there may be work for this thread.
void Scheduler::Sleep(Lock& lock, Worker* worker, bool has_worked) {
  sleeping_.insert(has_worked ? sleeping_.end() : sleeping_.begin(), worker);
  const auto woken = [&] { return waking_ == worker || state_ != State::kRunning; };
  if (quick_node_ != nullptr && !watching_) {
    // The watch lasts while calls keep coming, so that a busy graph need not wake it each time.
    watching_ = true;
    for (uint64_t seen = 0; !woken() && seen != calls_begun_;) {
      seen = calls_begun_;
      const Deadline tick = Clock::now() + kWatchPeriod;
      while (!woken() && lock.Wait(worker->wake, tick)) {
      }
    }
    watching_ = false;
    if (!woken() && quick_node_ != nullptr) {
      std::exchange(quick_node_, nullptr)->slow_credit = kSlowCredit;
    }
  } else {
    while (!woken()) lock.Wait(worker->wake, std::nullopt);
  }
  if (waking_ == worker) {
    waking_ = nullptr;
  } else {
    std::erase(sleeping_, worker);
  }
}

void Scheduler::RunOne(Lock& lock, int thread) {
  Node* node = BeginCall();
  if (node == nullptr) {
    Settle();
    lock.Release();
    return lock.Acquire();
  }
  node->activity = Node::Activity::kRunning;
  ++running_;
  ++calls_begun_;
  const bool slow = node->slow_credit > 0 || node->call != Call::kProcess;
  const bool recorded = node->times != nullptr || plan_.profiler.trace_capacity > 0;
  const bool timed = slow || recorded || node->calls_until_timed-- == 0;
  if (!slow) {
    quick_node_ = node;
  } else if (std::exchange(room_made_, false)) {
    WakeWaiters();
  }
  if (!sleeping_.empty() && HasWork()) Recruit();

  lock.Release();
  const int64_t start_ns = timed ? NowNs() : 0;
  const absl::Status status = node->Run();
  const int64_t end_ns = timed ? NowNs() : 0;
  lock.Acquire();

  --running_;
  if (quick_node_ == node) quick_node_ = nullptr;
  if (timed && node->call == Call::kProcess) {
    node->calls_until_timed = kTimingPeriod - 1;
    const bool was_slow = end_ns - start_ns > kSlowCallNs;
    node->slow_credit = was_slow ? kSlowCredit : std::max(node->slow_credit - 1, 0);
  }
  if (recorded) Record(*node, thread, start_ns, end_ns);
  EndCall(*node, status);
  Settle();
}

void Scheduler::Record(Node& node, int thread, int64_t start_ns, int64_t end_ns) {
  const int64_t duration = end_ns - start_ns;
  if (const size_t capacity = plan_.profiler.trace_capacity; capacity > 0) {
    if (trace_.size() < capacity) trace_.emplace_back();
    trace_[trace_count_++ % capacity] = {start_ns - start_ns_,         duration,
                                         node.InputTimestamp(),        node.index,
                                         static_cast<int16_t>(thread), node.call};
  }
  if (node.times == nullptr) return;
  if (node.call == Call::kProcess) {
    node.times->process.Add(duration);
    node.times->input_latency.Add(start_ns - node.origin_ns);
    node.times->output_latency.Add(end_ns - node.origin_ns);
  } else {
    (node.call == Call::kOpen ? node.times->open_ns : node.times->close_ns) = duration;
    node.origin_ns = start_ns;
  }
}

// Returns false if the deadline passed first. Runs nodes meanwhile, if the graph has no threads.
bool Scheduler::Await(Lock& lock, Deadline deadline, const std::function<bool()>& done) {
  const RunningNodesOf scope(this);
  for (bool in_time = true; !done();) {
    if (!in_time) return false;
    if (on_caller_thread_ && running_ == 0 && HasWork()) {
      RunOne(lock, 0);
      WakeWaiters();  // This thread may leave, and another must then take over.
      in_time = !deadline || Clock::now() < *deadline;
    } else if (HasDeferredWork()) {
      lock.Release();
      lock.Acquire();
    } else {
      ++waiters_;
      in_time = lock.Wait(progress_, deadline);
      --waiters_;
    }
  }
  return true;
}

// Needs join_mutex_, and not the lock. The run must have finished.
void Scheduler::JoinWorkers() {
  for (Worker& worker : workers_) {
    if (worker.thread.joinable()) worker.thread.join();
  }
}

}  // namespace lissom::graph
