#include "lissom/vision/image_copy.h"

#include <algorithm>

#include "vision/plane_layout.h"

namespace lissom::vision {

ImageView CopyImage(const ImageView& image, std::vector<uint8_t>& storage) {
  const int planes = PlaneCount(image.format);
  size_t bytes = 0;
  for (int index = 0; index < planes; ++index) {
    const PlaneLayout layout = LayoutOf(image, index);
    bytes += layout.height * layout.row_bytes();
  }
  storage.resize(bytes);

  ImageView copy = image;
  uint8_t* next = storage.data();
  for (int index = 0; index < planes; ++index) {
    const PlaneLayout layout = LayoutOf(image, index);
    copy.planes[index].data = next;
    copy.planes[index].row_stride = layout.row_bytes();
    for (int32_t y = 0; y < layout.height; ++y) {
      next =
          std::copy_n(image.planes[index].data + y * layout.row_stride, layout.row_bytes(), next);
    }
  }
  return copy;
}

}  // namespace lissom::vision
