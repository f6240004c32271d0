#pragma once

#include <string_view>

#include "lissom/base/result.h"
#include "media/frame.h"
#include "media/input_file.h"

namespace lissom::media {

// Whether a file that starts with these bytes is a photo. Names play no part.
bool IsPhoto(std::string_view head);

Result<Frame> DecodePhoto(InputFile& file);

}  // namespace lissom::media
