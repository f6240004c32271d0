#include "lissom/calculators/packet_json.h"

#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "calculators/support.h"

namespace lissom::calculators {
namespace {

// Appends values to a text. Floats get the fewest digits that read back the same.
class JsonWriter {
 public:
  std::string text() && { return std::move(text_); }

  void Write(bool value) { text_ += value ? "true" : "false"; }
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  void Write(Number value) {
    char digits[32];
    text_.append(std::isfinite(value)
                     ? std::string_view(digits, std::to_chars(digits, std::end(digits), value).ptr)
                     : "null");
  }
  void Write(Timestamp time) { Write(time.Value()); }
  void Write(const std::string& value) {
    text_ += nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  template <std::ranges::range Range>
  void Write(const Range& values) {
    text_ += '[';
    for (const auto& value : values) Element(value);
    text_ += ']';
  }
  void Write(const ImageSize& size) { Write(std::array{size.first, size.second}); }

  void Write(const internal::LandmarkFields& point) {
    Write(std::array{point.x(), point.y(), point.z()});
  }
  template <typename Point>
  void Write(const internal::LandmarkListFields<Point>& list) {
    Write(list.landmark());
  }
  void Write(const LocationData::RelativeKeypoint& point) {
    Write(std::array{point.x(), point.y()});
  }

  template <typename Length>
  void Write(const internal::RectFields<Length>& rect) {
    Object("x_center", rect.x_center(), "y_center", rect.y_center(), "width", rect.width(),
           "height", rect.height(), "rotation", rect.rotation());
  }
  template <typename Length>
  void Write(const internal::BoxFields<Length>& box) {
    Object("xmin", box.xmin(), "ymin", box.ymin(), "width", box.width(), "height", box.height());
  }
  void Write(const Detection& detection) {
    const LocationData& location = detection.location_data();
    text_ += '{';
    Members("label", detection.label(), "label_id", detection.label_id(), "score",
            detection.score());
    if (location.has_bounding_box()) Members("bounding_box", location.bounding_box());
    if (location.has_relative_bounding_box()) {
      Members("relative_bounding_box", location.relative_bounding_box());
    }
    Members("relative_keypoints", location.relative_keypoints());
    text_ += '}';
  }

  void Write(const ImageFrame& frame) { WriteImage(frame.Width(), frame.Height(), frame.Format()); }
  void Write(const Image& image) {
    WriteImage(image.width(), image.height(), image.image_format());
  }

  void Write(const GpuBuffer& buffer) { Write(buffer.image()); }

  void Write(const Tensor& tensor) {
    text_ += '{';
    Members("type", std::string(DataTypeName(tensor.element_type())), "shape", tensor.shape().dims);
    if (tensor.ready_on_cpu()) {
      WriteValues<float, double, int8_t, uint8_t, int16_t, int32_t, int64_t, bool>(tensor);
    }
    text_ += '}';
  }

  void Write(const google::protobuf::Message* message) {
    google::protobuf::util::JsonPrintOptions options;
    options.preserve_proto_field_names = true;
    std::string json;
    text_ +=
        google::protobuf::util::MessageToJsonString(*message, &json, options).ok() ? json : "null";
  }

  // Writes the packet's value if it is one of these types, or a vector of one.
  template <typename... T>
  bool WriteAnyOf(const Packet& packet) {
    return (... || (WriteIf<T>(packet) || WriteIf<std::vector<T>>(packet)));
  }

 private:
  template <typename T>
  bool WriteIf(const Packet& packet) {
    if (packet.Holds<T>()) Write(packet.Get<T>());
    return packet.Holds<T>();
  }

  void Separate() {
    if (text_.back() != '[' && text_.back() != '{') text_ += ',';
  }
  template <typename T>
  void Element(const T& value) {
    Separate();
    Write(value);
  }
  template <typename T, typename... Rest>
  void Members(const char* name, const T& value, const Rest&... rest) {
    Separate();
    absl::StrAppend(&text_, "\"", name, "\":");
    Write(value);
    if constexpr (sizeof...(rest) > 0) Members(rest...);
  }
  template <typename... Args>
  void Object(const Args&... names_and_values) {
    text_ += '{';
    Members(names_and_values...);
    text_ += '}';
  }

  void WriteImage(int width, int height, ImageFormat::Format format) {
    Object("width", width, "height", height, "format",
           std::string(ImageFormat::Format_Name(format)));
  }
  template <typename T, typename... Others>
  void WriteValues(const Tensor& tensor) {
    if (tensor.element_type() == kDataTypeOf<T>) {
      Members("values", std::span(tensor.GetCpuReadView().buffer<T>(), tensor.bytes() / sizeof(T)));
    } else if constexpr (sizeof...(Others) > 0) {
      WriteValues<Others...>(tensor);
    }
  }

  std::string text_;
};

}  // namespace

absl::StatusOr<std::string> PacketToJson(const Packet& packet) {
  if (packet.IsEmpty()) return "null";
  JsonWriter writer;
  if (const google::protobuf::Message* message = packet.AsMessage()) {
    writer.Write(message);
  } else if (const auto messages = packet.AsMessages()) {
    writer.Write(*messages);
  } else if (!writer.WriteAnyOf<bool, int, int64_t, uint64_t, float, double, std::string, Timestamp,
                                ImageSize, Padding, Matrix4, NormalizedLandmark,
                                NormalizedLandmarkList, Landmark, LandmarkList, NormalizedRect,
                                Rect, Detection, Tensor, ImageFrame, Image, GpuBuffer>(packet)) {
    return absl::UnimplementedError(
        absl::StrCat("a packet of type ", packet.DebugTypeName(), " has no JSON form"));
  }
  return std::move(writer).text();
}

}  // namespace lissom::calculators
