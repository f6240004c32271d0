// Times the face graph, without drawing, beside FaceLandmarker called directly. face_graph.py runs
// it: face_graph_bench WIDTH HEIGHT SECONDS [ROOT] < raw RGB frames
//
// ROOT holds MediaPipe's subgraph configs. Prints a line for each way to run: the median
// milliseconds of processor time for a tracked frame, a landmark's distance from the direct call's,
// and a label.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "lissom/calculators/image_frame.h"
#include "lissom/calculators/landmark.h"
#include "lissom/graph/calculator_graph.h"
#include "lissom/tasks/face_landmarker.h"

namespace lissom::calculators {
namespace {

using Clock = std::chrono::steady_clock;

constexpr char kConfig[] = R"pb(
  input_stream: "image"
  node {
    calculator: "FaceLandmarkFrontCpu"
    input_stream: "IMAGE:image"
    input_side_packet: "NUM_FACES:faces"
    input_side_packet: "WITH_ATTENTION:attention"
    output_stream: "LANDMARKS:landmarks"
  }
)pb";

struct Contender {
  std::string label;
  std::function<absl::Status(Contender&)> create;  // Sets `process`.
  // Takes a frame through, and leaves the position of the tip of the nose in `nose`.
  std::function<absl::Status(const Packet& frame)> process;
  vision::Point nose;
  vision::Point checked_nose;
  std::vector<double> milliseconds;  // The median of each turn.
};

constexpr int kNose = 1;

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

absl::Status UseLandmarker(Contender& contender) {
  MP_ASSIGN_OR_RETURN(const std::shared_ptr<FaceLandmarker> landmarker,
                      FaceLandmarker::Create({.smoothing = false}));
  contender.process = [landmarker, &contender](const Packet& frame) -> absl::Status {
    MP_ASSIGN_OR_RETURN(const auto faces, landmarker->Process(frame.Get<ImageFrame>().view()));
    RET_CHECK_EQ(faces.size(), 1);
    contender.nose = {faces[0].landmarks[kNose].x, faces[0].landmarks[kNose].y};
    return absl::OkStatus();
  };
  return absl::OkStatus();
}

absl::Status UseGraph(const char* root, int threads, Contender& contender) {
  const auto graph = std::make_shared<CalculatorGraph>();
  if (root != nullptr) graph->AddRoot(root);
  MP_RETURN_IF_ERROR(graph->InitializeFromText(kConfig));
  graph->SetNumThreads(threads);
  MP_RETURN_IF_ERROR(graph->ObserveOutputStream("landmarks", [&contender](const Packet& packet) {
    const auto& nose = packet.Get<std::vector<NormalizedLandmarkList>>()[0].landmark(kNose);
    contender.nose = {nose.x(), nose.y()};
    return absl::OkStatus();
  }));
  MP_RETURN_IF_ERROR(
      graph->StartRun({{"faces", MakePacket<int>(1)}, {"attention", MakePacket<bool>(true)}}));
  contender.process = [graph](const Packet& frame) -> absl::Status {
    MP_RETURN_IF_ERROR(graph->AddPacketToInputStream("image", frame));
    return graph->WaitUntilIdle();
  };
  return graph->WaitUntilIdle();
}

std::vector<Packet> ReadFrames(vision::Size size) {
  std::vector<Packet> frames;
  while (true) {
    ImageFrame frame(ImageFormat::SRGB, size.width, size.height, 1);
    if (std::fread(frame.MutablePixelData(), frame.PixelDataSize(), 1, stdin) != 1) return frames;
    frames.push_back(MakePacket<ImageFrame>(std::move(frame)));
  }
}

// Gives each contender a turn at the same few frames, of which the first only fill the caches.
absl::Status RunRound(const std::vector<Packet>& frames, int round,
                      const std::vector<Contender*>& order) {
  constexpr int kWarmUpFrames = 2;
  constexpr int kTurn = kWarmUpFrames + 5;
  for (Contender* contender : order) {
    std::vector<double> times;
    for (int i = round * kTurn; i < (round + 1) * kTurn; ++i) {
      const Packet frame = frames[i % frames.size()].At(Timestamp(i));
      const std::clock_t begin = std::clock();
      MP_RETURN_IF_ERROR(contender->process(frame));
      const double taken = 1e3 * static_cast<double>(std::clock() - begin) / CLOCKS_PER_SEC;
      if (i % kTurn >= kWarmUpFrames) times.push_back(taken);
      // Tracking feeds on its own results, so later frames would show only amplified rounding.
      if (i == kWarmUpFrames) contender->checked_nose = contender->nose;
    }
    contender->milliseconds.push_back(Median(times));
  }
  return absl::OkStatus();
}

absl::Status Measure(vision::Size size, double seconds, const char* root) {
  MP_RETURN_IF_ERROR(vision::ValidateSize(size));
  const std::vector<Packet> frames = ReadFrames(size);
  RET_CHECK(!frames.empty()) << "standard input holds no frame";

  std::vector<Contender> contenders = {
      {"FaceLandmarker", UseLandmarker},
      {"Built-in FaceLandmarkFrontCpu", std::bind_front(UseGraph, nullptr, 0)},
      {"MediaPipe's subgraphs", std::bind_front(UseGraph, root, 0)},
      {"MediaPipe's subgraphs, on a worker thread", std::bind_front(UseGraph, root, 1)}};
  if (root == nullptr) contenders.resize(2);
  std::vector<Contender*> order;
  order.reserve(contenders.size());
  for (Contender& contender : contenders) order.push_back(&contender);

  // Where its memory happens to lie makes an instance a few percent faster or slower, so each
  // contender is made again and again, and in a random order.
  constexpr int kRoundsPerInstance = 4;
  std::mt19937 random;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds) * contenders.size();
  do {
    for (Contender* contender : order) contender->process = nullptr;
    for (Contender* contender : order) MP_RETURN_IF_ERROR(contender->create(*contender));
    for (int round = 0; round < kRoundsPerInstance; ++round) {
      MP_RETURN_IF_ERROR(RunRound(frames, round, order));
      std::ranges::shuffle(order, random);
    }
  } while (Clock::now() < end);

  // Each turn is compared with the direct call's in the same round.
  const std::vector<double>& direct = contenders[0].milliseconds;
  for (const Contender& contender : contenders) {
    std::vector<double> ratios(direct.size());
    std::ranges::transform(contender.milliseconds, direct, ratios.begin(), std::divides<>());
    const float difference = std::hypot(contender.checked_nose.x - contenders[0].checked_nose.x,
                                        contender.checked_nose.y - contenders[0].checked_nose.y);
    std::printf("%.4f %g %s\n", Median(ratios) * Median(direct), difference,
                contender.label.c_str());
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace lissom::calculators

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) {
    std::fputs("usage: face_graph_bench WIDTH HEIGHT SECONDS [ROOT] < FRAMES.rgb\n", stderr);
    return 2;
  }
  const auto side = [](const char* text) {
    return static_cast<int>(std::strtol(text, nullptr, 10));
  };
  const absl::Status status = lissom::calculators::Measure(
      {side(argv[1]), side(argv[2])}, std::strtod(argv[3], nullptr), argc == 5 ? argv[4] : nullptr);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
