// SPLIT, SPLIT_V and UNPACK.

#include "ops/common/indexing.h"
#include "ops/tensor/parts.h"

namespace lissom::ops {
namespace {

template <int kInput>
struct Separate {
  static constexpr TypeSet kTypes = kMovableTypes;
  static constexpr int kTypedInput = kInput;
  using Params = AxisParams;

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& input = context.input(kInput);
    PartCursor cursor(input.shape, params.axis);
    for (int index = 0; index < context.output_count(); ++index) {
      StridedCopy copy = cursor.Next(context.output(index).shape);
      copy.Invert();
      LISSOM_TRY(CopyToOutput(context, index, input, copy));
    }
    return OkStatus();
  }
};

Status SetEveryOutput(PrepareContext& context, DataType type, const Shape& shape) {
  for (int index = 0; index < context.output_count(); ++index) {
    LISSOM_TRY(context.SetOutput(index, type, shape));
  }
  return OkStatus();
}

// Inputs: axis, tensor.
struct Split : Separate<1> {
  static Status Prepare(PrepareContext& context, Params& params) {
    const int parts = context.output_count();
    LISSOM_TRY(context.CheckArity(2, 2, parts));
    Shape shape = context.input(1).shape;
    LISSOM_ASSIGN(params.axis, RequireAxis(context, 0, shape.rank()));
    LISSOM_ENSURE(parts > 0 && shape[params.axis] % parts == 0,
                  "axis {} of shape {} does not split into {} equal parts", params.axis, shape,
                  parts);
    shape.Set(params.axis, shape[params.axis] / parts);
    return SetEveryOutput(context, context.input(1).type, shape);
  }
};

// Inputs: tensor, sizes, axis. One size may be -1, for whatever remains.
struct SplitV : Separate<0> {
  static Status Prepare(PrepareContext& context, Params& params) {
    const int parts = context.output_count();
    LISSOM_TRY(context.CheckArity(3, 3, parts));
    Shape shape = context.input(0).shape;
    LISSOM_ASSIGN(const IndexValues sizes, RequireIndices(context, 1, parts));
    LISSOM_ASSIGN(params.axis, RequireAxis(context, 2, shape.rank()));
    int64_t remainder = shape[params.axis];
    int inferred = -1;
    for (int index = 0; index < parts; ++index) {
      if (sizes[index] == -1 && inferred == -1) {
        inferred = index;
        continue;
      }
      LISSOM_ENSURE(sizes[index] >= 0 && sizes[index] <= remainder,
                    "a part of size {} does not fit axis {} of shape {}", sizes[index], params.axis,
                    shape);
      remainder -= sizes[index];
    }
    LISSOM_ENSURE(inferred != -1 || remainder == 0, "the parts do not cover axis {} of shape {}",
                  params.axis, shape);
    for (int index = 0; index < parts; ++index) {
      shape.Set(params.axis, index == inferred ? remainder : sizes[index]);
      LISSOM_TRY(context.SetOutput(index, context.input(0).type, shape));
    }
    return OkStatus();
  }
};

struct Unpack : Separate<0> {
  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, context.output_count()));
    const Tensor& input = context.input(0);
    const int32_t axis = OptionsOf<schema::UnpackOptions>(context.def()).axis();
    LISSOM_ASSIGN(params.axis, NormalizeAxis(axis, input.rank()));
    LISSOM_ENSURE(input.shape[params.axis] == context.output_count(),
                  "axis {} of shape {} does not unpack into {} outputs", params.axis, input.shape,
                  context.output_count());
    return SetEveryOutput(context, input.type, RemoveAxis(input.shape, params.axis));
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kSplit, Split);
LISSOM_BUILTIN_OP(kSplitV, SplitV);
LISSOM_BUILTIN_OP(kUnpack, Unpack);

}  // namespace lissom::ops
