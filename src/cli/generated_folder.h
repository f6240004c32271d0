#pragma once

#include <map>
#include <string>

#include "lissom/base/status.h"

namespace lissom::cli {

// Writes `files`, texts by relative path, into `folder`, and lists them in its .lissom-files.
//
// Only files that an earlier call wrote for the same `name`, and that are unchanged since, are
// replaced, or removed when they are no longer needed. If any other file is in the way, this fails
// before it writes. Files that already have their text are left alone, so a build stays current.
Status WriteGeneratedFolder(const std::string& folder, const std::string& name,
                            const std::map<std::string, std::string>& files);

}  // namespace lissom::cli
