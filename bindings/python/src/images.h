// Describes NumPy arrays as images. Everything here needs the GIL.
#pragma once

#include <memory>
#include <vector>

#include "arrays.h"
#include "lissom/vision/image.h"

namespace lissom::python {

struct Pixels {
  bool is_writable() const;
  // Keeps the planes alive; see Hold.
  std::shared_ptr<const void> Lend() const;

  vision::ImageView view;
  std::vector<Array> planes;
  bool is_copy = false;
};

enum class Copying : uint8_t {
  kIfNeeded,    // Only strides that an ImageView cannot describe.
  kIfWritable,  // Also what the caller could change while it is in use.
};

// Whether `value` is a lissom.Image.
bool IsImage(nb::handle value);
// `image` is a lissom.Image, or anything that numpy.asarray takes. The view is valid.
Pixels ReadPixels(nb::handle image, Copying copying = Copying::kIfNeeded);

}  // namespace lissom::python
