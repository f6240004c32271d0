// SUM, MEAN and the REDUCE ops. Inputs: values, axes. An axis may be named more than once.

#include "ops/math/reduce.h"

#include <bit>
#include <cmath>

#include "ops/common/broadcast.h"
#include "ops/common/indexing.h"
#include "ops/math/quantized_arithmetic.h"
#include "ops/math/totals.h"

namespace lissom::ops {
namespace {

// Returns the output's shape.
Result<Shape> PrepareAxes(PrepareContext& context, ReduceParams& params) {
  LISSOM_TRY(context.CheckArity(2, 2, 1));
  LISSOM_ASSIGN(const IndexValues axes, RequireIndices(context, 1));
  Shape& kept = params.kept = context.input(0).shape;
  bool is_reduced[kMaxRank] = {};
  for (int32_t i = 0; i < axes.size() && kept.rank() > 0; ++i) {
    LISSOM_ASSIGN(const int axis, NormalizeAxis(axes[i], kept.rank()));
    is_reduced[axis] = true;
  }
  Shape squeezed;
  params.count = 1;
  for (int axis = 0; axis < kept.rank(); ++axis) {
    if (is_reduced[axis]) {
      params.count *= kept[axis];
      kept.Set(axis, 1);
    } else {
      squeezed.Append(kept[axis]);
    }
  }
  return OptionsOf<schema::ReducerOptions>(context.def()).keep_dims() ? kept : squeezed;
}

Totals Combine(Combiner combiner, const ReduceParams& params, RunContext& context) {
  Totals totals(combiner, context);
  const Tensor& input = context.input(0);
  for (BroadcastWalk run(input.shape, {&params.kept}); !run.done(); run.Next()) {
    totals.Add(input, run.position(), run.length(), run.offset(0), run.step(0));
  }
  return totals;
}

// Reduces integers in 64 bits of scratch each: total = fold(total, value), then finish(total).
template <typename Fold, typename Finish>
Status FoldIntegers(const ReduceParams& params, RunContext& context, int64_t start, Fold fold,
                    Finish finish) {
  const Tensor& input = context.input(0);
  Tensor& output = context.output(0);
  auto* totals = context.scratch<int64_t>(0);
  std::fill_n(totals, output.elements(), start);
  WithType<int8_t, uint8_t, int16_t, int32_t, int64_t>(input.type, [&]<typename T>(T) {
    for (BroadcastWalk run(input.shape, {&params.kept}); !run.done(); run.Next()) {
      const T* values = input.as<T>() + run.position();
      int64_t* total = totals + run.offset(0);
      for (int32_t i = 0, step = run.step(0), length = run.length(); i < length; ++i) {
        total[i * step] = fold(total[i * step], int64_t{values[i]});
      }
    }
    for (int32_t i = 0; i < output.elements(); ++i) {
      output.as<T>()[i] = static_cast<T>(finish(totals[i]));
    }
  });
  return OkStatus();
}

// `scale` gives the multiplier for quantised inputs.
Status PrepareIntegerFold(PrepareContext& context, const Shape& shape, ReduceParams& params,
                          Multiplier (*scale)(double input, double output, int32_t count)) {
  LISSOM_TRY(context.SetOutput(0, context.input(0).type, shape));
  if (IsQuantized(context.input(0))) {
    LISSOM_ASSIGN(const Affine input, ElementAffine(context.input(0)));
    LISSOM_ASSIGN(const Affine output, ElementAffine(context.output(0)));
    params.input_zero_point = input.zero_point;
    params.output = {scale(input.scale, output.scale, std::max<int32_t>(params.count, 1)),
                     output.zero_point, TypeRange(context.output(0).type)};
  }
  return context.ReserveScratch<int64_t>(shape.elements()).status();
}

Multiplier SumScale(double input, double output, int32_t) { return MakeMultiplier(input / output); }

// The division by the count is folded into the significand, with TFLite's truncation.
Multiplier MeanScale(double input, double output, int32_t count) {
  const Multiplier sum = MakeMultiplier(input / output);
  const int32_t shift =
      std::min<int32_t>(std::bit_width(static_cast<uint32_t>(count)) - 1, 31 + sum.shift);
  return {static_cast<int32_t>((int64_t{sum.significand} << shift) / count), sum.shift - shift};
}

// Applied once for each factor, which keeps the running product in range.
Multiplier ProductScale(double input, double output, int32_t count) {
  return MakeMultiplier(input / std::pow(output, 1.0 / count));
}

// A quantised sum or mean, or a mean of plain integers.
Status SumIntegers(const ReduceParams& params, RunContext& context) {
  const bool is_quantized = IsQuantized(context.input(0));
  const int64_t start = -int64_t{params.input_zero_point} * params.count;
  return FoldIntegers(params, context, start, kPlus, [&](int64_t sum) -> int64_t {
    if (!is_quantized) return sum / std::max<int32_t>(params.count, 1);
    // Low bits of a sum past 32 bits are far below the output's resolution.
    Requantize output = params.output;
    for (; sum != Saturate<int32_t>(sum) && output.multiplier.shift < 0; sum /= 2) {
      ++output.multiplier.shift;
    }
    return output(Saturate<int32_t>(sum));
  });
}

Status MultiplyQuantized(const ReduceParams& params, RunContext& context) {
  constexpr int64_t kNoFactors = INT64_MIN;
  const Multiplier& scale = params.output.multiplier;
  const auto fold = [&](int64_t product, int64_t stored) -> int64_t {
    const int64_t factor = kMinus(stored, int64_t{params.input_zero_point});
    return product == kNoFactors ? factor : scale.ApplyWide(kTimes(product, factor));
  };
  return FoldIntegers(params, context, kNoFactors, fold, [&](int64_t product) {
    return params.output.clamp(WrappingAdd(scale.ApplyWide(product), params.output.zero_point));
  });
}

template <Combiner kCombiner, const TypeSet& kInputTypes = kNumberTypes>
struct Reduce {
  static constexpr TypeSet kTypes = kInputTypes;
  using Params = ReduceParams;

  // Extremes keep their scale, and need no arithmetic.
  static bool Rescales(const Tensor& input) {
    return (kCombiner == Combiner::kAddition || kCombiner == Combiner::kMultiplication) &&
           IsQuantized(input);
  }

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_ASSIGN(const Shape shape, PrepareAxes(context, params));
    if (!Rescales(context.input(0))) return Totals::Prepare(context, shape);
    LISSOM_ENSURE(kCombiner == Combiner::kAddition || params.count > 0 || shape.elements() == 0,
                  "a quantised product needs at least one factor");
    return PrepareIntegerFold(context, shape, params,
                              kCombiner == Combiner::kAddition ? SumScale : ProductScale);
  }

  static Status Run(const Params& params, RunContext& context) {
    if (Rescales(context.input(0))) {
      return (kCombiner == Combiner::kAddition ? SumIntegers : MultiplyQuantized)(params, context);
    }
    Combine(kCombiner, params, context).Finish();
    return OkStatus();
  }
};

// The mean of plain integers rounds towards zero.
struct Mean {
  static constexpr TypeSet kTypes = kNumberTypes;
  using Params = ReduceParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_ASSIGN(const Shape shape, PrepareAxes(context, params));
    if (kFloatTypes.Contains(context.input(0).type)) return Totals::Prepare(context, shape);
    return PrepareIntegerFold(context, shape, params, MeanScale);
  }

  static Status Run(const Params& params, RunContext& context) {
    if (!kFloatTypes.Contains(context.input(0).type)) return SumIntegers(params, context);
    Totals totals = Combine(Combiner::kAddition, params, context);
    for (float& total : totals.lanes<float>()) total /= static_cast<float>(params.count);
    totals.Finish();
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kMean, Mean);
LISSOM_BUILTIN_OP(kSum, Reduce<Combiner::kAddition>);
LISSOM_BUILTIN_OP(kReduceProd, Reduce<Combiner::kMultiplication>);
LISSOM_BUILTIN_OP(kReduceMax, Reduce<Combiner::kMax>);
LISSOM_BUILTIN_OP(kReduceMin, Reduce<Combiner::kMin>);
LISSOM_BUILTIN_OP(kReduceAny, Reduce<Combiner::kMax, kBoolType>);
LISSOM_BUILTIN_OP(kReduceAll, Reduce<Combiner::kMin, kBoolType>);

}  // namespace lissom::ops
