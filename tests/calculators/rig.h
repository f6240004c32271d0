// Runs small graphs, and gives their packets as text to compare.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "lissom/calculators/detection.h"
#include "lissom/calculators/image.h"
#include "lissom/calculators/landmark.h"
#include "lissom/calculators/rect.h"
#include "lissom/calculators/tensor.h"
#include "lissom/graph/calculator_graph.h"

namespace lissom::calculators {

using Floats = std::vector<float>;
using Names = std::vector<std::string>;
using Ports = std::vector<std::pair<std::string, Packet>>;

template <typename T>
Packet Of(T value) {
  return MakePacket<T>(std::move(value));
}

// The packet's JSON with numbers rounded to four places and no quotes, or "-" if it is empty.
std::string Text(const Packet& packet);

// A graph on the caller's thread. Steps that fail leave their message in Error().
class Rig {
 public:
  Rig(const Names& inputs, const std::string& nodes, const Names& watched);

  CalculatorGraph& graph() { return graph_; }
  Rig& Start(const PacketMap& side_packets = {});
  // Runs the graph until it is idle. An empty packet moves the bound.
  Rig& Add(const std::string& stream, int64_t time, const Packet& packet);
  Rig& Finish();

  std::string Error() const { return std::string(status_.message()); }
  const std::vector<Packet>& Packets(const std::string& stream) { return packets_[stream]; }
  // Such as "10:true 20:false".
  std::string Log(const std::string& stream);
  // The latest time that the stream has settled.
  int64_t Settled(const std::string& stream) { return settled_[stream]; }
  int64_t Dropped(const std::string& stream);
  const Names& warnings() const { return warnings_; }

 private:
  std::map<std::string, std::vector<Packet>> packets_;
  std::map<std::string, int64_t> settled_;
  Names warnings_;
  absl::Status status_;
  CalculatorGraph graph_;
};

// One call of one node. Ports are given as "TAG", "TAG:index", or "" for the next untagged one.
struct Call {
  std::string calculator;  // Without "Calculator".
  Ports inputs;
  Names outputs;
  std::string options;
  Ports side_packets;
  std::string options_type;  // Without "CalculatorOptions"; `calculator` if empty.

  // Fails the test on an error.
  std::vector<Packet> Packets() const;
  // The outputs' Text, joined by spaces, or else "error: " and the message.
  std::string Text() const;
};

::testing::AssertionResult Has(const std::string& text, const std::string& part);

Tensor TensorOf(const std::vector<int>& shape, const Floats& values);
Packet TensorsOf(const std::vector<Floats>& tensors);
// Three values for each.
NormalizedLandmarkList LandmarksOf(const Floats& values);
NormalizedRect RectOf(float x, float y, float width, float height, float rotation = 0);
// The box is xmin, ymin, width and height.
Detection DetectionOf(float score, const Floats& box, const Floats& keypoints = {}, int label = 0);
Packet SizeOf(int width, int height);
Packet GrayOf(int width, const std::vector<uint8_t>& pixels);

}  // namespace lissom::calculators
