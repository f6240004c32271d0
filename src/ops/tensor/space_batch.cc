// SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND. Inputs: tensor, the block size on each axis after the
// first, and a (before, after) pair of paddings or crops for each of those axes.

#include <algorithm>

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

// Checks the block sizes and margins, and returns the number of positions in a block.
Result<int32_t> CheckBlocks(PrepareContext& context) {
  LISSOM_TRY(context.CheckArity(3, 3, 1));
  LISSOM_ASSIGN(const IndexValues blocks, RequireIndices(context, 1));
  LISSOM_ENSURE(blocks.size() < context.input(0).rank(), "{} block sizes do not fit shape {}",
                blocks.size(), context.input(0).shape);
  LISSOM_ASSIGN(const IndexValues margins, RequireIndices(context, 2, 2 * blocks.size()));
  for (int32_t i = 0; i < margins.size(); ++i) {
    LISSOM_ENSURE(margins[i] >= 0 && margins[i] <= kMaxElements,
                  "padding or crop {} is out of range", margins[i]);
  }
  int64_t positions = 1;
  for (int32_t i = 0; i < blocks.size(); ++i) {
    LISSOM_ENSURE(blocks[i] > 0 && blocks[i] <= kMaxElements / positions,
                  "block size {} is out of range", blocks[i]);
    positions *= blocks[i];
  }
  return static_cast<int32_t>(positions);
}

// The copy from the `spatial` tensor to the batches that hold one position of every block.
StridedCopy PositionCopy(const NodeTensors& node, const Shape& spatial, const Shape& batched,
                         int32_t position) {
  const IndexValues blocks(node.input(1));
  const IndexValues margins(node.input(2));
  StridedCopy copy;
  copy.AddAxis(spatial[0], StepOf(spatial, 0), StepOf(batched, 0));
  copy.to_offset = int64_t{position} * spatial[0] * StepOf(batched, 0);
  int64_t later_positions = batched[0] / spatial[0];
  for (int axis = 1; axis <= blocks.size(); ++axis) {
    const int64_t block = blocks[axis - 1];
    later_positions /= block;
    // Batched index i holds spatial index origin + i * block, where that exists.
    const int64_t origin = position / later_positions % block - margins[2 * (axis - 1)];
    const int64_t first = DivideRoundingUp(std::max<int64_t>(-origin, 0), block);
    const int64_t end = DivideRoundingUp(std::max<int64_t>(spatial[axis] - origin, 0), block);
    copy.AddAxis(static_cast<int32_t>(end - first), block * StepOf(spatial, axis),
                 StepOf(batched, axis));
    if (copy.empty()) return copy;
    copy.from_offset += (origin + first * block) * StepOf(spatial, axis);
    copy.to_offset += first * StepOf(batched, axis);
  }
  copy.AddAxis(StepOf(spatial, blocks.size()), 1, 1);
  return copy;
}

struct SpaceToBatch {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_ASSIGN(const int64_t positions, CheckBlocks(context));
    const Tensor& input = context.input(0);
    const IndexValues blocks(context.input(1));
    const IndexValues paddings(context.input(2));
    Shape shape = input.shape;
    shape.Set(0, shape[0] * positions);
    for (int i = 0; i < blocks.size(); ++i) {
      const int64_t padded = paddings[2 * i] + shape[i + 1] + paddings[2 * i + 1];
      LISSOM_ENSURE(padded % blocks[i] == 0, "padded size {} does not divide into blocks of {}",
                    padded, blocks[i]);
      shape.Set(i + 1, padded / blocks[i]);
    }
    return context.SetOutput(0, input.type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      const Tensor& input = context.input(0);
      if (writer.shape().elements() != input.elements()) writer.FillWithZeroPoint();
      for (int32_t position = 0; position < writer.shape()[0] / input.shape[0]; ++position) {
        writer.Copy(input, PositionCopy(context, input.shape, writer.shape(), position));
      }
    });
  }
};

struct BatchToSpace {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_ASSIGN(const int32_t positions, CheckBlocks(context));
    const Tensor& input = context.input(0);
    const IndexValues blocks(context.input(1));
    const IndexValues crops(context.input(2));
    Shape shape = input.shape;
    LISSOM_ENSURE(shape[0] % positions == 0, "{} batches do not divide into blocks of {}", shape[0],
                  positions);
    shape.Set(0, shape[0] / positions);
    for (int i = 0; i < blocks.size(); ++i) {
      shape.Set(i + 1, shape[i + 1] * blocks[i] - crops[2 * i] - crops[2 * i + 1]);
    }
    return context.SetOutput(0, input.type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      const Tensor& input = context.input(0);
      for (int32_t position = 0; position < input.shape[0] / writer.shape()[0]; ++position) {
        StridedCopy copy = PositionCopy(context, writer.shape(), input.shape, position);
        copy.Invert();
        writer.Copy(input, copy);
      }
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kSpaceToBatchNd, SpaceToBatch);
LISSOM_BUILTIN_OP(kBatchToSpaceNd, BatchToSpace);

}  // namespace lissom::ops
