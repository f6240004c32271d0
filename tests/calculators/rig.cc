#include "rig.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "absl/strings/str_cat.h"
#include "lissom/calculators/packet_json.h"

namespace lissom::calculators {

std::string Text(const Packet& packet) {
  if (packet.IsEmpty()) return "-";
  const std::string json = PacketToJson(packet).value_or("?");
  std::string text;
  for (const char* next = json.c_str(); *next != '\0';) {
    if (std::isdigit(*next) || *next == '-') {
      char* end = nullptr;
      absl::StrAppend(&text, std::round(std::strtod(next, &end) * 1e4) / 1e4 + 0.0);
      next = std::max<const char*>(end, next + 1);
    } else if (*next++ != '"') {
      text += next[-1];
    }
  }
  return text;
}

Rig::Rig(const Names& inputs, const std::string& nodes, const Names& watched) {
  std::string config = nodes;
  for (const std::string& input : inputs) absl::StrAppend(&config, " input_stream: '", input, "'");
  status_ = graph_.InitializeFromText(config);
  if (!status_.ok()) return;
  graph_.SetNumThreads(CalculatorGraph::kCallerThread);
  graph_.SetWarningHandler([this](const std::string& text) { warnings_.push_back(text); });
  for (const std::string& stream : watched) {
    const auto record = [this, stream](const Packet& packet) {
      settled_[stream] = packet.Timestamp().Value();
      if (!packet.IsEmpty()) packets_[stream].push_back(packet);
      return absl::OkStatus();
    };
    status_.Update(graph_.ObserveOutputStream(stream, record, true));
  }
}

Rig& Rig::Start(const PacketMap& side_packets) {
  if (status_.ok()) status_ = graph_.StartRun(side_packets);
  if (status_.ok()) status_ = graph_.WaitUntilIdle();
  return *this;
}

Rig& Rig::Add(const std::string& stream, int64_t time, const Packet& packet) {
  if (!status_.ok()) return *this;
  status_ = packet.IsEmpty() ? graph_.SetInputStreamTimestampBound(stream, Timestamp(time + 1))
                             : graph_.AddPacketToInputStream(stream, packet.At(Timestamp(time)));
  if (status_.ok()) status_ = graph_.WaitUntilIdle();
  return *this;
}

Rig& Rig::Finish() {
  if (status_.ok()) status_ = graph_.CloseAllInputStreams();
  if (status_.ok()) status_ = graph_.WaitUntilDone(std::chrono::seconds(60));
  return *this;
}

std::string Rig::Log(const std::string& stream) {
  if (!status_.ok()) return "error: " + Error();
  std::string log;
  for (const Packet& packet : packets_[stream]) {
    absl::StrAppend(&log, log.empty() ? "" : " ", packet.Timestamp().Value(), ":", Text(packet));
  }
  return log;
}

int64_t Rig::Dropped(const std::string& stream) {
  int64_t dropped = 0;
  for (const StreamStats& stats : graph_.profiler()->GetStreamStats()) {
    if (stats.stream == stream) dropped += stats.dropped;
  }
  return dropped;
}

namespace {

absl::StatusOr<std::vector<Packet>> Run(const Call& call) {
  std::string node = absl::StrCat("node { calculator: '", call.calculator, "Calculator'");
  int count = 0;
  const auto connect = [&](const char* field, const std::string& port) {
    std::string name = absl::StrCat("s", count++);
    absl::StrAppend(&node, " ", field, ": '", port, port.empty() ? "" : ":", name, "'");
    return name;
  };
  Names inputs;
  Names outputs;
  PacketMap side_packets;
  for (const auto& input : call.inputs) inputs.push_back(connect("input_stream", input.first));
  for (const auto& output : call.outputs) outputs.push_back(connect("output_stream", output));
  for (const auto& [port, packet] : call.side_packets) {
    side_packets[connect("input_side_packet", port)] = packet;
  }
  if (!call.options.empty()) {
    absl::StrAppend(&node, " options { [mediapipe.",
                    call.options_type.empty() ? call.calculator : call.options_type,
                    "CalculatorOptions.ext] { ", call.options, " } }");
  }
  Rig rig(inputs, node + " }", outputs);
  rig.Start(side_packets);
  for (size_t i = 0; i < inputs.size(); ++i) rig.Add(inputs[i], 0, call.inputs[i].second);
  if (!rig.Finish().Error().empty()) return absl::UnknownError(rig.Error());
  std::vector<Packet> packets;
  packets.reserve(outputs.size());
  for (const std::string& output : outputs) {
    packets.push_back(rig.Packets(output).empty() ? Packet() : rig.Packets(output)[0]);
  }
  return packets;
}

}  // namespace

std::vector<Packet> Call::Packets() const {
  const absl::StatusOr<std::vector<Packet>> packets = Run(*this);
  EXPECT_EQ(packets.status().message(), "");
  return packets.value_or(std::vector<Packet>(outputs.size()));
}

std::string Call::Text() const {
  const absl::StatusOr<std::vector<Packet>> packets = Run(*this);
  if (!packets.ok()) return absl::StrCat("error: ", packets.status().message());
  std::string text;
  for (const Packet& packet : *packets) {
    absl::StrAppend(&text, text.empty() ? "" : " ", calculators::Text(packet));
  }
  return text;
}

::testing::AssertionResult Has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "the text is: " << text;
}

Tensor TensorOf(const std::vector<int>& shape, const Floats& values) {
  Tensor tensor(Tensor::ElementType::kFloat32, shape);
  std::ranges::copy(values, tensor.GetCpuWriteView().buffer<float>());
  return tensor;
}

Packet TensorsOf(const std::vector<Floats>& tensors) {
  std::vector<Tensor> result;
  result.reserve(tensors.size());
  for (const Floats& values : tensors) {
    result.push_back(TensorOf({static_cast<int>(values.size())}, values));
  }
  return Of(std::move(result));
}

NormalizedLandmarkList LandmarksOf(const Floats& values) {
  NormalizedLandmarkList list;
  for (size_t i = 0; i < values.size(); i += 3) {
    NormalizedLandmark* landmark = list.add_landmark();
    landmark->set_x(values[i]);
    landmark->set_y(values[i + 1]);
    landmark->set_z(values[i + 2]);
  }
  return list;
}

NormalizedRect RectOf(float x, float y, float width, float height, float rotation) {
  NormalizedRect rect;
  rect.set_x_center(x);
  rect.set_y_center(y);
  rect.set_width(width);
  rect.set_height(height);
  rect.set_rotation(rotation);
  return rect;
}

Detection DetectionOf(float score, const Floats& box, const Floats& keypoints, int label) {
  Detection detection;
  detection.add_score(score);
  detection.add_label_id(label);
  LocationData* location = detection.mutable_location_data();
  location->set_format(LocationData::RELATIVE_BOUNDING_BOX);
  LocationData::RelativeBoundingBox* fields = location->mutable_relative_bounding_box();
  fields->set_xmin(box[0]);
  fields->set_ymin(box[1]);
  fields->set_width(box[2]);
  fields->set_height(box[3]);
  for (size_t i = 0; i < keypoints.size(); i += 2) {
    LocationData::RelativeKeypoint* point = location->add_relative_keypoints();
    point->set_x(keypoints[i]);
    point->set_y(keypoints[i + 1]);
  }
  return detection;
}

Packet SizeOf(int width, int height) { return Of(std::pair(width, height)); }

Packet GrayOf(int width, const std::vector<uint8_t>& pixels) {
  ImageFrame frame;
  frame.CopyPixelData(ImageFormat::GRAY8, width, static_cast<int>(pixels.size()) / width,
                      pixels.data(), ImageFrame::kDefaultAlignmentBoundary);
  return Of(std::move(frame));
}

}  // namespace lissom::calculators
