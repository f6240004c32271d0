// Sharing objects between Python's threads, which come and go without the GIL, and Lissom's.
#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "errors.h"

namespace lissom::python {

// Once Python is shutting down this never returns, where Python would unwind the thread's stack
// through code that cannot allow it.
void RetakeGil(PyThreadState* state);

// Calls `function`, which must not touch Python's objects, with the GIL released.
template <typename Function>
decltype(auto) WithoutGil(Function&& function) {
  const std::unique_ptr<PyThreadState, decltype(&RetakeGil)> released(PyEval_SaveThread(),
                                                                      RetakeGil);
  return function();
}

// Keeps `object` alive. Any thread may drop the result, and never waits for the GIL: the reference
// is then given up by the next ReleaseDropped.
std::shared_ptr<const void> Hold(nb::object object);
void ReleaseDropped();

// How many times this process or its ancestors came from a fork.
int ForkCount();

// Owns a native object on behalf of Python, where any thread may use or close it at any time.
// Call it with the GIL.
template <typename T>
class Guarded {
 public:
  // Keeps the object open while it lives.
  template <typename Lock>
  struct Use {
    T* operator->() const { return object; }
    T& operator*() const { return *object; }

    T* object;
    Lock lock;
  };

  // `noun` is for messages. An object that `has_threads` does not survive a fork.
  Guarded(std::unique_ptr<T> object, const char* noun, bool has_threads)
      : object_(std::move(object)), noun_(noun), has_threads_(has_threads) {}
  Guarded(const Guarded&) = delete;
  ~Guarded() { Close(); }

  // Both wait without the GIL.
  auto Exclusive() { return Enter<std::unique_lock<std::shared_mutex>>(); }
  auto Shared() { return Enter<std::shared_lock<std::shared_mutex>>(); }

  bool is_open() { return object_ != nullptr && IsInItsProcess(); }

  // Refuses new uses, waits for those in progress, and destroys the object.
  void Close() {
    std::unique_ptr<T> object = std::move(object_);
    // Its destructor would wait for threads that the fork left behind.
    if (!IsInItsProcess()) static_cast<void>(object.release());  // NOLINT(bugprone-unused-*)
    if (object == nullptr) return;
    WithoutGil([&] {
      const std::unique_lock lock(mutex_);
      object.reset();
    });
    ReleaseDropped();
  }

 private:
  template <typename Lock>
  Use<Lock> Enter() {
    CheckOpen();
    Lock lock(mutex_, std::try_to_lock);
    if (!lock) {
      WithoutGil([&] { lock.lock(); });
      CheckOpen();
    }
    return {object_.get(), std::move(lock)};
  }

  void CheckOpen() {
    if (object_ == nullptr) Raise(PyExc_ValueError, "the {} is closed", noun_);
    if (IsInItsProcess()) return;
    Raise(PyExc_RuntimeError,
          "the {}'s threads stayed in the parent process; make it after the fork, or pickle it",
          noun_);
  }

  // An object with no threads moves to a forked process, unless a call was in progress.
  bool IsInItsProcess() {
    if (fork_count_ != ForkCount() && !has_threads_ && std::unique_lock(mutex_, std::try_to_lock)) {
      fork_count_ = ForkCount();
    }
    return fork_count_ == ForkCount();
  }

  std::unique_ptr<T> object_;  // The GIL guards the pointer, and `mutex_` the object.
  std::shared_mutex mutex_;
  const char* noun_;
  bool has_threads_;
  int fork_count_ = ForkCount();
};

}  // namespace lissom::python
