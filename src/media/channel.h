#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

namespace lissom::media {

// A bounded queue between two threads.
template <typename T>
class Channel {
 public:
  enum class WhenFull : uint8_t { kWait, kDropOldest };

  explicit Channel(size_t capacity, WhenFull when_full = WhenFull::kWait)
      : capacity_(capacity), when_full_(when_full) {}

  // False once the channel is closed.
  bool Push(T item) {
    std::unique_lock lock(mutex_);
    if (when_full_ == WhenFull::kDropOldest && items_.size() == capacity_) items_.pop_front();
    changed_.wait(lock, [&] { return closed_ || items_.size() < capacity_; });
    if (closed_) return false;
    items_.push_back(std::move(item));
    changed_.notify_all();
    return true;
  }

  // Nothing once the channel is closed and empty.
  std::optional<T> Pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    std::optional<T> item = std::move(items_.front());
    items_.pop_front();
    changed_.notify_all();
    return item;
  }

  // From either end.
  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  const size_t capacity_;
  const WhenFull when_full_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<T> items_;
  bool closed_ = false;
};

}  // namespace lissom::media
