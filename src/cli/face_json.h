#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lissom/tasks/face_landmarker.h"
#include "media/frame.h"

namespace lissom::cli {

// One line of `lissom face --json`, with its newline. `source` is already a JSON string.
std::string FaceJsonLine(std::string_view source, const media::Frame& frame,
                         std::span<const Face> faces);

}  // namespace lissom::cli
