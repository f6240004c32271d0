// The tags that say which way up a stored picture is.
#pragma once

#include <cstdint>
#include <string_view>

#include "lissom/vision/image.h"

namespace lissom::media {

struct Orientation {
  vision::Rotation rotation = vision::Rotation::k0;
  bool mirrored = false;
};

// Each takes a whole file and reads its EXIF tag. A missing or damaged tag means upright.
Orientation JpegOrientation(std::string_view file);
Orientation PngOrientation(std::string_view file);
Orientation WebpOrientation(std::string_view file);
Orientation TiffOrientation(std::string_view file);

// From a video's 3x3 display matrix, to the nearest quarter turn.
Orientation MatrixOrientation(const int32_t* matrix);

}  // namespace lissom::media
