// TILE, BROADCAST_TO and DILATE: input 1 says how each axis grows.

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

struct Tile {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    const Tensor& input = context.input(0);
    LISSOM_ASSIGN(const IndexValues repeats, RequireIndices(context, 1, input.rank()));
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      LISSOM_ENSURE(repeats[axis] >= 0 && repeats[axis] <= kMaxElements,
                    "repeat count {} is out of range", repeats[axis]);
      shape.Append(input.shape[axis] * repeats[axis]);
    }
    return context.SetOutput(0, input.type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      const Tensor& input = context.input(0);
      StridedCopy copy;
      for (int axis = 0; axis < input.rank(); ++axis) {
        const int32_t size = input.shape[axis];
        const int32_t to_step = StepOf(writer.shape(), axis);
        copy.AddAxis(writer.shape()[axis] / size, 0, size * to_step);
        copy.AddAxis(size, StepOf(input.shape, axis), to_step);
      }
      writer.Copy(input, copy);
    });
  }
};

struct BroadcastTo {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    const Tensor& input = context.input(0);
    LISSOM_ASSIGN(const Shape shape, RequireShape(context, 1));
    const Result<Shape> joint = BroadcastShapes(input.shape, shape);
    LISSOM_ENSURE(joint.ok() && *joint == shape, "shape {} does not broadcast to {}", input.shape,
                  shape);
    return context.SetOutput(0, input.type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    const Tensor& input = context.input(0);
    const Shape& shape = context.output(0).shape;
    const int added_axes = shape.rank() - input.rank();
    StridedCopy copy;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const bool repeats = axis < added_axes || input.shape[axis - added_axes] == 1;
      copy.AddAxis(shape[axis], repeats ? 0 : StepOf(input.shape, axis - added_axes),
                   StepOf(shape, axis));
    }
    return CopyToOutput(context, 0, input, copy);
  }
};

// Spreads the values out, and fills the gaps with input 2.
struct Dilate {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(3, 3, 1));
    const Tensor& input = context.input(0);
    LISSOM_TRY(CheckScalar(context, 2, input.type));
    LISSOM_ASSIGN(const IndexValues dilations, RequireIndices(context, 1, input.rank()));
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      LISSOM_ENSURE(dilations[axis] > 0 && dilations[axis] <= kMaxElements,
                    "dilation {} is out of range", dilations[axis]);
      shape.Append(input.shape[axis] == 0 ? 0 : (input.shape[axis] - 1) * dilations[axis] + 1);
    }
    return context.SetOutput(0, input.type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      const Tensor& input = context.input(0);
      const IndexValues dilations(context.input(1));
      StridedCopy copy;
      for (int axis = 0; axis < input.rank(); ++axis) {
        copy.AddAxis(input.shape[axis], StepOf(input.shape, axis),
                     dilations[axis] * StepOf(writer.shape(), axis));
      }
      writer.Fill(context.input(2));
      writer.Copy(input, copy);
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kTile, Tile);
LISSOM_BUILTIN_OP(kBroadcastTo, BroadcastTo);
LISSOM_BUILTIN_OP(kDilate, Dilate);

}  // namespace lissom::ops
