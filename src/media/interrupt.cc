#include "media/interrupt.h"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <initializer_list>

namespace lissom::media {
namespace {

// `timeout` and some shells deliver one interruption twice.
constexpr int64_t kSameInterruptionMs = 1000;

std::atomic<int> caught_signal = 0;
std::atomic<int64_t> caught_at_ms = 0;

void OnSignal(int signal) {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t now_ms = int64_t{now.tv_sec} * 1000 + now.tv_nsec / 1'000'000;
  if (caught_signal == 0) {
    caught_at_ms = now_ms;
    caught_signal = signal;
  } else if (now_ms - caught_at_ms >= kSameInterruptionMs) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void CatchInterrupts() {
  struct sigaction action = {};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction previous = {};
    sigaction(signal, &action, &previous);
    // As under nohup.
    if (signal == SIGHUP && previous.sa_handler == SIG_IGN) sigaction(signal, &previous, nullptr);
  }
}

int InterruptSignal() { return caught_signal; }

}  // namespace lissom::media
