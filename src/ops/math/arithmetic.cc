// ADD, SUB, MUL, DIV and SQUARED_DIFFERENCE: the binary ops that also work on quantised values.

#include "ops/math/division.h"
#include "ops/math/lanes.h"
#include "ops/math/quantized_arithmetic.h"

namespace lissom::ops {
namespace {

using schema::FusedActivation;

template <typename Quantized>
struct ArithmeticParams {
  Clamp<float> clamp;
  Quantized quantized;
  LISSOM_FIELDS(clamp, quantized)
};

template <typename Options>
FusedActivation ActivationOf(const PrepareContext& context) {
  return OptionsOf<Options>(context.def()).fused_activation_function();
}

// `make(a, b, output, activation)` gives the parameters for quantised inputs.
template <typename Quantized, typename Make>
Status PrepareArithmetic(PrepareContext& context, FusedActivation activation, Make make,
                         ArithmeticParams<Quantized>& params) {
  LISSOM_TRY(PrepareBinary(context));
  LISSOM_ASSIGN(params.clamp, FloatClamp(activation));
  if (!IsQuantized(context.input(0))) return OkStatus();
  LISSOM_ASSIGN(params.quantized,
                make(context.input(0), context.input(1), context.output(0), activation));
  return OkStatus();
}

template <typename Function>
Status MapClamped(RunContext& context, Clamp<float> real, Function function) {
  WithType<float, int32_t, int64_t>(LaneType(context.input(0).type), [&]<typename T>(T) {
    Clamp<T> clamp;
    if constexpr (std::is_integral_v<T>) {
      clamp = {SaturateReal<T>(real.min), SaturateReal<T>(real.max)};
    } else {
      clamp = real;
    }
    static_cast<void>(MapElements<T>(context, [=](T a, T b) { return clamp(function(a, b)); }));
  });
  return OkStatus();
}

template <typename Options, const auto& kFunction>
struct AddOrSub {
  static constexpr TypeSet kTypes = kNumberTypes;
  using Params = ArithmeticParams<QuantizedSum>;

  static Status Prepare(PrepareContext& context, Params& params) {
    return PrepareArithmetic(context, ActivationOf<Options>(context), &MakeQuantizedSum, params);
  }
  static Status Run(const Params& params, RunContext& context) {
    if (!IsQuantized(context.input(0))) return MapClamped(context, params.clamp, kFunction);
    return MapElements<int32_t>(context, [sum = params.quantized](int32_t a, int32_t b) {
      return sum.output(kFunction(sum.a(a), sum.b(b)));
    });
  }
};

struct Mul {
  static constexpr TypeSet kTypes = kNumberTypes | TypeSet::Of<uint32_t, Complex<float>>();
  using Params = ArithmeticParams<QuantizedProduct>;

  static Status Prepare(PrepareContext& context, Params& params) {
    const FusedActivation activation = ActivationOf<schema::MulOptions>(context);
    LISSOM_TRY(PrepareArithmetic(context, activation, &MakeQuantizedProduct, params));
    LISSOM_ENSURE(
        context.input(0).type != DataType::kComplex64 || activation == FusedActivation::NONE,
        "complex numbers cannot have an activation");
    return OkStatus();
  }
  static Status Run(const Params& params, RunContext& context) {
    if (context.input(0).type == DataType::kComplex64) {
      return MapElements<Complex<float>>(context, []<typename T>(T a, T b) {
        return T{a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
      });
    }
    if (!IsQuantized(context.input(0))) return MapClamped(context, params.clamp, kTimes);
    return MapElements<int32_t>(context, [product = params.quantized](int32_t a, int32_t b) {
      return product.output((a - product.a_zero_point) * (b - product.b_zero_point));
    });
  }
};

// Divides in single precision, which gives the same bits on every processor.
struct QuantizedQuotient {
  Affine a;
  Affine b;
  Affine output;
  Clamp<int32_t> clamp;
  LISSOM_FIELDS(a, b, output, clamp)

  static Result<QuantizedQuotient> Make(const Tensor& a, const Tensor& b, const Tensor& output,
                                        FusedActivation activation) {
    QuantizedQuotient quotient{};
    LISSOM_ASSIGN(quotient.a, ElementAffine(a));
    LISSOM_ASSIGN(quotient.b, ElementAffine(b));
    LISSOM_ASSIGN(quotient.output, ElementAffine(output));
    LISSOM_ASSIGN(quotient.clamp, QuantizedClamp(activation, output));
    return quotient;
  }
  int32_t operator()(int32_t x, int32_t y) const {
    return clamp(output.Quantize<int32_t>(a.Dequantize(x) / b.Dequantize(y)));
  }
};

struct Div {
  static constexpr TypeSet kTypes = kNumberTypes;
  using Params = ArithmeticParams<QuantizedQuotient>;

  static Status Prepare(PrepareContext& context, Params& params) {
    return PrepareArithmetic(context, ActivationOf<schema::DivOptions>(context),
                             &QuantizedQuotient::Make, params);
  }
  static Status Run(const Params& params, RunContext& context) {
    if (IsQuantized(context.input(0))) return MapElements<int32_t>(context, params.quantized);
    LISSOM_TRY(CheckDivisors(context));
    return MapClamped(context, params.clamp, kQuotient);
  }
};

struct SquaredDifference {
  static constexpr TypeSet kTypes = kNumberTypes;
  using Params = QuantizedSum;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(PrepareBinary(context));
    if (!IsQuantized(context.input(0))) return OkStatus();
    LISSOM_ASSIGN(params, MakeQuantizedSquaredDifference(context.input(0), context.input(1),
                                                         context.output(0)));
    return OkStatus();
  }
  static Status Run(const Params& params, RunContext& context) {
    static constexpr auto kFunction = [](auto a, auto b) { return kSquared(kMinus(a, b)); };
    if (!IsQuantized(context.input(0))) {
      return MapElements<float, int32_t, int64_t>(context, kFunction);
    }
    return MapElements<int32_t>(context, [params](int32_t a, int32_t b) {
      return params.output(kFunction(params.a(a), params.b(b)));
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kAdd, AddOrSub<schema::AddOptions, kPlus>);
LISSOM_BUILTIN_OP(kSub, AddOrSub<schema::SubOptions, kMinus>);
LISSOM_BUILTIN_OP(kMul, Mul);
LISSOM_BUILTIN_OP(kDiv, Div);
LISSOM_BUILTIN_OP(kSquaredDifference, SquaredDifference);

}  // namespace lissom::ops
