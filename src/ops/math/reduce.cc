// MEAN. Inputs: values, axes.

#include "ops/common/broadcast.h"
#include "ops/math/lanes.h"

namespace lissom::ops {
namespace {

struct Mean {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  using Params = Shape;  // The input's shape, with 1 on the reduced axes.

  static Status Prepare(PrepareContext& context, Params& kept) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(context.CheckInput(1, DataType::kInt32));
    LISSOM_TRY(context.RequireValue(1));
    kept = context.input(0).shape;
    bool reduced[kMaxRank] = {};
    for (const int32_t axis : context.input(1).values<int32_t>()) {
      LISSOM_ENSURE(axis >= -kept.rank() && axis < kept.rank(), "axis {} is out of range", axis);
      reduced[axis < 0 ? axis + kept.rank() : axis] = true;
    }
    Shape squeezed;
    for (int axis = 0; axis < kept.rank(); ++axis) {
      reduced[axis] ? kept.Set(axis, 1) : squeezed.Append(kept[axis]);
    }
    const bool keep = OptionsOf<schema::ReducerOptions>(context.def()).keep_dims();
    return context.SetOutput(0, DataType::kFloat32, keep ? kept : squeezed);
  }

  static Status Run(const Params& kept, RunContext& context) {
    const Tensor& input = context.input(0);
    const std::span<float> sums = context.output(0).values<float>();
    std::ranges::fill(sums, 0.0F);
    for (BroadcastWalk run(input.shape, {&kept}); !run.done(); run.Next()) {
      for (int32_t i = 0; i < run.length(); ++i) {
        sums[run.offset(0) + i * run.step(0)] += input.as<float>()[run.position() + i];
      }
    }
    for (float& sum : sums) sum /= static_cast<float>(input.elements() / kept.elements());
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kMean, Mean);

}  // namespace lissom::ops
