// Between the graph's packets and statuses, and the command's.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "lissom/base/result.h"
#include "lissom/graph/packet.h"
#include "lissom/graph/packet_type.h"
#include "media/frame.h"

namespace lissom::cli {

// Of a message with several lines, all but the last are reported at once.
Status FromGraph(const absl::Status& status);

// calculators::ImagePacket, at the frame's time.
Result<Packet> ToPacket(const media::Frame& frame, const TypeList& types);
Result<media::Frame> ToFrame(const Packet& packet);

// Reads `text` as the first of `types` that can hold it: bool, int, int64_t, float, double or
// std::string.
Result<Packet> ParsePacket(const std::string& text, const TypeList& types);

// One line of --print, with its newline.
Result<std::string> PacketJsonLine(std::string_view stream, const Packet& packet);

}  // namespace lissom::cli
