// Functions made of two straight lines that meet at zero: the RELU family, PRELU, ABS and NEG.

#include <cmath>
#include <limits>

#include "ops/math/lanes.h"
#include "ops/math/quantized_arithmetic.h"

namespace lissom::ops {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct QuantizedSlopes {
  int32_t input_zero_point;
  Requantize above;
  Requantize below;
  LISSOM_FIELDS(input_zero_point, above, below)

  // `factor` further multiplies values below zero.
  int32_t operator()(int32_t stored, int32_t factor) const {
    const int32_t x = stored - input_zero_point;
    return x >= 0 ? above(x) : below(x * factor);
  }
};

// Does nothing unless input 0 is quantised.
Status PrepareSlopes(const PrepareContext& context, float above, float below, Clamp<float> limits,
                     QuantizedSlopes& slopes) {
  if (!IsQuantized(context.input(0))) return OkStatus();
  LISSOM_ASSIGN(const Affine input, ElementAffine(context.input(0)));
  LISSOM_ASSIGN(const Affine output, ElementAffine(context.output(0)));
  const Clamp<int32_t> range = TypeRange(context.output(0).type);
  const auto line = [&](float slope) {
    return Requantize{
        MakeMultiplier(double{input.scale} * slope / output.scale),
        output.zero_point,
        {range(output.Quantize<int32_t>(limits.min)), range(output.Quantize<int32_t>(limits.max))}};
  };
  slopes = {input.zero_point, line(above), line(below)};
  return OkStatus();
}

Status RunSlopes(const QuantizedSlopes& slopes, RunContext& context) {
  return MapElements<int32_t>(context, [slopes](int32_t stored) { return slopes(stored, 1); });
}

struct Rectifier {
  static constexpr TypeSet kTypes = kFloatTypes | kNarrowIntegerTypes;

  struct Params {
    Clamp<float> limits;
    float alpha;
    QuantizedSlopes quantized;
    LISSOM_FIELDS(limits, alpha, quantized)
  };

  static Status PrepareRectifier(PrepareContext& context, Clamp<float> limits, float alpha,
                                 Params& params) {
    LISSOM_TRY(PrepareUnary(context));
    const Tensor& input = context.input(0);
    LISSOM_ENSURE(kFloatTypes.Contains(input.type) || IsQuantized(input), "the input has no scale");
    params.limits = limits;
    params.alpha = alpha;
    return PrepareSlopes(context, 1, alpha, limits, params.quantized);
  }

  static Status Run(const Params& params, RunContext& context) {
    if (IsQuantized(context.input(0))) return RunSlopes(params.quantized, context);
    return MapElements<float>(context, [limits = params.limits, alpha = params.alpha](float x) {
      return limits(x > 0 ? x : x * alpha);
    });
  }
};

constexpr int kUnbounded = std::numeric_limits<int>::max();

template <int kMin, int kMax>
struct Relu : Rectifier {
  static Status Prepare(PrepareContext& context, Params& params) {
    constexpr float kLimit = kMax == kUnbounded ? kInfinity : static_cast<float>(kMax);
    return PrepareRectifier(context, {kMin, kLimit}, 1, params);
  }
};

struct LeakyRelu : Rectifier {
  static Status Prepare(PrepareContext& context, Params& params) {
    const float alpha = OptionsOf<schema::LeakyReluOptions>(context.def()).alpha();
    return PrepareRectifier(context, {-kInfinity, kInfinity}, alpha, params);
  }
};

// The slopes below zero are input 1, which may be int8 for an int16 input.
struct Prelu {
  static constexpr TypeSet kTypes = Rectifier::kTypes;

  struct Params {
    QuantizedSlopes slopes;
    int32_t alpha_zero_point;
    LISSOM_FIELDS(slopes, alpha_zero_point)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    const Tensor& input = context.input(0);
    const Tensor& alpha = context.input(1);
    if (kFloatTypes.Contains(input.type)) return PrepareBinary(context);
    LISSOM_ENSURE(IsQuantized(input) && IsQuantized(alpha), "both inputs must be quantised");
    LISSOM_ASSIGN(const Shape shape, BroadcastShapes(input.shape, alpha.shape));
    LISSOM_TRY(context.SetOutput(0, input.type, shape));
    LISSOM_ASSIGN(const Affine affine, ElementAffine(alpha));
    params.alpha_zero_point = affine.zero_point;
    return PrepareSlopes(context, 1, affine.scale, {-kInfinity, kInfinity}, params.slopes);
  }

  static Status Run(const Params& params, RunContext& context) {
    if (IsQuantized(context.input(0))) {
      return MapElements<int32_t>(context, [params](int32_t x, int32_t alpha) {
        return params.slopes(x, alpha - params.alpha_zero_point);
      });
    }
    return MapElements<float>(context, [](float x, float alpha) { return x >= 0 ? x : x * alpha; });
  }
};

constexpr auto kMagnitude = []<typename T>(T x) -> T {
  if constexpr (std::is_integral_v<T>) {
    return x < 0 ? kNegate(x) : x;
  } else {
    return std::fabs(x);
  }
};

// A function that is -x below zero, and kSlope * x above.
template <const auto& kFunction, int kSlope>
struct Reflection {
  static constexpr TypeSet kTypes = kNumberTypes;
  using Params = QuantizedSlopes;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(PrepareUnary(context));
    return PrepareSlopes(context, kSlope, -1, {-kInfinity, kInfinity}, params);
  }
  static Status Run(const Params& params, RunContext& context) {
    if (IsQuantized(context.input(0))) return RunSlopes(params, context);
    return MapElements<float, int32_t, int64_t>(context, kFunction);
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kRelu, Relu<0, kUnbounded>);
LISSOM_BUILTIN_OP(kRelu6, Relu<0, 6>);
LISSOM_BUILTIN_OP(kReluN1To1, Relu<-1, 1>);
LISSOM_BUILTIN_OP(kRelu0To1, Relu<0, 1>);
LISSOM_BUILTIN_OP(kLeakyRelu, LeakyRelu);
LISSOM_BUILTIN_OP(kPrelu, Prelu);
LISSOM_BUILTIN_OP(kAbs, Reflection<kMagnitude, 1>);
LISSOM_BUILTIN_OP(kNeg, Reflection<kNegate, -1>);

}  // namespace lissom::ops
