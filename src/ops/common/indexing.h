// Axes, and tensors that hold indices or shapes.
#pragma once

#include <cstdint>

#include "lissom/ops/context.h"

namespace lissom::ops {

// An axis in [-rank, rank) as one in [0, rank).
Result<int> NormalizeAxis(int64_t axis, int rank);

// Elements from one index along `axis` to the next.
inline int32_t StepOf(const Shape& shape, int axis) {
  return shape.Product(axis + 1, shape.rank());
}

// Appends axes [first, last) of `from` to `shape`.
void AppendAxes(Shape& shape, const Shape& from, int first, int last);
Shape InsertAxis(const Shape& shape, int axis, int64_t size);
Shape RemoveAxis(const Shape& shape, int axis);

// The values of an input that passed CheckIndices, whatever their width.
class IndexValues {
 public:
  explicit IndexValues(const Tensor& tensor)
      : data_(tensor.data), size_(tensor.elements()), type_(tensor.type) {}

  int32_t size() const { return size_; }
  int64_t operator[](int32_t index) const {
    return type_ == DataType::kInt32 ? static_cast<const int32_t*>(data_)[index] : ReadOther(index);
  }

 private:
  int64_t ReadOther(int32_t index) const;

  const void* data_;
  int32_t size_;
  DataType type_;
};

inline constexpr int32_t kAnyLength = -1;

// Checks that an input is present and holds `length` signed integers of 8 to 64 bits.
Status CheckIndices(const PrepareContext& context, int input, int32_t length = kAnyLength);

// These check an input as above and read it in Prepare; see PrepareContext::RequireValue.
Result<IndexValues> RequireIndices(PrepareContext& context, int input, int32_t length = kAnyLength);
Result<int> RequireAxis(PrepareContext& context, int input, int rank);
// The result has passed Shape::Check.
Result<Shape> RequireShape(PrepareContext& context, int input);

// Sets an output that the model may declare int32 or int64, and writes one value of it.
Status SetIndexOutput(PrepareContext& context, int output, const Shape& shape);
inline void SetIndex(Tensor& tensor, int32_t index, int64_t value) {
  if (tensor.type == DataType::kInt64) {
    tensor.as<int64_t>()[index] = value;
  } else {
    tensor.as<int32_t>()[index] = static_cast<int32_t>(value);
  }
}

// Checks that an input holds one value of this type, in a shape of any rank.
Status CheckScalar(const PrepareContext& context, int input, DataType type);

// The offset of the slice of `shape` that `depth` values from indices[first] on name.
Result<int32_t> SliceOffset(const Shape& shape, const IndexValues& indices, int32_t first,
                            int depth);

}  // namespace lissom::ops
