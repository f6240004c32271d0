// Which packets a stream or side packet takes.
#pragma once

#include <string>

#include "lissom/graph/packet.h"
#include "lissom/graph/packet_type.h"

namespace lissom::graph {

inline bool Accepts(const TypeList& types, const std::type_info& type) {
  for (const std::type_info* accepted : types) {
    if (*accepted == type) return true;
  }
  return types.empty();
}

// Such as "int or float".
std::string DescribeTypes(const TypeList& types);

absl::Status CheckSidePacket(const std::string& name, const TypeList& types, const Packet& packet);

// `bound` and `has_packets` are the stream's state before the packet.
absl::Status CheckStreamPacket(const std::string& name, const TypeList& types, Timestamp bound,
                               bool has_packets, const Packet& packet);

// Throws std::logic_error.
void ThrowIfError(const absl::Status& status);

}  // namespace lissom::graph
