// The native halves of Kotlin's objects. Kotlin holds only a handle, which is never used again, and
// each call holds on to the peer. So closing at any moment, from any thread, frees nothing in use.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "jni/java.h"

namespace lissom::jni {

class Peer {
 public:
  Peer() = default;
  Peer(const Peer&) = delete;
  virtual ~Peer() = default;

  static int64_t Adopt(std::shared_ptr<Peer> peer);
  // Throws if it is closed. T must be the type that was adopted.
  template <typename T>
  static std::shared_ptr<T> Find(int64_t handle) {
    return std::static_pointer_cast<T>(FindAny(handle));
  }
  // Waits for listeners that are running, unless it is called from one.
  static void Close(int64_t handle);

  // Runs `call`, which calls a listener, unless the peer is closed. Returns false if it threw.
  bool Notify(const std::function<void()>& call) noexcept;
  // Runs a java.lang.Runnable that gives a frame back, even after closing.
  void Release(const Global& runnable) noexcept;
  // Throws the first exception of those two that has not been thrown yet.
  void RethrowFromListener();

 private:
  static std::shared_ptr<Peer> FindAny(int64_t handle);
  // Ends the work of the peer's own threads.
  virtual void Stop() {}
  bool CallJava(const std::function<void()>& call) noexcept;

  std::atomic<bool> closed_ = false;
  std::mutex thrown_mutex_;
  Global thrown_;
};

// A peer for a class that one thread at a time may use. Others wait.
template <typename T>
class Exclusive {
 public:
  explicit Exclusive(int64_t handle) : peer_(Peer::Find<T>(handle)), lock_(peer_->mutex) {}
  T* operator->() const { return peer_.get(); }
  T& operator*() const { return *peer_; }

 private:
  std::shared_ptr<T> peer_;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace lissom::jni
