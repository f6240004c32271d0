// Kotlin's values to packets, and back.
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "jni/values.h"
#include "lissom/calculators/gpu_service.h"
#include "lissom/graph/packet.h"
#include "lissom/graph/packet_type.h"

namespace lissom::jni {

void Check(const absl::Status& status);

template <typename T>
T Check(absl::StatusOr<T>&& result) {
  Check(result.status());
  return *std::move(result);
}

// Null if the graph has no GPU service.
using GraphGpu = std::shared_ptr<calculators::GpuResources>;

// `types` are those that the stream or side packet called `name` takes.
// A Boolean, Int, Long, Float, Double or String.
Packet ValuePacket(const Object& value, std::string_view name, const TypeList& types);
// Reads the pixels in place wherever the stream allows it.
Packet FramePacket(const Object& frame, std::shared_ptr<BorrowedFrame> owner, std::string_view name,
                   const TypeList& types, const GraphGpu& gpu);

// `kind` is the name of a PacketType. Throws unless some of `types` is of that kind.
void RequireKind(std::string_view kind, std::string_view name, const TypeList& types);
Object ReadPacket(std::string_view kind, const Packet& packet, const GraphGpu& gpu);

}  // namespace lissom::jni
