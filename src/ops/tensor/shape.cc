// SHAPE, RANK and BROADCAST_ARGS.

#include <algorithm>

#include "ops/common/define.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

struct ShapeOf {
  static constexpr uint8_t kFlags = kReadsShapesOnly;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    return SetIndexOutput(context, 0, {context.input(0).rank()});
  }

  static Status Run(const Params&, RunContext& context) {
    const Shape& shape = context.input(0).shape;
    for (int axis = 0; axis < shape.rank(); ++axis) SetIndex(context.output(0), axis, shape[axis]);
    return OkStatus();
  }
};

struct Rank {
  static constexpr uint8_t kFlags = kReadsShapesOnly;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    return context.SetOutput(0, DataType::kInt32, {});
  }

  static Status Run(const Params&, RunContext& context) {
    *context.output(0).as<int32_t>() = context.input(0).rank();
    return OkStatus();
  }
};

// The shape that two shapes broadcast to.
struct BroadcastArgs {
  static constexpr TypeSet kTypes = TypeSet::Of<int32_t, int64_t>();
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    const DataType type = context.input(0).type;
    LISSOM_TRY(context.CheckInput(0, type, 1));
    LISSOM_TRY(context.CheckInput(1, type, 1));
    return context.SetOutput(0, type,
                             {std::max(context.input(0).shape[0], context.input(1).shape[0])});
  }

  static Status Run(const Params&, RunContext& context) {
    const IndexValues a(context.input(0));
    const IndexValues b(context.input(1));
    Tensor& output = context.output(0);
    const int32_t rank = output.elements();
    for (int32_t from_end = 1; from_end <= rank; ++from_end) {
      const int64_t x = from_end <= a.size() ? a[a.size() - from_end] : 1;
      const int64_t y = from_end <= b.size() ? b[b.size() - from_end] : 1;
      LISSOM_ENSURE(x == y || x == 1 || y == 1, "sizes {} and {} do not broadcast", x, y);
      SetIndex(output, rank - from_end, x == 1 ? y : x);
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kShape, ShapeOf);
LISSOM_BUILTIN_OP(kRank, Rank);
LISSOM_BUILTIN_OP(kBroadcastArgs, BroadcastArgs);

}  // namespace lissom::ops
