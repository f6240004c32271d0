#include "cli/graph/packets.h"

#include <algorithm>
#include <charconv>
#include <concepts>

#include "cli/console.h"
#include "cli/json_string.h"
#include "lissom/calculators/image.h"
#include "lissom/calculators/packet_json.h"
#include "lissom/vision/crop.h"

namespace lissom::cli {
namespace {

using calculators::Image;
using calculators::ImageFormat;
using calculators::ImageFrame;

template <typename T>
bool Accepts(const TypeList& types) {
  return types.empty() ||
         std::ranges::any_of(types, [](const std::type_info* type) { return *type == typeid(T); });
}

std::string ListTypes(const TypeList& types) {
  std::string list;
  for (const std::type_info* type : types) list += (list.empty() ? "" : " or ") + TypeName(*type);
  return list;
}

template <typename T>
bool TryParse(const std::string& text, const TypeList& types, Packet& packet) {
  if (!Accepts<T>(types)) return false;
  T value = {};
  if constexpr (std::same_as<T, std::string>) {
    value = text;
  } else if constexpr (std::same_as<T, bool>) {
    value = text == "true" || text == "True";
    if (!value && text != "false" && text != "False") return false;
  } else {
    const char* end = text.data() + text.size();
    const std::from_chars_result parsed = std::from_chars(text.data(), end, value);
    if (parsed.ec != std::errc() || parsed.ptr != end) return false;
  }
  packet = MakePacket<T>(std::move(value));
  return true;
}

template <typename... Ts>
bool TryParseEach(const std::string& text, const TypeList& types, Packet& packet) {
  return (TryParse<Ts>(text, types, packet) || ...);
}

}  // namespace

Status FromGraph(const absl::Status& status) {
  if (status.ok()) return OkStatus();
  std::string_view message(status.message().data(), status.message().size());
  message = message.substr(0, message.find_last_not_of('\n') + 1);
  for (size_t end = message.find('\n'); end != std::string_view::npos; end = message.find('\n')) {
    Report(message.substr(0, end));
    message.remove_prefix(end + 1);
  }
  return InvalidArgument("{}", message);
}

Result<Packet> ToPacket(const media::Frame& frame, const TypeList& types) {
  const Timestamp time(frame.timestamp_us);
  const bool as_image = Accepts<Image>(types);
  LISSOM_ENSURE(as_image || Accepts<ImageFrame>(types), "it takes {}, not images",
                ListTypes(types));
  const Image image(frame.image, frame.owner);
  if (as_image && image.image_format() == ImageFormat::SRGB)
    return MakePacket<Image>(image).At(time);

  auto rgb = std::make_shared<ImageFrame>(ImageFormat::SRGB, image.width(), image.height());
  LISSOM_TRY(vision::CropToImage(frame.image, {}, {}, rgb->mutable_view()));
  return (as_image ? MakePacket<Image>(std::move(rgb)) : SharePacket(std::move(rgb))).At(time);
}

Result<media::Frame> ToFrame(const Packet& packet) {
  LISSOM_ENSURE(packet.Holds<Image>() || packet.Holds<ImageFrame>(),
                "it carries {}, not images; use --print, or a file that ends in .jsonl",
                packet.DebugTypeName());
  return media::Frame{
      .image = packet.Holds<Image>() ? packet.Get<Image>().view() : packet.Get<ImageFrame>().view(),
      .owner = std::make_shared<Packet>(packet),
      .timestamp_us = packet.Timestamp().IsSpecialValue() ? 0 : packet.Timestamp().Value()};
}

Result<Packet> ParsePacket(const std::string& text, const TypeList& types) {
  Packet packet;
  const bool parsed =
      TryParseEach<bool, int, int64_t, float, double, std::string>(text, types, packet);
  LISSOM_ENSURE(parsed, "cannot read \"{}\" as {}", text, ListTypes(types));
  return packet;
}

Result<std::string> PacketJsonLine(std::string_view stream, const Packet& packet) {
  const absl::StatusOr<std::string> value = calculators::PacketToJson(packet);
  LISSOM_TRY(FromGraph(value.status()));
  return R"({"stream": )" + JsonString(stream) +
         Format(R"(, "timestamp_us": {}, "value": )", packet.Timestamp().Value()) + *value + "}\n";
}

}  // namespace lissom::cli
