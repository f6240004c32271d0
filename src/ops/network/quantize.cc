// QUANTIZE, from floats or from other quantised integers, and FAKE_QUANT.

#include <cmath>

#include "ops/common/define.h"
#include "ops/network/stored_values.h"

namespace lissom::ops {
namespace {

struct Quantize {
  static constexpr TypeSet kTypes = TypeSet::Of<float, int8_t, uint8_t, int16_t, int32_t>();

  struct Params {
    Multiplier multiplier;  // For an integer input.
    int32_t input_zero_point;
    LISSOM_FIELDS(multiplier, input_zero_point)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    constexpr TypeSet kOutputTypes = {DataType::kInt4,  DataType::kUInt4, DataType::kInt8,
                                      DataType::kUInt8, DataType::kInt16, DataType::kInt32};
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const Tensor& input = context.input(0);
    const Tensor& output = context.output(0);
    if (!kOutputTypes.Contains(output.type)) {
      return Unsupported("{} output is not supported", output.type);
    }
    LISSOM_TRY(context.SetOutput(0, output.type, input.shape));
    if (input.type == DataType::kFloat32 && output.quantization.per_channel()) {
      return CheckChannelQuantization(output, output.quantization.axis);
    }
    LISSOM_ASSIGN(const Affine to, AffineOf(output));
    if (input.type == DataType::kFloat32) return OkStatus();
    LISSOM_ASSIGN(const Affine from, AffineOf(input));
    params = {MakeMultiplier(double{from.scale} / to.scale), from.zero_point};
    return OkStatus();
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.output(0);
    const Clamp<int32_t> range = TypeRange(output.type);
    ForEachRun(output, [&](int32_t first, int32_t count, Affine affine) {
      int32_t values[kRunLength];
      if (input.type == DataType::kFloat32) {
        const float* reals = input.as<float>() + first;
        for (int32_t i = 0; i < count; ++i) values[i] = range(affine.Quantize<int32_t>(reals[i]));
      } else {
        LoadIntegers(input, first, count, values);
        for (int32_t i = 0; i < count; ++i) {
          const auto centred = static_cast<int32_t>(int64_t{values[i]} - params.input_zero_point);
          values[i] = range(WrappingAdd(params.multiplier.Apply(centred), affine.zero_point));
        }
      }
      StoreIntegers(values, first, count, output);
    });
    return OkStatus();
  }
};

// Rounds floats to the grid that quantising them would use. The range is moved so that zero is on
// it.
struct FakeQuant {
  static constexpr TypeSet kTypes = {DataType::kFloat32};

  struct Params {
    Clamp<float> range;
    float step;
    LISSOM_FIELDS(range, step)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const auto& options = OptionsOf<schema::FakeQuantOptions>(context.def());
    LISSOM_ENSURE(options.num_bits() >= 2 && options.num_bits() <= 16,
                  "num_bits {} is not from 2 to 16", options.num_bits());
    LISSOM_ENSURE(options.min() < options.max(), "the range from {} to {} is empty", options.min(),
                  options.max());
    const auto steps =
        static_cast<float>((int32_t{1} << options.num_bits()) - (options.narrow_range() ? 2 : 1));
    const float step = (options.max() - options.min()) / steps;
    const float below_zero = std::round(Clamp<float>{0, steps}(-options.min() / step));
    params = {{-below_zero * step, (steps - below_zero) * step}, step};
    return context.SetOutput(0, DataType::kFloat32, context.input(0).shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    const auto [range, step] = params;
    const float inverse = 1 / step;
    float* output = context.output(0).as<float>();
    for (const float value : context.input(0).values<float>()) {
      *output++ = std::round((range(value) - range.min) * inverse) * step + range.min;
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kQuantize, Quantize);
LISSOM_BUILTIN_OP(kFakeQuant, FakeQuant);

}  // namespace lissom::ops
