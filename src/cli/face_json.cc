#include "cli/face_json.h"

#include <array>
#include <charconv>
#include <cmath>

#include "cli/console.h"

namespace lissom::cli {
namespace {

// The shortest text that reads back as the same float.
void AddNumber(std::string& line, std::string_view before, float value) {
  line += before;
  if (!std::isfinite(value)) {
    line += "null";
    return;
  }
  std::array<char, 32> text;
  line.append(text.data(), std::to_chars(text.begin(), text.end(), value).ptr - text.data());
}

void AddRow(std::string& line, bool is_first, std::span<const float> values) {
  line += is_first ? "[" : ", [";
  for (const float& value : values) AddNumber(line, &value == values.data() ? "" : ", ", value);
  line += ']';
}

void AddBlendshapes(std::string& line, std::span<const float> scores) {
  line += R"(, "blendshapes": {)";
  for (size_t i = 0; i < scores.size(); ++i) {
    line += i == 0 ? R"(")" : R"(, ")";
    line += BlendshapeNames()[i];
    AddNumber(line, R"(": )", scores[i]);
  }
  line += '}';
}

void AddPose(std::string& line, const vision::FacePose& pose) {
  line += R"(, "transform": [)";
  for (size_t row = 0; row < 4; ++row) AddRow(line, row == 0, {&pose.transform[4 * row], 4});
  AddNumber(line, R"(], "yaw": )", pose.yaw_degrees);
  AddNumber(line, R"(, "pitch": )", pose.pitch_degrees);
  AddNumber(line, R"(, "roll": )", pose.roll_degrees);
}

void AddFace(std::string& line, const Face& face) {
  AddNumber(line, R"({"score": )", face.score);
  line += R"(, "landmarks": [)";
  for (const vision::Landmark& point : face.landmarks) {
    AddRow(line, &point == face.landmarks.data(), std::array{point.x, point.y, point.z});
  }
  line += R"(], "id": )" + std::to_string(face.id);
  if (!face.blendshapes.empty()) AddBlendshapes(line, face.blendshapes);
  if (face.pose) AddPose(line, *face.pose);
  if (face.distance_cm) AddNumber(line, R"(, "distance_cm": )", *face.distance_cm);
  line += '}';
}

}  // namespace

std::string FaceJsonLine(std::string_view source, const media::Frame& frame,
                         std::span<const Face> faces) {
  const vision::Size size = frame.image.upright_size();
  std::string line = R"({"source": )";
  line += source;
  line += Format(R"(, "frame": {}, "timestamp_us": {}, "width": {}, "height": {}, "faces": [)",
                 frame.index, frame.timestamp_us, size.width, size.height);
  for (const Face& face : faces) {
    if (&face != faces.data()) line += ", ";
    AddFace(line, face);
  }
  line += "]}\n";
  return line;
}

}  // namespace lissom::cli
