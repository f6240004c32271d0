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
    AddNumber(line, R"({"score": )", face.score);
    line += R"(, "landmarks": [)";
    for (const vision::Landmark& point : face.landmarks) {
      AddNumber(line, &point == face.landmarks.data() ? "[" : ", [", point.x);
      AddNumber(line, ", ", point.y);
      AddNumber(line, ", ", point.z);
      line += ']';
    }
    line += "]}";
  }
  line += "]}\n";
  return line;
}

}  // namespace lissom::cli
