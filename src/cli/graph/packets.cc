#include "cli/graph/packets.h"

#include <charconv>
#include <concepts>

#include "cli/console.h"
#include "cli/json_string.h"
#include "lissom/calculators/feeding.h"
#include "lissom/calculators/gpu_service.h"
#include "lissom/calculators/packet_json.h"

namespace lissom::cli {
namespace {

using calculators::GpuBuffer;
using calculators::Image;
using calculators::ImageFrame;

template <typename T>
bool TryParse(const std::string& text, const TypeList& types, Packet& packet) {
  if (!calculators::Accepts<T>(types)) return false;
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
  LISSOM_ASSIGN(const Packet packet, calculators::ImagePacket(frame.image, frame.owner, types));
  return packet.At(Timestamp(frame.timestamp_us));
}

Result<media::Frame> ToFrame(const Packet& packet) {
  if (packet.Holds<GpuBuffer>()) {
    return ToFrame(MakePacket<Image>(packet.Get<GpuBuffer>().image()).At(packet.Timestamp()));
  }
  if (packet.Holds<Image>() && packet.Get<Image>().UsesGpu()) {
    LISSOM_ASSIGN(auto frame, calculators::GpuResources::Default()->Download(packet.Get<Image>()));
    return ToFrame(SharePacket(std::move(frame)).At(packet.Timestamp()));
  }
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
  LISSOM_ENSURE(parsed, "cannot read \"{}\" as {}", text, calculators::ListTypes(types));
  return packet;
}

Result<std::string> PacketJsonLine(std::string_view stream, const Packet& packet) {
  const absl::StatusOr<std::string> value = calculators::PacketToJson(packet);
  LISSOM_TRY(FromGraph(value.status()));
  return R"({"stream": )" + JsonString(stream) +
         Format(R"(, "timestamp_us": {}, "value": )", packet.Timestamp().Value()) + *value + "}\n";
}

}  // namespace lissom::cli
