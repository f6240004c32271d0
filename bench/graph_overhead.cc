// graph_overhead NODES PACKETS THREADS [lockstep] [profile]
//
// Sends packets down a chain of pass-through nodes and prints one JSON object: wall and CPU time,
// and the allocations and growth of resident memory after a warm-up. THREADS 0 means the caller's
// thread. With `lockstep`, each packet comes out before the next goes in, as with a camera.
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <new>
#include <string>
#include <vector>

#include "lissom/graph/calculator_graph.h"

namespace {
std::atomic<long> allocations = 0;
}  // namespace

// Not inlined, or GCC would take new and free for a mismatched pair.
[[gnu::noinline]] void* operator new(size_t size) {
  allocations.fetch_add(1, std::memory_order_relaxed);
  void* memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void* operator new(size_t size, const std::nothrow_t&) noexcept {
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace lissom {
namespace {

struct Sample {
  static Sample Now() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return {std::chrono::steady_clock::now(), std::clock(), allocations, usage.ru_maxrss};
  }

  std::chrono::steady_clock::time_point wall;
  std::clock_t cpu;
  long allocated;
  long peak_kib;
};

std::string Chain(int nodes, bool profile) {
  std::string config = "input_stream: 's0'\n";
  if (profile) config += "profiler_config { enable_profiler: true trace_enabled: true }\n";
  for (int i = 0; i < nodes; ++i) {
    config += "node { calculator: 'PassThroughCalculator' input_stream: 's" + std::to_string(i) +
              "' output_stream: 's" + std::to_string(i + 1) + "' }\n";
  }
  return config;
}

absl::Status Measure(const std::vector<std::string>& args) {
  RET_CHECK_GE(args.size(), 3)
      << "usage: graph_overhead NODES PACKETS THREADS [lockstep] [profile]";
  const int nodes = std::stoi(args[0]);
  const int packets = std::stoi(args[1]);
  const bool lockstep = std::ranges::count(args, "lockstep") > 0;
  CalculatorGraph graph;
  graph.SetNumThreads(std::stoi(args[2]));
  MP_RETURN_IF_ERROR(
      graph.InitializeFromText(Chain(nodes, std::ranges::count(args, "profile") > 0)));
  int64_t received = 0;
  MP_RETURN_IF_ERROR(graph.ObserveOutputStream("s" + std::to_string(nodes), [&](const Packet&) {
    ++received;
    return absl::OkStatus();
  }));
  MP_RETURN_IF_ERROR(graph.StartRun());

  const Packet packet = MakePacket<int>(1);
  int64_t sent = 0;
  const auto send = [&](int count) -> absl::Status {
    for (int i = 0; i < count; ++i) {
      MP_RETURN_IF_ERROR(graph.AddPacketToInputStream("s0", packet.At(Timestamp(sent++))));
      if (lockstep) MP_RETURN_IF_ERROR(graph.WaitUntilIdle());
    }
    return graph.WaitUntilIdle();
  };
  MP_RETURN_IF_ERROR(send(packets / 10));
  const Sample before = Sample::Now();
  MP_RETURN_IF_ERROR(send(packets));
  const Sample after = Sample::Now();
  RET_CHECK_EQ(received, sent);
  std::printf(R"({"wall_s": %g, "cpu_s": %g, "allocations": %ld, "growth_kib": %ld})"
              "\n",
              std::chrono::duration<double>(after.wall - before.wall).count(),
              static_cast<double>(after.cpu - before.cpu) / CLOCKS_PER_SEC,
              after.allocated - before.allocated, after.peak_kib - before.peak_kib);
  return absl::OkStatus();
}

}  // namespace
}  // namespace lissom

int main(int argc, char** argv) {
  const absl::Status status = lissom::Measure({argv + 1, argv + argc});
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
