// TRANSPOSE. Inputs: tensor, and for each output axis the input axis that it comes from.

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

struct Transpose {
  static constexpr TypeSet kTypes = kMovableTypes;

  struct Params {
    uint8_t sources[kMaxRank];
    LISSOM_FIELDS(sources)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    const Tensor& input = context.input(0);
    LISSOM_ASSIGN(const IndexValues order, RequireIndices(context, 1, input.rank()));
    bool used[kMaxRank] = {};
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      LISSOM_ASSIGN(const int source, NormalizeAxis(order[axis], input.rank()));
      LISSOM_ENSURE(!used[source], "the permutation names axis {} twice", source);
      used[source] = true;
      params.sources[axis] = static_cast<uint8_t>(source);
      shape.Append(input.shape[source]);
    }
    return context.SetOutput(0, input.type, shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& input = context.input(0);
    const Shape& shape = context.output(0).shape;
    StridedCopy copy;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      copy.AddAxis(shape[axis], StepOf(input.shape, params.sources[axis]), StepOf(shape, axis));
    }
    return CopyToOutput(context, 0, input, copy);
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kTranspose, Transpose);

}  // namespace lissom::ops
