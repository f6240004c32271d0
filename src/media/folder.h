#pragma once

#include <string>
#include <vector>

#include "lissom/base/result.h"

namespace lissom::media {

// The paths of a folder's photos and videos, sorted by name: files with such an extension, and
// photos under any name. Hidden files and subfolders are left out. Fails if there are none.
Result<std::vector<std::string>> ListMedia(const std::string& folder);

}  // namespace lissom::media
