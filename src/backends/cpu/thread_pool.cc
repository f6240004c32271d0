#include "backends/cpu/thread_pool.h"

#include <chrono>
#include <system_error>

namespace lissom::cpu {
namespace {

// Longer than the gaps inside an inference, and far shorter than those between camera frames.
constexpr std::chrono::microseconds kSpinTime(300);

void Pause() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// Returns whether `ready` became true within kSpinTime.
template <typename Predicate>
bool SpinUntil(Predicate ready) {
  std::chrono::steady_clock::time_point deadline;
  for (int round = 0;; ++round) {
    for (int attempt = 0; attempt < 64; ++attempt) {
      if (ready()) return true;
      Pause();
    }
    const auto now = std::chrono::steady_clock::now();
    if (round == 0) deadline = now + kSpinTime;
    if (now > deadline) return false;
  }
}

}  // namespace

void ThreadPool::set_threads(int threads) {
  if (threads != threads_) StopWorkers();
  threads_ = threads;
}

void ThreadPool::Run(int parts, const void* context, Callback callback) {
  if (workers_.empty()) StartWorkers();
  context_ = context;
  callback_ = callback;
  parts_ = parts;
  unfinished_.store(parts, std::memory_order_relaxed);
  // Part 0 is always the caller's, so that it finds its rows and weights in its own cache.
  unclaimed_.store(parts - 1);
  if (sleepers_.load() != 0) {
    ++wake_count_;
    wake_count_.notify_all();
  }
  callback(context, 0);
  unfinished_.fetch_sub(1, std::memory_order_release);
  TakeParts();
  while (!SpinUntil([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) {
    std::this_thread::yield();
  }
}

void ThreadPool::TakeParts() {
  for (int32_t left = unclaimed_.load(std::memory_order_relaxed); left > 0;) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1, std::memory_order_acquire)) continue;
    callback_(context_, parts_ - left);
    unfinished_.fetch_sub(1, std::memory_order_release);
    left = unclaimed_.load(std::memory_order_relaxed);
  }
}

void ThreadPool::Work() {
  const auto is_wanted = [&] { return unclaimed_.load() > 0 || stopping_.load(); };
  while (!stopping_.load()) {
    TakeParts();
    if (SpinUntil(is_wanted)) continue;
    const int32_t seen = wake_count_.load();
    ++sleepers_;
    if (!is_wanted()) wake_count_.wait(seen);
    --sleepers_;
  }
}

void ThreadPool::StartWorkers() {
  try {
    while (static_cast<int>(workers_.size()) + 1 < threads_)
      workers_.emplace_back([this] { Work(); });
  } catch (const std::system_error&) {
    // The process may start no more threads; those there are share the work.
    threads_ = static_cast<int>(workers_.size()) + 1;
  }
}

void ThreadPool::StopWorkers() {
  stopping_ = true;
  ++wake_count_;
  wake_count_.notify_all();
  for (std::thread& worker : workers_) worker.join();
  workers_.clear();
  stopping_ = false;
}

}  // namespace lissom::cpu
