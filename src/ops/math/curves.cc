// Smooth functions of one value, on floats and on quantised integers.

#include <cmath>
#include <numbers>

#include "ops/common/exponential.h"
#include "ops/common/lookup_table.h"
#include "ops/math/lanes.h"
#include "ops/math/quantized_arithmetic.h"
#include "ops/math/sigmoid16.h"

namespace lissom::ops {
namespace {

float Exp(float x) { return std::exp(x); }
float Log(float x) { return std::log(x); }
float Sin(float x) { return std::sin(x); }
float Cos(float x) { return std::cos(x); }
float Sqrt(float x) { return std::sqrt(x); }
float Rsqrt(float x) { return 1 / std::sqrt(x); }
float SaturatingRsqrt(float x) { return Rsqrt(std::max(0.0F, x)); }
float Tanh(float x) { return std::tanh(x); }
float Logistic(float x) { return 1 / (1 + std::exp(-x)); }
float Elu(float x) { return x < 0 ? std::expm1(x) : x; }
float HardSwish(float x) { return x * Clamp<float>{0, 6}(x + 3) / 6; }
float ExactGelu(float x) { return 0.5F * x * std::erfc(x * (-std::numbers::sqrt2_v<float> / 2)); }
float TanhGelu(float x) {
  constexpr auto kSlope = static_cast<float>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return 0.5F * x * (1 + std::tanh(kSlope * (x + 0.044715F * x * x * x)));
}

// 8-bit inputs always go through a table. This is what int16 inputs do.
enum class Int16Method : uint8_t { kEvaluate, kInterpolate };

struct CurveParams {
  std::span<uint8_t> byte_table;
  std::span<int16_t> int16_table;
  Affine input;
  Affine output;
  LISSOM_FIELDS(byte_table, int16_table, input, output)
};

bool IsFloat(const Tensor& tensor) { return kFloatTypes.Contains(tensor.type); }

Status PrepareCurve(PrepareContext& context, RealFunction* function, Int16Method method,
                    CurveParams& params) {
  LISSOM_TRY(PrepareUnary(context));
  const Tensor& input = context.input(0);
  if (IsFloat(input)) return OkStatus();
  LISSOM_ASSIGN(params.input, ElementAffine(input));
  LISSOM_ASSIGN(params.output, ElementAffine(context.output(0)));
  if (input.type != DataType::kInt16) {
    LISSOM_ASSIGN(params.byte_table, context.AllocateArray<uint8_t>(kByteTableSize));
    FillByteTable(function, input.type, params.input, params.output, params.byte_table);
  } else if (method == Int16Method::kInterpolate) {
    LISSOM_ASSIGN(params.int16_table, context.AllocateArray<int16_t>(kInt16TableSize));
    FillInt16Table(function, params.input.scale, params.output.scale, params.int16_table);
  }
  return OkStatus();
}

Status RunQuantizedCurve(const CurveParams& params, RealFunction* function, RunContext& context) {
  if (!params.byte_table.empty()) {
    LookUpBytes(params.byte_table, context.input(0), context.output(0));
    return OkStatus();
  }
  return MapElements<int32_t>(context, [&](int32_t stored) -> int32_t {
    if (!params.int16_table.empty()) return LookUpInt16(params.int16_table, stored);
    return params.output.Quantize<int16_t>(function(params.input.Dequantize(stored)));
  });
}

// Tables are filled from kQuantizedFunction: they match TFLite's only with the C library's
// rounding.
template <RealFunction kFunction, Int16Method kMethod = Int16Method::kEvaluate,
          RealFunction kQuantizedFunction = kFunction>
struct Curve {
  static constexpr TypeSet kTypes = kFloatTypes | kNarrowIntegerTypes;
  using Params = CurveParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    return PrepareCurve(context, kQuantizedFunction, kMethod, params);
  }
  static Status Run(const Params& params, RunContext& context) {
    if (!IsFloat(context.input(0))) return RunQuantizedCurve(params, kQuantizedFunction, context);
    return MapElements<float>(context, [](float x) { return kFunction(x); });
  }
};

template <typename Real, int32_t (Sigmoid16::*kInt16Function)(int32_t) const>
struct Sigmoid {
  static constexpr TypeSet kTypes = Real::kTypes;

  struct Params {
    CurveParams curve;
    Sigmoid16 int16;  // Zero unless the output is int16 of the usual scale.
    LISSOM_FIELDS(curve, int16)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(Real::Prepare(context, params.curve));
    if (context.input(0).type == DataType::kInt16 &&
        std::abs(params.curve.output.scale * 32768 - 1) < 1e-3F) {
      params.int16 = Sigmoid16::ForScale(params.curve.input.scale);
    }
    return OkStatus();
  }
  static Status Run(const Params& params, RunContext& context) {
    if (params.int16.factor == 0) return Real::Run(params.curve, context);
    return MapElements<int32_t>(context,
                                [&](int32_t x) { return (params.int16.*kInt16Function)(x); });
  }
};

struct Gelu {
  using Exact = Curve<ExactGelu, Int16Method::kInterpolate>;
  using Approximate = Curve<TanhGelu, Int16Method::kInterpolate>;
  static constexpr TypeSet kTypes = Exact::kTypes;

  struct Params {
    CurveParams curve;
    bool approximate;
    LISSOM_FIELDS(curve, approximate)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    params.approximate = OptionsOf<schema::GeluOptions>(context.def()).approximate();
    return (params.approximate ? Approximate::Prepare : Exact::Prepare)(context, params.curve);
  }
  static Status Run(const Params& params, RunContext& context) {
    return (params.approximate ? Approximate::Run : Exact::Run)(params.curve, context);
  }
};

// value * multiplier's significand, both in 16-bit fixed point.
int32_t TimesSignificand(int32_t value, const Multiplier& multiplier) {
  const int32_t significand = Saturate<int16_t>((int64_t{multiplier.significand} + 0x8000) >> 16);
  return (value * significand + (1 << 14)) >> 15;
}

// TFLite computes the 8-bit form in 16-bit fixed point, which is not always correctly rounded. The
// table holds those same results, where that arithmetic can represent the scales.
struct HardSwishOp : Curve<HardSwish> {
  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(Curve::Prepare(context, params));
    if (params.byte_table.empty()) return OkStatus();
    const float fine_scale = params.input.scale / 128;
    const Multiplier to_output = MakeMultiplier(fine_scale / params.output.scale);
    const Multiplier to_gate = MakeMultiplier(fine_scale / (3.0F / 32768));
    if (to_output.shift > 0) return OkStatus();
    const Clamp<int32_t> range = TypeRange(context.input(0).type);
    for (int32_t stored = range.min; stored <= range.max; ++stored) {
      const int32_t fine = (stored - params.input.zero_point) * 128;
      // x / 3, held to [-1, 1] by saturation.
      int32_t third = 0;
      if (to_gate.shift > 0) {
        const int32_t half = Saturate<int16_t>(int64_t{fine} << (to_gate.shift - 1));
        third = Saturate<int16_t>(2 * TimesSignificand(half, to_gate));
      } else {
        third = RoundingShiftRight(TimesSignificand(fine, to_gate), -to_gate.shift);
      }
      const int32_t gated = (third + 32768) / 2 * TimesSignificand(fine, to_output) / 32768;
      params.byte_table[stored & 0xFF] = static_cast<uint8_t>(
          range(RoundingShiftRight(gated, -to_output.shift) + params.output.zero_point));
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kExp, Curve<FastExp, Int16Method::kInterpolate, Exp>);
LISSOM_BUILTIN_OP(kLog, Curve<Log, Int16Method::kInterpolate>);
LISSOM_BUILTIN_OP(kRsqrt, Curve<Rsqrt, Int16Method::kInterpolate, SaturatingRsqrt>);
LISSOM_BUILTIN_OP(kSqrt, Curve<Sqrt>);
LISSOM_BUILTIN_OP(kSin, Curve<Sin>);
LISSOM_BUILTIN_OP(kCos, Curve<Cos>);
LISSOM_BUILTIN_OP(kElu, Curve<Elu>);
LISSOM_BUILTIN_OP(
    kLogistic,
    Sigmoid<Curve<FastLogistic, Int16Method::kEvaluate, Logistic>, &Sigmoid16::Logistic>);
LISSOM_BUILTIN_OP(kTanh, Sigmoid<Curve<FastTanh, Int16Method::kEvaluate, Tanh>, &Sigmoid16::Tanh>);
LISSOM_BUILTIN_OP(kGelu, Gelu);
LISSOM_BUILTIN_OP(kHardSwish, HardSwishOp);

}  // namespace lissom::ops
