// What the two ends of a SwitchContainer share.
//
// Between them, ports are numbered rather than named: DATA:i is the container's i-th stream, and
// CHANNEL:(c * count + i) is the same stream inside channel c. Side packets are numbered likewise.
#pragma once

#include "lissom/graph/calculator_framework.h"

namespace lissom::graph {

// Sent from the demultiplexer to the multiplexer, at the time from which `channel` is active.
struct ChannelSwitch {
  int channel = 0;
  // The last time given to the channel before, whose outputs must settle that far. May be Unset.
  Timestamp previous_end;
};

// Declares the optional SELECT and ENABLE ports.
void DeclareSelection(PacketTypeSet& ports);

// The channel that a SELECT or ENABLE packet names.
absl::StatusOr<int> ChannelOf(const Packet& selection, const CalculatorContext& cc);

// The channel that side packets or options choose.
absl::StatusOr<int> InitialChannel(const CalculatorContext& cc);

// Makes each CHANNEL port the same type as its DATA port.
void TieChannelTypes(PacketTypeSet& data_ports, PacketTypeSet& channel_ports);

}  // namespace lissom::graph
