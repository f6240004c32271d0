// The six comparisons. Quantised values are compared in 1/256ths of a real unit, as in TFLite.

#include <functional>

#include "lissom/base/string_tensor.h"
#include "ops/common/broadcast.h"
#include "ops/math/lanes.h"
#include "ops/math/quantized_arithmetic.h"

namespace lissom::ops {
namespace {

struct ComparisonParams {
  Rescale a;
  Rescale b;
  LISSOM_FIELDS(a, b)
};

Result<Rescale> MakeRescale(const Tensor& tensor) {
  LISSOM_ASSIGN(const Affine affine, ElementAffine(tensor));
  return Rescale{affine.zero_point, 8, MakeMultiplier(affine.scale)};
}

Status PrepareComparison(PrepareContext& context, ComparisonParams& params) {
  LISSOM_TRY(PrepareBinary(context, DataType::kBool));
  if (!IsQuantized(context.input(0))) return OkStatus();
  LISSOM_ASSIGN(params.a, MakeRescale(context.input(0)));
  LISSOM_ASSIGN(params.b, MakeRescale(context.input(1)));
  return OkStatus();
}

Status CompareStrings(RunContext& context, bool when_equal) {
  const Tensor& a = context.input(0);
  const Tensor& b = context.input(1);
  Tensor& output = context.output(0);
  LISSOM_TRY(CheckStrings(a));
  LISSOM_TRY(CheckStrings(b));
  for (BroadcastWalk run(output.shape, {&a.shape, &b.shape}); !run.done(); run.Next()) {
    for (int32_t i = 0; i < run.length(); ++i) {
      const bool equal = StringAt(a, run.offset(0) + i * run.step(0)) ==
                         StringAt(b, run.offset(1) + i * run.step(1));
      output.as<bool>()[run.position() + i] = equal == when_equal;
    }
  }
  return OkStatus();
}

template <typename Compare>
struct Comparison {
  static constexpr bool kIsEquality = Compare()(0, 1) == Compare()(1, 0);
  static constexpr TypeSet kTypes =
      kNumberTypes | (kIsEquality ? TypeSet{DataType::kBool, DataType::kString} : TypeSet());
  using Params = ComparisonParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    return PrepareComparison(context, params);
  }

  static Status Run(const Params& params, RunContext& context) {
    if (kIsEquality && context.input(0).type == DataType::kString) {
      return CompareStrings(context, Compare()(0, 0));
    }
    if (!IsQuantized(context.input(0))) {
      return MapElements<float, int32_t, int64_t>(context, Compare());
    }
    return MapElements<int32_t>(
        context, [params](int32_t a, int32_t b) { return Compare()(params.a(a), params.b(b)); });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kEqual, Comparison<std::equal_to<>>);
LISSOM_BUILTIN_OP(kNotEqual, Comparison<std::not_equal_to<>>);
LISSOM_BUILTIN_OP(kLess, Comparison<std::less<>>);
LISSOM_BUILTIN_OP(kLessEqual, Comparison<std::less_equal<>>);
LISSOM_BUILTIN_OP(kGreater, Comparison<std::greater<>>);
LISSOM_BUILTIN_OP(kGreaterEqual, Comparison<std::greater_equal<>>);

}  // namespace lissom::ops
