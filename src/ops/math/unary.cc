// Functions of one float.

#include <cmath>

#include "ops/common/activation.h"
#include "ops/math/lanes.h"

namespace lissom::ops {
namespace {

template <float kFunction(float)>
struct Unary {
  static constexpr TypeSet kTypes = kFloatTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) { return PrepareUnary(context); }
  static Status Run(const Params&, RunContext& context) {
    return MapElements<float>(context, [](float x) { return kFunction(x); });
  }
};

float Relu(float x) { return std::max(x, 0.0F); }
float Relu6(float x) { return Clamp<float>{0, 6}(x); }
float Logistic(float x) { return 1 / (1 + std::exp(-x)); }
float HardSwish(float x) { return x * Relu6(x + 3) / 6; }
float Neg(float x) { return -x; }

}  // namespace

LISSOM_BUILTIN_OP(kRelu, Unary<Relu>);
LISSOM_BUILTIN_OP(kRelu6, Unary<Relu6>);
LISSOM_BUILTIN_OP(kLogistic, Unary<Logistic>);
LISSOM_BUILTIN_OP(kHardSwish, Unary<HardSwish>);
LISSOM_BUILTIN_OP(kNeg, Unary<Neg>);

}  // namespace lissom::ops
