// Between Python's values and packets; docs/python.md lists the forms. Needs the GIL.
#pragma once

#include "errors.h"
#include "lissom/graph/packet.h"
#include "lissom/graph/packet_type.h"

namespace lissom::python {

// As the first of `types` that can hold it. `port` is for messages. Read-only arrays are used in
// place where possible.
Packet ToPacket(nb::handle value, const TypeList& types, const char* port);

// Images and tensors are read-only arrays over the packet's memory.
nb::object FromPacket(const Packet& packet);

}  // namespace lissom::python
