// graph_driver CONFIG THREADS...
//
// Reads lines of "stream time value" from standard input, where a value is an int, "true" or
// "false". Runs the graph on them once for each thread count, and prints every output packet as
// "threads stream time value".
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

#include "lissom/graph/calculator_graph.h"

namespace lissom {
namespace {

absl::Status Drive(const std::string& config, const std::vector<std::string>& thread_counts) {
  std::vector<std::pair<std::string, Packet>> inputs;
  std::string stream;
  std::string value;
  for (int64_t time = 0; std::cin >> stream >> time >> value;) {
    const Packet packet = value == "true" || value == "false" ? MakePacket<bool>(value == "true")
                                                              : MakePacket<int>(std::stoi(value));
    inputs.emplace_back(stream, packet.At(Timestamp(time)));
  }

  CalculatorGraph graph;
  MP_RETURN_IF_ERROR(graph.InitializeFromFile(config));
  int threads = 0;
  for (const std::string& name : graph.OutputStreamNames()) {
    MP_RETURN_IF_ERROR(graph.ObserveOutputStream(name, [&threads, name](const Packet& packet) {
      std::printf("%d %s %s %d\n", threads, name.c_str(), packet.Timestamp().DebugString().c_str(),
                  packet.Holds<bool>() ? packet.Get<bool>() : packet.Get<int>());
      return absl::OkStatus();
    }));
  }
  for (const std::string& count : thread_counts) {
    threads = std::stoi(count);
    graph.SetNumThreads(threads);
    MP_RETURN_IF_ERROR(graph.StartRun());
    for (const auto& [name, packet] : inputs) {
      MP_RETURN_IF_ERROR(graph.AddPacketToInputStream(name, packet));
    }
    MP_RETURN_IF_ERROR(graph.CloseAllInputStreams());
    MP_RETURN_IF_ERROR(graph.WaitUntilDone(std::chrono::minutes(1)));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace lissom

int main(int argc, char** argv) {
  const absl::Status status =
      argc < 3 ? absl::InvalidArgumentError("usage: graph_driver CONFIG THREADS...")
               : lissom::Drive(argv[1], {argv + 2, argv + argc});
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
