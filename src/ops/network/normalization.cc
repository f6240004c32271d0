// L2_NORMALIZATION and LOCAL_RESPONSE_NORMALIZATION along the last axis.

#include <algorithm>
#include <cmath>

#include "ops/common/define.h"
#include "ops/network/arithmetic.h"
#include "ops/network/fixed_point.h"
#include "ops/network/last_axis.h"

namespace lissom::ops {
namespace {

void NormalizeReals(std::span<const float> values, float* results) {
  constexpr float kSmallestNorm = 1e-6F;
  const float squares =
      DotProduct(values.data(), values.data(), static_cast<int32_t>(values.size()));
  const float norm = std::max(std::sqrt(squares), kSmallestNorm);
  for (const float value : values) *results++ = value / norm;
}

// The output has scale 1/128 and is centred in its type's range.
template <typename T>
void NormalizeBytes(int32_t zero_point, std::span<const T> values, T* results) {
  constexpr int32_t kCentre = std::is_signed_v<T> ? 0 : 128;
  int64_t squares = 0;
  for (const T value : values) squares += (value - zero_point) * (value - zero_point);
  // The factor of 128 goes where TFLite puts it for each type, which decides the rounding.
  Multiplier inverse_norm = InverseSqrt(Saturate<int32_t>(squares));
  if (std::is_signed_v<T>) inverse_norm.shift += 7;
  constexpr int32_t kFactor = std::is_signed_v<T> ? 1 : 128;
  for (const T value : values) {
    *results++ = Saturate<T>(inverse_norm.Apply(kFactor * (value - zero_point)) + kCentre);
  }
}

struct L2Normalization {
  static constexpr TypeSet kTypes = TypeSet::Of<float, int8_t, uint8_t>();
  using Params = Affine;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const Tensor& input = context.input(0);
    if (OptionsOf<schema::L2NormOptions>(context.def()).fused_activation_function() !=
        schema::FusedActivation::NONE) {
      return Unsupported("a fused activation is not supported");
    }
    if (input.type != DataType::kFloat32) {
      LISSOM_ASSIGN(params, AffineOf(input));
      const Affine expected{0x1p-7F, input.type == DataType::kInt8 ? 0 : 128};
      LISSOM_TRY(CheckFixedQuantization(context.output(0), expected));
    }
    return context.SetOutput(0, input.type, input.shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.output(0);
    if (input.type == DataType::kFloat32) {
      ForEachLastAxisRun<float, float>(input, output, NormalizeReals);
    }
    WithType<int8_t, uint8_t>(input.type, [&]<typename T>(T) {
      ForEachLastAxisRun<T, T>(input, output, [&](auto values, T* results) {
        NormalizeBytes(params.zero_point, values, results);
      });
    });
    return OkStatus();
  }
};

// x / (bias + alpha * the sum of squares within `radius` channels of x)^beta.
struct LocalResponseNormalization {
  static constexpr TypeSet kTypes = {DataType::kFloat32};

  struct Params {
    int32_t radius;
    float bias;
    float alpha;
    float beta;
    LISSOM_FIELDS(radius, bias, alpha, beta)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const auto& options = OptionsOf<schema::LocalResponseNormalizationOptions>(context.def());
    params = {options.radius(), options.bias(), options.alpha(), options.beta()};
    LISSOM_ENSURE(params.radius >= 0, "radius {} is negative", params.radius);
    return context.SetOutput(0, DataType::kFloat32, context.input(0).shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    const int32_t depth = context.input(0).shape.back();
    ForEachLastAxisRun<float, float>(
        context.input(0), context.output(0), [&](auto values, float* results) {
          for (int32_t c = 0; c < depth; ++c) {
            const int32_t before = std::min(params.radius, c);
            const int32_t after = std::min<int32_t>(params.radius, depth - 1 - c);
            const float* window = &values[c - before];
            const float squares = DotProduct(window, window, before + 1 + after);
            results[c] = values[c] * std::pow(params.bias + params.alpha * squares, -params.beta);
          }
        });
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kL2Normalization, L2Normalization);
LISSOM_BUILTIN_OP(kLocalResponseNormalization, LocalResponseNormalization);

}  // namespace lissom::ops
