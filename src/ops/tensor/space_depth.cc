// DEPTH_TO_SPACE and SPACE_TO_DEPTH: a square of pixels trades places with one deep pixel.

#include "ops/tensor/space_depth.h"

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

struct BlockOp {
  static constexpr TypeSet kTypes = kMovableTypes;

  struct Params {
    int32_t block;
    LISSOM_FIELDS(block)
  };

  static Status Check(const PrepareContext& context, int32_t block) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    LISSOM_ENSURE(block > 0 && int64_t{block} * block <= kMaxElements,
                  "block size {} is out of range", block);
    return context.CheckInput(0, context.input(0).type, 4);
  }
};

struct DepthToSpace : BlockOp {
  static Status Prepare(PrepareContext& context, Params& params) {
    params.block = OptionsOf<schema::DepthToSpaceOptions>(context.def()).block_size();
    LISSOM_TRY(Check(context, params.block));
    const Shape& shape = context.input(0).shape;
    const int64_t block = params.block;
    LISSOM_ENSURE(shape[3] % (block * block) == 0, "shape {} does not divide into blocks of {}",
                  shape, block);
    return context.SetOutput(
        0, context.input(0).type,
        {shape[0], shape[1] * block, shape[2] * block, shape[3] / (block * block)});
  }

  static Status Run(const Params& params, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      const Tensor& input = context.input(0);
      writer.Copy(input, DepthToSpaceCopy(input.shape, writer.shape(), params.block));
    });
  }
};

struct SpaceToDepth : BlockOp {
  static Status Prepare(PrepareContext& context, Params& params) {
    params.block = OptionsOf<schema::SpaceToDepthOptions>(context.def()).block_size();
    LISSOM_TRY(Check(context, params.block));
    const Shape& shape = context.input(0).shape;
    const int64_t block = params.block;
    LISSOM_ENSURE(shape[1] % block == 0 && shape[2] % block == 0,
                  "shape {} does not divide into blocks of {}", shape, block);
    return context.SetOutput(
        0, context.input(0).type,
        {shape[0], shape[1] / block, shape[2] / block, shape[3] * block * block});
  }

  static Status Run(const Params& params, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      StridedCopy copy = DepthToSpaceCopy(writer.shape(), context.input(0).shape, params.block);
      copy.Invert();
      writer.Copy(context.input(0), copy);
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kDepthToSpace, DepthToSpace);
LISSOM_BUILTIN_OP(kSpaceToDepth, SpaceToDepth);

}  // namespace lissom::ops
