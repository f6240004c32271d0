// REVERSE_V2 and REVERSE_SEQUENCE.

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

// Copies the block at the start of a tensor onto the same place, backwards on the axes in `mask`.
StridedCopy ReversingCopy(const Shape& block, const Shape& shape, uint32_t mask) {
  StridedCopy copy;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t step = StepOf(shape, axis);
    const bool reversed = ((mask >> axis) & 1) != 0;
    copy.AddAxis(block[axis], reversed ? -step : step, step);
    if (reversed) copy.from_offset += (block[axis] - 1) * step;
  }
  return copy;
}

// Inputs: tensor, axes.
struct Reverse {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(CheckIndices(context, 1));
    return context.SetOutput(0, context.input(0).type, context.input(0).shape);
  }

  static Status Run(const Params&, RunContext& context) {
    const Tensor& input = context.input(0);
    const IndexValues axes(context.input(1));
    uint32_t mask = 0;
    for (int32_t i = 0; i < axes.size(); ++i) {
      LISSOM_ASSIGN(const int axis, NormalizeAxis(axes[i], input.rank()));
      LISSOM_ENSURE(((mask >> axis) & 1) == 0, "axis {} is named twice", axis);
      mask |= 1U << axis;
    }
    return CopyToOutput(context, 0, input, ReversingCopy(input.shape, input.shape, mask));
  }
};

// Inputs: tensor, and for each batch how many of its first steps to reverse.
struct ReverseSequence {
  static constexpr TypeSet kTypes = kMovableTypes;

  struct Params {
    int32_t time_axis;
    int32_t batch_axis;
    LISSOM_FIELDS(time_axis, batch_axis)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    const Tensor& input = context.input(0);
    const auto& options = OptionsOf<schema::ReverseSequenceOptions>(context.def());
    LISSOM_ASSIGN(params.time_axis, NormalizeAxis(options.seq_dim(), input.rank()));
    LISSOM_ASSIGN(params.batch_axis, NormalizeAxis(options.batch_dim(), input.rank()));
    LISSOM_ENSURE(params.time_axis != params.batch_axis,
                  "axis {} is both the sequence and the batch", params.time_axis);
    LISSOM_TRY(CheckIndices(context, 1, input.shape[params.batch_axis]));
    return context.SetOutput(0, input.type, input.shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) -> Status {
      const Tensor& input = context.input(0);
      const IndexValues lengths(context.input(1));
      writer.Copy(input, 0, 0, input.elements());
      Shape block = input.shape;
      block.Set(params.batch_axis, 1);
      for (int32_t batch = 0; batch < lengths.size(); ++batch) {
        LISSOM_ENSURE(lengths[batch] >= 0 && lengths[batch] <= input.shape[params.time_axis],
                      "length {} is out of range for axis {} of shape {}", lengths[batch],
                      params.time_axis, input.shape);
        block.Set(params.time_axis, lengths[batch]);
        StridedCopy copy = ReversingCopy(block, input.shape, 1U << params.time_axis);
        copy.to_offset = batch * StepOf(input.shape, params.batch_axis);
        copy.from_offset += copy.to_offset;
        writer.Copy(input, copy);
      }
      return OkStatus();
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kReverseV2, Reverse);
LISSOM_BUILTIN_OP(kReverseSequence, ReverseSequence);

}  // namespace lissom::ops
