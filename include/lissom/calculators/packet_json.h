#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lissom/graph/packet.h"

namespace lissom::calculators {

// The packet's value as one line of JSON; docs/calculators.md lists the forms. An empty packet, and
// a number that is not finite, give null. Fails with Unimplemented for a type that has no form.
absl::StatusOr<std::string> PacketToJson(const Packet& packet);

}  // namespace lissom::calculators
