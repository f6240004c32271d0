// Runs a planned graph.
//
// One mutex guards all queues and is released around each call of a calculator, so a step costs one
// unlock and one lock. A thread that finishes a node runs the next one itself. Other threads are
// woken only beside a call that is expected to be slow, since handing over a quick one costs more
// than making it. In case such a guess is wrong, one idle thread keeps watch.
//
// scheduler.cc moves packets, scheduler_threads.cc runs and waits, scheduler_control.cc has the
// calls from outside, and scheduler_report.cc describes the state.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <queue>
#include <thread>

#include "graph/environment.h"
#include "graph/node.h"
#include "lissom/graph/calculator_graph.h"

namespace lissom::graph {

// An observer or a poller.
struct Sink {
  int stream = -1;
  bool wants_bounds = false;
  std::function<absl::Status(const Packet&)> callback;  // Null for a poller.
  NodePlan plan;                                        // For an observer.
  InputQueue queue;                                     // For a poller.
  bool detached = false;
};

using Deadline = std::optional<Clock::time_point>;

Deadline DeadlineAfter(std::chrono::microseconds timeout);

struct RunSnapshot {
  std::vector<StreamStats> streams;
  std::vector<NodeSnapshot> nodes;
  std::vector<TraceEvent> trace;  // In no particular order.
};

// All public methods are thread-safe. See CalculatorGraph for what they do.
class Scheduler {
 public:
  Scheduler(GraphPlan plan, std::shared_ptr<RunEnvironment> environment);

  const GraphPlan& plan() const { return plan_; }

  // Fails during a run.
  absl::Status RequireNoRun();
  absl::StatusOr<Sink*> AddSink(std::string_view stream,
                                std::function<absl::Status(const Packet&)> callback,
                                bool wants_bounds);
  absl::Status SetInputLimit(std::string_view stream, int size);
  absl::Status Start(const PacketMap& side_packets, const PacketMap& headers, int thread_count);

  absl::Status AddPacket(std::string_view stream, Packet packet, bool wait_for_room);
  absl::Status SetBound(std::string_view stream, Timestamp bound);
  absl::Status CloseInputs(bool sources_too);
  void Cancel();
  // Cancels, waits, and tells pollers that no run will follow.
  void Shutdown();
  absl::Status WaitUntilIdle(Deadline deadline);
  absl::Status WaitUntilDone(Deadline deadline);

  PollResult Poll(Sink* sink, Packet* packet, Deadline deadline);
  int PollerSize(const Sink& sink);
  void SetPollerLimit(Sink* sink, int size);
  void Detach(Sink* sink);

  bool HasError();
  absl::StatusOr<Packet> GetSidePacket(std::string_view name);
  std::string StallReport();
  RunSnapshot Snapshot(bool with_times, bool with_trace);

 private:
  enum class State : uint8_t { kNew, kRunning, kFinished };

  struct Worker {
    std::condition_variable wake;
    std::thread thread;
  };

  // Holds the mutex. On releasing it, wakes the threads and destroys the packets that are due.
  class Lock {
   public:
    explicit Lock(Scheduler* scheduler) : scheduler_(*scheduler), lock_(scheduler->mutex_) {}
    Lock(const Lock&) = delete;
    ~Lock() {
      if (lock_.owns_lock()) Release();
    }
    void Acquire() { lock_.lock(); }
    void Release() {
      if (scheduler_.HasDeferredWork()) return ReleaseAndFlush();
      lock_.unlock();
    }
    // May return early. False once the deadline has passed.
    bool Wait(std::condition_variable& condition, Deadline deadline);

   private:
    void ReleaseAndFlush();

    Scheduler& scheduler_;
    std::unique_lock<std::mutex> lock_;
  };

  // The rest needs the lock.

  // scheduler.cc
  void Deliver(int stream, std::span<Packet> packets, Timestamp bound, int64_t origin_ns);
  void Notify(InputQueue& queue);
  void Publish(Node& node);
  void MarkToCheck(Node& node);
  void CheckNodes();
  void Enqueue(Node& node);
  void UpdateFullness(InputQueue& queue);
  bool IsThrottled(int feeder) const;
  Node* NextSource() const;
  bool HasWork() const { return !ready_.empty() || (!sources_.empty() && NextSource() != nullptr); }
  bool IsIdle() const { return running_ == 0 && !HasWork(); }
  Node* BeginCall();
  void EndCall(Node& node, const absl::Status& status);
  void HandleError(Node& node, const absl::Status& status);
  void AfterOpen(Node& node);
  void PublishSidePackets(Node& node);
  void Satisfy(Node& node);
  void CloseQueue(InputQueue& queue);
  void CloseFeeders(bool sources_too);
  void Fail(const absl::Status& error);
  void Settle();
  bool ResolveIdleness();
  bool RelieveDeadlock();

  // scheduler_threads.cc
  bool HasDeferredWork() const { return to_wake_ != nullptr || wake_waiters_ || !bin_.empty(); }
  void WakeWaiters() { wake_waiters_ = waiters_ > 0; }
  void AfterOutsideChange();
  void Recruit();
  void Work(Worker* worker, int thread);
  void Sleep(Lock& lock, Worker* worker, bool has_worked);
  void RunOne(Lock& lock, int thread);
  void Record(Node& node, int thread, int64_t start_ns, int64_t end_ns);
  bool Await(Lock& lock, Deadline deadline, const std::function<bool()>& done);
  bool IsInsideCall() const;
  void JoinWorkers();

  // scheduler_control.cc
  absl::Status CheckRunInputs(const PacketMap& side_packets, const PacketMap& headers) const;
  void BuildRun(const PacketMap& side_packets, const PacketMap& headers);
  absl::StatusOr<int> FindInput(std::string_view name) const;
  absl::Status RequireRun() const;
  absl::Status WaitForRoom(Lock& lock, int input, bool may_wait);
  absl::Status Wait(Deadline deadline, const std::function<bool()>& done);

  // scheduler_report.cc
  std::string DescribeStall() const;
  std::string DescribeNode(const Node& node) const;
  std::string DescribeFullQueue(int feeder) const;

  const GraphPlan plan_;
  const std::shared_ptr<RunEnvironment> environment_;
  std::mutex join_mutex_;  // Taken before mutex_. Guards the threads of workers_.
  std::mutex mutex_;
  std::deque<Sink> sinks_;
  std::map<int, size_t> input_limits_;
  State state_ = State::kNew;

  // The present or latest run.
  std::vector<std::unique_ptr<Node>> nodes_;  // The plan's, then the observers.
  std::vector<Stream> streams_;
  std::vector<SidePacket> side_packets_;
  std::vector<Node*> sources_;  // Those not yet closed, by layer.
  std::vector<InputQueue*> full_queues_;
  std::vector<Node*> to_check_;
  std::priority_queue<int> ready_;  // See Enqueue.
  int open_inputs_ = 0;
  size_t first_unclosed_ = 0;
  absl::Status error_;
  int error_count_ = 0;
  int64_t start_ns_ = 0;
  std::vector<TraceEvent> trace_;
  size_t trace_count_ = 0;

  // Threads.
  std::deque<Worker> workers_;  // Only grows, so that a late wake-up always has its target.
  bool on_caller_thread_ = false;
  std::vector<Worker*> sleeping_;  // The one with the warmest cache is last.
  Worker* waking_ = nullptr;       // Told to wake, and not yet awake.
  bool watching_ = false;
  Node* quick_node_ = nullptr;  // In a call that is expected to return at once.
  int running_ = 0;
  uint64_t calls_begun_ = 0;
  std::condition_variable progress_;
  int waiters_ = 0;
  int blocked_adders_ = 0;
  bool room_made_ = false;  // For a blocked adder that has not been told yet.

  // Due when the mutex is released.
  Worker* to_wake_ = nullptr;
  bool wake_waiters_ = false;
  std::vector<Packet> bin_;
};

}  // namespace lissom::graph
