// SCATTER_ND and SPARSE_TO_DENSE.

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

// Integers are added as unsigned ones, which wrap.
template <typename T>
void Accumulate(const Tensor& from, int32_t from_offset, Tensor& to, int32_t to_offset,
                int32_t count) {
  const T* source = from.as<T>() + from_offset;
  T* target = to.as<T>() + to_offset;
  for (int32_t i = 0; i < count; ++i) target[i] = static_cast<T>(target[i] + source[i]);
}

void AccumulateBool(const Tensor& from, int32_t from_offset, Tensor& to, int32_t to_offset,
                    int32_t count) {
  const uint8_t* source = from.as<uint8_t>() + from_offset;
  uint8_t* target = to.as<uint8_t>() + to_offset;
  for (int32_t i = 0; i < count; ++i) target[i] = (target[i] | source[i]) != 0 ? 1 : 0;
}

auto AccumulatorFor(DataType type) {
  switch (type) {
    case DataType::kFloat32:
      return &Accumulate<float>;
    case DataType::kInt32:
      return &Accumulate<uint32_t>;
    case DataType::kInt64:
      return &Accumulate<uint64_t>;
    case DataType::kBool:
      return &AccumulateBool;
    default:
      return &Accumulate<uint8_t>;
  }
}

// Inputs: indices, updates, shape. Updates to the same place add up.
struct ScatterNd {
  static constexpr TypeSet kTypes = TypeSet::Of<float, bool, int8_t, uint8_t, int32_t, int64_t>();
  static constexpr int kTypedInput = 1;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(3, 3, 1));
    LISSOM_TRY(CheckIndices(context, 0));
    LISSOM_ASSIGN(const Shape shape, RequireShape(context, 2));
    const Shape& indices = context.input(0).shape;
    LISSOM_ENSURE(indices.rank() > 0 && indices.back() <= shape.rank(),
                  "indices of shape {} do not fit shape {}", indices, shape);
    Shape updates = RemoveAxis(indices, indices.rank() - 1);
    AppendAxes(updates, shape, indices.back(), shape.rank());
    LISSOM_ENSURE(context.input(1).shape == updates, "the updates have shape {}, not {}",
                  context.input(1).shape, updates);
    return context.SetOutput(0, context.input(1).type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) -> Status {
      const IndexValues indices(context.input(0));
      const Tensor& updates = context.input(1);
      Tensor& output = context.output(0);
      const int32_t depth = context.input(0).shape.back();
      const int32_t size = output.shape.Product(depth, output.rank());
      const int32_t slices = updates.elements() / size;
      const auto accumulate = AccumulatorFor(output.type);
      writer.Clear();
      for (int32_t slice = 0; slice < slices; ++slice) {
        LISSOM_ASSIGN(const int32_t offset,
                      SliceOffset(output.shape, indices, slice * depth, depth));
        accumulate(updates, slice * size, output, offset, size);
      }
      return OkStatus();
    });
  }
};

// Inputs: indices, shape, one value or one for each index, the value for everywhere else.
struct SparseToDense {
  static constexpr TypeSet kTypes = kMovableTypes;
  static constexpr int kTypedInput = 2;
  using Params = NoParams;

  static int32_t PointCount(const Shape& indices) { return indices.rank() == 0 ? 1 : indices[0]; }

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(4, 4, 1));
    const Shape& indices = context.input(0).shape;
    const Tensor& values = context.input(2);
    LISSOM_TRY(CheckIndices(context, 0));
    LISSOM_TRY(CheckScalar(context, 3, values.type));
    LISSOM_ASSIGN(const Shape shape, RequireShape(context, 1));
    LISSOM_ENSURE(indices.rank() <= 2 && shape.rank() == (indices.rank() == 2 ? indices[1] : 1),
                  "indices of shape {} do not fit shape {}", indices, shape);
    LISSOM_ENSURE(values.rank() == 0 || values.shape == Shape{PointCount(indices)},
                  "values of shape {} do not fit indices of shape {}", values.shape, indices);
    return context.SetOutput(0, values.type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) -> Status {
      const IndexValues indices(context.input(0));
      const Tensor& values = context.input(2);
      const int rank = writer.shape().rank();
      writer.Fill(context.input(3));
      for (int32_t point = 0; point < PointCount(context.input(0).shape); ++point) {
        LISSOM_ASSIGN(const int32_t offset,
                      SliceOffset(writer.shape(), indices, point * rank, rank));
        writer.Copy(values, values.rank() == 0 ? 0 : point, offset, 1);
      }
      return OkStatus();
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kScatterNd, ScatterNd);
LISSOM_BUILTIN_OP(kSparseToDense, SparseToDense);

}  // namespace lissom::ops
