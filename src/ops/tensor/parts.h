// What the ops that join tensors along an axis share with those that take them apart.
#pragma once

#include "ops/common/define.h"
#include "ops/common/element_writer.h"

namespace lissom::ops {

struct AxisParams {
  int32_t axis;
  LISSOM_FIELDS(axis)
};

inline bool SameQuantization(const Tensor& a, const Tensor& b) {
  return a.quantization.scale() == b.quantization.scale() &&
         a.quantization.zero_point() == b.quantization.zero_point();
}

// Walks the parts of a tensor along an axis, in order. A part may lack that axis.
class PartCursor {
 public:
  PartCursor(const Shape& whole, int axis)
      : rows_(whole.Product(0, axis)), row_size_(whole.Product(axis, whole.rank())) {}

  // The copy from the next part to its place in the whole.
  StridedCopy Next(const Shape& part) {
    const int32_t part_size = rows_ == 0 ? 0 : part.elements() / rows_;
    StridedCopy copy;
    copy.AddAxis(rows_, part_size, row_size_);
    copy.AddAxis(part_size, 1, 1);
    copy.to_offset = offset_;
    offset_ += part_size;
    return copy;
  }

 private:
  int32_t rows_;
  int32_t row_size_;
  int32_t offset_ = 0;
};

}  // namespace lissom::ops
