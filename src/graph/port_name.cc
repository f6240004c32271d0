#include "graph/port_name.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "graph/errors.h"

namespace lissom::graph {
namespace {

bool IsTagLetter(char c) { return absl::ascii_isupper(c) || absl::ascii_isdigit(c) || c == '_'; }
bool IsBlank(char c) { return absl::ascii_isspace(c) || absl::ascii_iscntrl(c); }

}  // namespace

std::string PortName::ToString() const {
  if (tag.empty()) return name;
  return index == 0 ? absl::StrCat(tag, ":", name) : absl::StrCat(tag, ":", index, ":", name);
}

absl::StatusOr<TagIndex> ParseTagIndex(const std::string& text) {
  const size_t colon = text.find(':');
  TagIndex result(text.substr(0, colon), 0);
  if (!std::ranges::all_of(result.first, IsTagLetter)) {
    return Invalid("tag ", Quoted(result.first), " may hold only capitals, digits and _");
  }
  if (colon != std::string::npos &&
      (!absl::SimpleAtoi(text.substr(colon + 1), &result.second) || result.second < 0)) {
    return Invalid(Quoted(text.substr(colon + 1)), " is not an index");
  }
  return result;
}

absl::StatusOr<std::vector<PortName>> ParsePorts(std::span<const std::string> ports) {
  std::vector<PortName> result;
  int untagged = 0;
  for (const std::string& text : ports) {
    const size_t colon = text.rfind(':');
    PortName& port = result.emplace_back();
    port.name = text.substr(colon + 1);
    if (port.name.empty() || std::ranges::any_of(port.name, IsBlank) || text[0] == ':') {
      return Invalid("port ", Quoted(text),
                     " is not name, TAG:name or TAG:index:name, without spaces");
    }
    if (colon == std::string::npos) {
      port.index = untagged++;
      continue;
    }
    absl::StatusOr<TagIndex> key = ParseTagIndex(text.substr(0, colon));
    if (!key.ok()) return InContext("port " + Quoted(text), key.status());
    std::tie(port.tag, port.index) = *std::move(key);
  }
  return result;
}

}  // namespace lissom::graph
