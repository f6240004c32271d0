#include "lissom/graph/collection.h"

#include <algorithm>
#include <stdexcept>

#include "graph/errors.h"
#include "graph/port_name.h"
#include "lissom/graph/packet_type.h"
#include "lissom/graph/status_macros.h"

namespace lissom {

using graph::Invalid;

absl::StatusOr<TagMap> TagMap::Create(const char* kind, std::span<const std::string> ports) {
  MP_ASSIGN_OR_RETURN(std::vector<graph::PortName> parsed, graph::ParsePorts(ports));
  std::ranges::sort(parsed, {}, [](const auto& port) { return std::tie(port.tag, port.index); });
  TagMap map;
  map.kind_ = kind;
  for (graph::PortName& port : parsed) {
    if (map.tags_.empty() || map.tags_.back().first != port.tag) {
      map.tags_.emplace_back(port.tag, Range{map.NumEntries(), 0});
    }
    const int expected = map.tags_.back().second.count++;
    if (port.index < expected) {
      return Invalid(map.DescribePort(port.tag, port.index), " is given twice");
    }
    if (port.index > expected) {
      return Invalid(map.DescribePort(port.tag, port.index), " is given without index ", expected);
    }
    map.names_.push_back(std::move(port.name));
  }
  return map;
}

std::set<std::string> TagMap::GetTags() const {
  std::set<std::string> tags;
  for (const auto& [tag, range] : tags_) tags.insert(tag);
  return tags;
}

std::pair<std::string, int> TagMap::TagAndIndexFromId(CollectionItemId id) const {
  for (const auto& [tag, range] : tags_) {
    const int index = id.value() - range.first;
    if (index >= 0 && index < range.count) return {tag, index};
  }
  return {"", -1};
}

bool TagMap::SameAs(const TagMap& other) const { return tags_ == other.tags_; }

std::string TagMap::DescribePort(std::string_view tag, int index) const {
  if (tag.empty()) return absl::StrCat(kind_, " ", index);
  const std::string suffix = index == 0 ? "" : absl::StrCat(":", index);
  return absl::StrCat(kind_, " ", graph::Quoted(std::string(tag) + suffix));
}

std::string TagMap::DescribePort(CollectionItemId id) const {
  const auto [tag, index] = TagAndIndexFromId(id);
  return DescribePort(tag, index);
}

void TagMap::ThrowMissing(std::string_view tag, int index) const {
  throw std::logic_error("the node has no " + DescribePort(tag, index));
}

void TagMap::ThrowMissing(CollectionItemId id) const {
  throw std::logic_error(absl::StrCat("the node has no ", kind_, " with id ", id.value()));
}

PacketType& PacketTypeSet::Get(std::string_view tag, int index) {
  const CollectionItemId id = GetId(tag, index);
  return id.IsValid() ? Get(id) : missing_[{std::string(tag), index}];
}

absl::Status PacketTypeSet::Validate() const {
  for (CollectionItemId id = BeginId(); id < EndId(); ++id) {
    if (Get(id).IsInitialized()) continue;
    std::vector<std::string> wanted;
    wanted.reserve(missing_.size());
    for (const auto& [port, type] : missing_) wanted.push_back(port.first);
    return Invalid("the calculator has no ", DescribePort(id),
                   graph::Suggestion(TagAndIndexFromId(id).first, wanted));
  }
  for (const auto& [port, type] : missing_) {
    if (!type.IsOptional()) {
      return Invalid("the calculator needs ", DescribePort(port.first, port.second));
    }
  }
  return absl::OkStatus();
}

}  // namespace lissom
