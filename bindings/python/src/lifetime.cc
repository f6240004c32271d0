#include "lifetime.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>

namespace lissom::python {
namespace {

// A list without a lock, which a fork could leave held.
struct Held {
  PyObject* object;
  Held* next = nullptr;
};
std::atomic<Held*> dropped = nullptr;

struct HangIfUnwound {
  ~HangIfUnwound() {
    while (is_armed) pause();  // NOLINT(bugprone-infinite-loop)
  }
  bool is_armed = true;
};

}  // namespace

[[gnu::noinline]] void RetakeGil(PyThreadState* state) {
  HangIfUnwound guard;
  PyEval_RestoreThread(state);
  guard.is_armed = false;
}

std::shared_ptr<const void> Hold(nb::object object) {
  return std::shared_ptr<Held>(new Held{object.release().ptr()}, [](Held* held) {
    held->next = dropped.load();
    while (!dropped.compare_exchange_weak(held->next, held)) continue;
  });
}

void ReleaseDropped() {
  for (Held* next = dropped.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<Held> held(next);
    next = held->next;
    Py_DECREF(held->object);
  }
}

int ForkCount() {
  static int count = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count;
}

}  // namespace lissom::python
