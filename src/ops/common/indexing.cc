#include "ops/common/indexing.h"

namespace lissom::ops {

Result<int> NormalizeAxis(int64_t axis, int rank) {
  LISSOM_ENSURE(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

void AppendAxes(Shape& shape, const Shape& from, int first, int last) {
  for (int axis = first; axis < last; ++axis) shape.Append(from[axis]);
}

Shape InsertAxis(const Shape& shape, int axis, int64_t size) {
  Shape result;
  AppendAxes(result, shape, 0, axis);
  result.Append(size);
  AppendAxes(result, shape, axis, shape.rank());
  return result;
}

Shape RemoveAxis(const Shape& shape, int axis) {
  Shape result;
  AppendAxes(result, shape, 0, axis);
  AppendAxes(result, shape, axis + 1, shape.rank());
  return result;
}

int64_t IndexValues::ReadOther(int32_t index) const {
  if (type_ == DataType::kInt64) return static_cast<const int64_t*>(data_)[index];
  if (type_ == DataType::kInt16) return static_cast<const int16_t*>(data_)[index];
  return static_cast<const int8_t*>(data_)[index];
}

Status CheckIndices(const PrepareContext& context, int input, int32_t length) {
  constexpr TypeSet kIndexTypes = TypeSet::Of<int8_t, int16_t, int32_t, int64_t>();
  LISSOM_ENSURE(context.has_input(input), "input {} is missing", input);
  const Tensor& tensor = context.input(input);
  LISSOM_ENSURE(kIndexTypes.Contains(tensor.type), "input {} is {}, not a signed integer", input,
                tensor.type);
  LISSOM_ENSURE(length == kAnyLength || tensor.elements() == length,
                "input {} has shape {}, but needs {} values", input, tensor.shape, length);
  return OkStatus();
}

Result<IndexValues> RequireIndices(PrepareContext& context, int input, int32_t length) {
  LISSOM_TRY(CheckIndices(context, input, length));
  LISSOM_TRY(context.RequireValue(input));
  return IndexValues(context.input(input));
}

Result<int> RequireAxis(PrepareContext& context, int input, int rank) {
  LISSOM_ASSIGN(const IndexValues axis, RequireIndices(context, input, 1));
  return NormalizeAxis(axis[0], rank);
}

Result<Shape> RequireShape(PrepareContext& context, int input) {
  LISSOM_ASSIGN(const IndexValues sizes, RequireIndices(context, input));
  Shape shape;
  for (int32_t axis = 0; axis < sizes.size(); ++axis) shape.Append(sizes[axis]);
  LISSOM_TRY(shape.Check());
  return shape;
}

Status SetIndexOutput(PrepareContext& context, int output, const Shape& shape) {
  const bool is_wide = context.output(output).type == DataType::kInt64;
  return context.SetOutput(output, is_wide ? DataType::kInt64 : DataType::kInt32, shape);
}

Status CheckScalar(const PrepareContext& context, int input, DataType type) {
  LISSOM_TRY(context.CheckInput(input, type));
  LISSOM_ENSURE(context.input(input).elements() == 1, "input {} has shape {}, not a single value",
                input, context.input(input).shape);
  return OkStatus();
}

Result<int32_t> SliceOffset(const Shape& shape, const IndexValues& indices, int32_t first,
                            int depth) {
  int32_t slice = 0;
  for (int axis = 0; axis < depth; ++axis) {
    const int64_t index = indices[first + axis];
    LISSOM_ENSURE(index >= 0 && index < shape[axis],
                  "index {} is out of range for axis {} of shape {}", index, axis, shape);
    slice = slice * shape[axis] + static_cast<int32_t>(index);
  }
  return slice * shape.Product(depth, shape.rank());
}

}  // namespace lissom::ops
