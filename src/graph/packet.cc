#include "lissom/graph/packet.h"

#include <cxxabi.h>

#include <cstdlib>
#include <stdexcept>

#include "absl/strings/str_replace.h"
#include "graph/errors.h"

namespace lissom {

std::string TypeName(const std::type_info& type) {
  static const auto demangle = [](const std::type_info& info) -> std::string {
    const std::unique_ptr<char, void (*)(void*)> name(
        abi::__cxa_demangle(info.name(), nullptr, nullptr, nullptr), std::free);
    return name != nullptr ? name.get() : info.name();
  };
  std::string name =
      absl::StrReplaceAll(demangle(type), {{demangle(typeid(std::string)), "std::string"}});
  // Default allocators only lengthen a message.
  for (size_t start; (start = name.find(", std::allocator<")) != std::string::npos;) {
    size_t end = name.find('<', start) + 1;
    for (int depth = 1; depth > 0 && end < name.size(); ++end) {
      depth += (name[end] == '<') - (name[end] == '>');
    }
    name.erase(start, end - start);
  }
  return absl::StrReplaceAll(name, {{" >", ">"}});
}

void Packet::Release(graph::Payload* payload) noexcept {
  if (payload->references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete payload;
}

std::string Packet::DebugTypeName() const { return IsEmpty() ? "{empty}" : TypeName(Type()); }

std::string Packet::DebugString() const {
  return absl::StrCat("Packet(", DebugTypeName(), " at ", timestamp_.DebugString(), ")");
}

absl::Status Packet::WrongType(const std::type_info& wanted) const {
  return graph::Invalid("wanted ", TypeName(wanted), ", but the packet ",
                        IsEmpty() ? "is empty" : "holds " + TypeName(Type()));
}

void Packet::ThrowWrongType(const std::type_info& wanted) const {
  throw std::logic_error(std::string(WrongType(wanted).message()));
}

}  // namespace lissom
