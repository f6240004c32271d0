// Small helpers for file names and the errors of system calls.
#pragma once

#include <string>
#include <string_view>

#include "lissom/base/status.h"

namespace lissom::media {

// Standard input as an input, and standard output as an output.
inline constexpr std::string_view kStandardStream = "-";

// What `errno` says.
Status SystemError();

bool IsFolder(const std::string& path);
// Creates any missing parents too.
Status MakeFolder(const std::string& path);
std::string JoinPath(const std::string& folder, const std::string& name);
std::string FileName(const std::string& path);
// In lower case, with the dot; empty if there is none.
std::string Extension(const std::string& path);

}  // namespace lissom::media
