#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace lissom::cpu {

// Workers that spin between the steps of one inference, and sleep soon after it.
class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ~ThreadPool() { StopWorkers(); }

  // Counts the calling thread. Workers start on first use.
  int threads() const { return threads_; }
  void set_threads(int threads);

  // Calls `function(part)` once for each part, and returns when all are done. The caller takes any
  // part that no worker has begun, so a sleeping or descheduled worker delays nothing.
  template <typename Function>
  void Run(int parts, const Function& function) {
    Run(parts, &function,
        [](const void* context, int part) { (*static_cast<const Function*>(context))(part); });
  }

 private:
  using Callback = void (*)(const void* context, int part);

  void Run(int parts, const void* context, Callback callback);
  void TakeParts();
  void Work();
  void StartWorkers();
  void StopWorkers();

  int threads_ = 1;
  std::vector<std::thread> workers_;
  const void* context_ = nullptr;
  Callback callback_ = nullptr;
  int parts_ = 0;
  alignas(64) std::atomic<int32_t> unclaimed_ = 0;
  std::atomic<int32_t> unfinished_ = 0;
  std::atomic<bool> stopping_ = false;
  alignas(64) std::atomic<int32_t> sleepers_ = 0;
  std::atomic<int32_t> wake_count_ = 0;
};

}  // namespace lissom::cpu
