// How configs write ports.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace lissom::graph {

using TagIndex = std::pair<std::string, int>;

struct PortName {
  std::string tag;
  int index = 0;
  std::string name;

  TagIndex Key() const { return {tag, index}; }
  // "name", "TAG:name" or "TAG:index:name". Untagged ports take their index from their order.
  std::string ToString() const;
};

absl::StatusOr<std::vector<PortName>> ParsePorts(std::span<const std::string> ports);

// "", "TAG", "TAG:1" or ":1".
absl::StatusOr<TagIndex> ParseTagIndex(const std::string& text);

// A repeated string field of a message, for ParsePorts and TagMap::Create.
template <typename Field>
std::vector<std::string> Strings(const Field& field) {
  return {field.begin(), field.end()};
}

}  // namespace lissom::graph
