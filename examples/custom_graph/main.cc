// watch_sensor CONFIG < readings
#include <iostream>

#include "lissom/graph/calculator_graph.h"

absl::Status Watch(const char* config) {
  lissom::CalculatorGraph graph;
  MP_RETURN_IF_ERROR(graph.InitializeFromFile(config));
  const auto print = [](const lissom::Packet& packet) {
    std::cout << packet.Timestamp().Seconds() << " s: ";
    if (packet.IsEmpty()) {
      std::cout << "quiet\n";
    } else {
      std::cout << "off by " << packet.Get<float>() << "\n";
    }
    return absl::OkStatus();
  };
  MP_RETURN_IF_ERROR(
      graph.ObserveOutputStream("surprise", print, /*observe_timestamp_bounds=*/true));
  MP_RETURN_IF_ERROR(graph.StartRun());

  int second = 0;
  for (float reading = 0; std::cin >> reading; ++second) {
    MP_RETURN_IF_ERROR(graph.AddPacketToInputStream(
        "reading", lissom::MakePacket<float>(reading).At(lissom::Timestamp::FromSeconds(second))));
    MP_RETURN_IF_ERROR(graph.WaitUntilIdle());  // Answer each reading before taking the next.
  }
  MP_RETURN_IF_ERROR(graph.CloseAllInputStreams());
  return graph.WaitUntilDone();
}

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? Watch(argv[1]) : absl::InvalidArgumentError("usage: watch_sensor CONFIG");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
