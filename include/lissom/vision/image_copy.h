#pragma once

#include <cstdint>
#include <vector>

#include "lissom/vision/image.h"

namespace lissom::vision {

// Copies a valid host image into `storage`, and returns the copy, which has the same format and
// orientation. Allocates only to grow `storage`.
ImageView CopyImage(const ImageView& image, std::vector<uint8_t>& storage);

}  // namespace lissom::vision
