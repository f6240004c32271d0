// GATHER and GATHER_ND. Inputs: tensor, indices.

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

struct Gather {
  static constexpr TypeSet kTypes = kMovableTypes;

  struct Params {
    int32_t axis;
    int32_t batch_axes;  // Leading axes that the tensor and the indices share.
    LISSOM_FIELDS(axis, batch_axes)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(CheckIndices(context, 1));
    const Shape& input = context.input(0).shape;
    const Shape& indices = context.input(1).shape;
    const auto& options = OptionsOf<schema::GatherOptions>(context.def());
    LISSOM_ASSIGN(params.axis, NormalizeAxis(options.axis(), input.rank()));
    const int32_t batch_axes =
        options.batch_dims() + (options.batch_dims() < 0 ? indices.rank() : 0);
    LISSOM_ENSURE(batch_axes >= 0 && batch_axes <= params.axis && batch_axes <= indices.rank(),
                  "batch_dims {} is out of range", options.batch_dims());
    for (int axis = 0; axis < batch_axes; ++axis) {
      LISSOM_ENSURE(input[axis] == indices[axis], "shapes {} and {} differ on batch axis {}", input,
                    indices, axis);
    }
    params.batch_axes = batch_axes;
    Shape shape;
    AppendAxes(shape, input, 0, params.axis);
    AppendAxes(shape, indices, batch_axes, indices.rank());
    AppendAxes(shape, input, params.axis + 1, input.rank());
    return context.SetOutput(0, context.input(0).type, shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) -> Status {
      const Tensor& input = context.input(0);
      const IndexValues indices(context.input(1));
      const int32_t size = input.shape[params.axis];
      const int32_t step = StepOf(input.shape, params.axis);
      const int32_t rows = input.shape.Product(0, params.axis);
      const int32_t batch_rows = input.shape.Product(params.batch_axes, params.axis);
      const int32_t batch_indices = indices.size() / input.shape.Product(0, params.batch_axes);
      int32_t written = 0;
      for (int32_t row = 0; row < rows; ++row) {
        const int32_t first = row / batch_rows * batch_indices;
        for (int32_t i = 0; i < batch_indices; ++i, written += step) {
          const int64_t index = indices[first + i];
          LISSOM_ENSURE(index >= 0 && index < size,
                        "index {} is out of range for axis {} of shape {}", index, params.axis,
                        input.shape);
          writer.Copy(input, (row * size + static_cast<int32_t>(index)) * step, written, step);
        }
      }
      return OkStatus();
    });
  }
};

// The last axis of the indices holds coordinates on the tensor's first axes.
struct GatherNd {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(CheckIndices(context, 1));
    const Tensor& input = context.input(0);
    const Shape& indices = context.input(1).shape;
    LISSOM_ENSURE(indices.rank() > 0 && indices.back() <= input.rank(),
                  "indices of shape {} do not fit shape {}", indices, input.shape);
    Shape shape = RemoveAxis(indices, indices.rank() - 1);
    AppendAxes(shape, input.shape, indices.back(), input.rank());
    return context.SetOutput(0, input.type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) -> Status {
      const Tensor& input = context.input(0);
      const IndexValues indices(context.input(1));
      const int32_t depth = context.input(1).shape.back();
      const int32_t size = input.shape.Product(depth, input.rank());
      const int32_t slices = writer.shape().elements() / size;
      for (int32_t slice = 0; slice < slices; ++slice) {
        LISSOM_ASSIGN(const int32_t offset,
                      SliceOffset(input.shape, indices, slice * depth, depth));
        writer.Copy(input, offset, slice * size, size);
      }
      return OkStatus();
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kGather, Gather);
LISSOM_BUILTIN_OP(kGatherNd, GatherNd);

}  // namespace lissom::ops
