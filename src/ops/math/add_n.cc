// ADD_N: the sum of inputs of one shape.

#include "ops/math/totals.h"

namespace lissom::ops {
namespace {

struct AddN {
  static constexpr TypeSet kTypes = kFloatTypes | kWideIntegerTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, PrepareContext::kAnyCount, 1));
    const Tensor& first = context.input(0);
    for (int index = 1; index < context.input_count(); ++index) {
      LISSOM_TRY(context.CheckInput(index, first.type));
      LISSOM_ENSURE(context.input(index).shape == first.shape, "input {} has shape {}, not {}",
                    index, context.input(index).shape, first.shape);
    }
    return Totals::Prepare(context, first.shape);
  }

  static Status Run(const Params&, RunContext& context) {
    Totals totals(Combiner::kAddition, context);
    for (int index = 0; index < context.input_count(); ++index) {
      totals.Add(context.input(index), 0, context.input(index).elements(), 0, 1);
    }
    totals.Finish();
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kAddN, AddN);

}  // namespace lissom::ops
