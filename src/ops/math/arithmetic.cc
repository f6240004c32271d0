// ADD, SUB, MUL and PRELU.

#include "ops/common/activation.h"
#include "ops/math/lanes.h"

namespace lissom::ops {
namespace {

template <typename Options, const auto& kFunction>
struct Arithmetic {
  static constexpr TypeSet kTypes = kFloatTypes;
  using Params = Clamp<float>;

  static Status Prepare(PrepareContext& context, Params& clamp) {
    LISSOM_ASSIGN(clamp, FloatClamp(OptionsOf<Options>(context.def()).fused_activation_function()));
    return PrepareBinary(context);
  }
  static Status Run(const Params& clamp, RunContext& context) {
    return MapElements<float>(context, [=](float a, float b) { return clamp(kFunction(a, b)); });
  }
};

struct Prelu {
  static constexpr TypeSet kTypes = kFloatTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) { return PrepareBinary(context); }
  static Status Run(const Params&, RunContext& context) {
    return MapElements<float>(context, [](float x, float alpha) { return x >= 0 ? x : x * alpha; });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kAdd, Arithmetic<schema::AddOptions, kPlus>);
LISSOM_BUILTIN_OP(kSub, Arithmetic<schema::SubOptions, kMinus>);
LISSOM_BUILTIN_OP(kMul, Arithmetic<schema::MulOptions, kTimes>);
LISSOM_BUILTIN_OP(kPrelu, Prelu);

}  // namespace lissom::ops
