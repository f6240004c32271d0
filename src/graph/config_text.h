// Reading config files without parsing them.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace lissom::graph {

absl::StatusOr<std::string> ReadConfigFile(const std::string& path);

// The config's top-level `type`, or nothing. Works even if the program lacks its option messages.
std::string FindConfigType(std::string_view text);

}  // namespace lissom::graph
