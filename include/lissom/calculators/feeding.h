// For front ends that feed a graph whose stream types they learn only at run time.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <typeinfo>

#include "lissom/base/result.h"
#include "lissom/graph/packet.h"
#include "lissom/graph/packet_type.h"
#include "lissom/vision/image.h"

namespace lissom::calculators {

// `types` comes from CalculatorGraph::StreamTypes or SidePacketTypes.
template <typename T>
bool Accepts(const TypeList& types) {
  return types.empty() ||
         std::ranges::any_of(types, [](const std::type_info* type) { return *type == typeid(T); });
}

// "int or float", for messages.
std::string ListTypes(const TypeList& types);

// A host image with three channels whatever it had, as MediaPipe's graphs expect: an Image if
// `types` allows it, or else an ImageFrame, or else a GpuBuffer that stays in host memory. An Image
// in RGB or YUV uses the pixels in place, and holds on to `owner`. The timestamp is unset.
Result<Packet> ImagePacket(const vision::ImageView& pixels, std::shared_ptr<const void> owner,
                           const TypeList& types);

}  // namespace lissom::calculators
