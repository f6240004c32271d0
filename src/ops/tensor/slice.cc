// SLICE and DYNAMIC_UPDATE_SLICE.

#include "ops/tensor/slice.h"

#include <algorithm>

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

Status CheckSpan(const Shape& shape, int axis, int64_t begin, int64_t size) {
  LISSOM_ENSURE(begin >= 0 && size >= 0 && size <= shape[axis] - begin,
                "{} values from index {} are out of range for axis {} of shape {}", size, begin,
                axis, shape);
  return OkStatus();
}

// Inputs: tensor, begin, size. A size of -1 runs to the end; only then does the shape need `begin`.
struct Slice {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(3, 3, 1));
    const Tensor& input = context.input(0);
    LISSOM_TRY(CheckIndices(context, 1, input.rank()));
    LISSOM_ASSIGN(const IndexValues sizes, RequireIndices(context, 2, input.rank()));
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      int64_t begin = 0;
      if (sizes[axis] == -1 || context.is_constant(1)) {
        LISSOM_TRY(context.RequireValue(1));
        begin = IndexValues(context.input(1))[axis];
      }
      LISSOM_TRY(CheckSpan(input.shape, axis, begin, sizes[axis] == -1 ? 0 : sizes[axis]));
      shape.Append(sizes[axis] == -1 ? input.shape[axis] - begin : sizes[axis]);
    }
    return context.SetOutput(0, input.type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    const Tensor& input = context.input(0);
    StridedCopy copy;
    LISSOM_TRY(PlanSlice(input.shape, context.input(1), context.output(0).shape, copy));
    return CopyToOutput(context, 0, input, copy);
  }
};

// Inputs: tensor, update, start. The start is moved as far as needed for the update to fit.
struct DynamicUpdateSlice {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(3, 3, 1));
    const Tensor& input = context.input(0);
    LISSOM_TRY(context.CheckInput(1, input.type, input.rank()));
    LISSOM_TRY(CheckIndices(context, 2, input.rank()));
    for (int axis = 0; axis < input.rank(); ++axis) {
      LISSOM_TRY(CheckSpan(input.shape, axis, 0, context.input(1).shape[axis]));
    }
    return context.SetOutput(0, input.type, input.shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      const Tensor& input = context.input(0);
      const Tensor& update = context.input(1);
      const IndexValues start(context.input(2));
      StridedCopy copy(update.shape, update.shape, input.shape);
      for (int axis = 0; axis < input.rank(); ++axis) {
        const int64_t last_start = input.shape[axis] - update.shape[axis];
        copy.to_offset +=
            std::clamp<int64_t>(start[axis], 0, last_start) * StepOf(input.shape, axis);
      }
      writer.Copy(input, 0, 0, input.elements());
      writer.Copy(update, copy);
    });
  }
};

}  // namespace

Status PlanSlice(const Shape& whole, const Tensor& begin, const Shape& size, StridedCopy& copy) {
  const IndexValues first(begin);
  copy = StridedCopy(size, whole, size);
  for (int axis = 0; axis < whole.rank(); ++axis) {
    LISSOM_TRY(CheckSpan(whole, axis, first[axis], size[axis]));
    copy.from_offset += first[axis] * StepOf(whole, axis);
  }
  return OkStatus();
}

LISSOM_BUILTIN_OP(kSlice, Slice);
LISSOM_BUILTIN_OP(kDynamicUpdateSlice, DynamicUpdateSlice);

}  // namespace lissom::ops
