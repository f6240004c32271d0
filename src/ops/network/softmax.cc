// SOFTMAX and LOG_SOFTMAX along the last axis.

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "ops/common/define.h"
#include "ops/common/exponential.h"
#include "ops/common/lookup_table.h"
#include "ops/network/last_axis.h"
#include "ops/network/softmax.h"

namespace lissom::ops {
namespace {

Result<ByteExponential> MakeExponential(PrepareContext& context, double beta) {
  constexpr int32_t kDistances = 256;
  LISSOM_ASSIGN(ByteExponential result, ByteExponentialOf(context.input(0), beta));
  if (context.input(0).elements() <= kDistances) return result;
  LISSOM_ASSIGN(const auto values, context.AllocateArray<int32_t>(kDistances));
  for (int32_t distance = 0; distance < kDistances; ++distance) values[distance] = result(distance);
  result.table = values;
  return result;
}

// Keeps several running results, which need not wait for one another.
template <typename Combine>
float Fold(std::span<const float> values, float start, Combine combine) {
  constexpr size_t kLanes = 4;
  float lanes[kLanes] = {start, start, start, start};
  for (; values.size() >= kLanes; values = values.subspan(kLanes)) {
    for (size_t lane = 0; lane < kLanes; ++lane) lanes[lane] = combine(lanes[lane], values[lane]);
  }
  const float whole = combine(combine(lanes[0], lanes[2]), combine(lanes[1], lanes[3]));
  return std::accumulate(values.begin(), values.end(), whole, combine);
}

struct Powers {
  float largest;
  float sum;
};

// Writes exp(beta * (value - largest)) for each value. `powers` may be the values' own memory.
Powers Exponentiate(float beta, std::span<const float> values, float* powers) {
  const float largest = Fold(values, std::numeric_limits<float>::lowest(),
                             [](float a, float b) { return std::max(a, b); });
  for (size_t i = 0; i < values.size(); ++i) powers[i] = FastExp((values[i] - largest) * beta);
  return {largest, Fold({powers, values.size()}, 0, std::plus())};
}

void RealSoftmax(float beta, std::span<const float> values, float* results) {
  const float inverse = 1 / Exponentiate(beta, values, results).sum;
  for (float& result : std::span(results, values.size())) result *= inverse;
}

template <typename Input, typename Output>
void ByteSoftmax(const ByteExponential& exp, const Tensor& input, Tensor& output) {
  ForEachLastAxisRun<Input, Output>(
      input, output, [&](auto values, Output* results) { ByteSoftmaxRun(exp, values, results); });
}

// Interpolates tables of exp over [-10, 0] and of 1 / (1 + x) over [0, 1], both in Q0.15.
struct Int16Softmax {
  Multiplier to_table;
  std::span<const int16_t> exp;
  std::span<const int16_t> reciprocal;
  LISSOM_FIELDS(to_table, exp, reciprocal)

  static Result<Int16Softmax> Make(PrepareContext& context, double beta) {
    constexpr float kSteps = 65535;
    LISSOM_ASSIGN(const Affine input, AffineOf(context.input(0)));
    LISSOM_ASSIGN(const auto exp, context.AllocateArray<int16_t>(kInt16TableSize));
    LISSOM_ASSIGN(const auto reciprocal, context.AllocateArray<int16_t>(kInt16TableSize));
    FillInt16Table([](float x) { return std::exp(x); }, 10 / kSteps, 2 / kSteps, exp, INT16_MAX);
    FillInt16Table([](float x) { return 1 / (1 + x); }, 1 / kSteps, 2 / kSteps, reciprocal,
                   INT16_MIN);
    return Int16Softmax{MakeMultiplier(input.scale * beta / (10.0 / kSteps)), exp, reciprocal};
  }

  void operator()(std::span<const int16_t> values, int16_t* results) const {
    const int32_t largest = std::ranges::max(values);
    uint64_t sum = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const int64_t position = int64_t{to_table.Apply(values[i] - largest)} + INT16_MAX;
      results[i] = static_cast<int16_t>(LookUpInt16(exp, Saturate<int16_t>(position)));
      sum += results[i];
    }
    // sum = (1 + x) * 2^shift, and `mantissa` is 1 + x with 16 bits of fraction.
    const int shift = 63 - std::countl_zero(sum);
    const auto mantissa = static_cast<int32_t>(((sum << 17 >> shift) + 1) / 2);
    const int64_t inverse =
        LookUpInt16(reciprocal, Saturate<int16_t>(mantissa - 65536 + INT16_MIN));
    for (int16_t& result : std::span(results, values.size())) {
      result = Saturate<int16_t>((result * inverse + (int64_t{1} << (shift - 1))) >> shift);
    }
  }
};

struct Softmax {
  static constexpr TypeSet kTypes = TypeSet::Of<float, Half, int8_t, uint8_t, int16_t>();

  struct Params {
    float beta;
    int32_t floats;  // Scratch, for one run of float16 values.
    ByteExponential bytes;
    Int16Softmax words;
    LISSOM_FIELDS(beta, floats, bytes, words)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const Tensor& input = context.input(0);
    const Tensor& output = context.output(0);
    LISSOM_ENSURE(input.rank() > 0, "the input is a scalar");
    params.beta = OptionsOf<schema::SoftmaxOptions>(context.def()).beta();
    DataType type = input.type;
    if (type == DataType::kFloat16) {
      LISSOM_ASSIGN(params.floats, context.ReserveScratch<float>(input.shape.back()));
    } else if (type == DataType::kInt16) {
      LISSOM_TRY(CheckFixedQuantization(output, {0x1p-15F, 0}));
      LISSOM_ASSIGN(params.words, Int16Softmax::Make(context, params.beta));
    } else if (BytesPerElement(type) == 1) {
      if (output.type == DataType::kInt16) type = output.type;
      LISSOM_TRY(CheckFixedQuantization(
          output, {type == DataType::kInt16 ? 0x1p-16F : 0x1p-8F, TypeRange(type).min}));
      LISSOM_ASSIGN(params.bytes, MakeExponential(context, params.beta));
    }
    return context.SetOutput(0, type, input.shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.output(0);
    if (input.type == DataType::kFloat32) {
      ForEachLastAxisRun<float, float>(input, output, [&](auto values, float* results) {
        RealSoftmax(params.beta, values, results);
      });
    } else if (input.type == DataType::kFloat16) {
      ForEachLastAxisRun<Half, Half>(input, output, [&](auto values, Half* results) {
        const std::span floats(context.scratch<float>(params.floats), values.size());
        std::ranges::transform(values, floats.begin(), ToFloat);
        RealSoftmax(params.beta, floats, floats.data());
        std::ranges::transform(floats, results, ToHalf);
      });
    }
    WithType<int8_t, uint8_t>(input.type, [&]<typename T>(T) {
      const auto run = output.type == input.type ? ByteSoftmax<T, T> : ByteSoftmax<T, int16_t>;
      run(params.bytes, input, output);
    });
    if (input.type == DataType::kInt16) {
      ForEachLastAxisRun<int16_t, int16_t>(input, output, params.words);
    }
    return OkStatus();
  }
};

void RealLogSoftmax(std::span<const float> values, float* results) {
  const auto [largest, sum] = Exponentiate(1, values, results);
  const float log_sum = std::log(sum);
  for (const float value : values) *results++ = value - largest - log_sum;
}

// The output has scale 1/16, and its highest value stands for 0.
template <typename T>
void ByteLogSoftmax(const ByteExponential& exp, std::span<const T> values, T* results) {
  const int32_t largest = std::ranges::max(values);
  const double sum = static_cast<double>(exp.Sum(values, largest)) * 0x1p-19;
  const auto log_sum = static_cast<int64_t>(std::log(sum) * 0x1p26);
  for (const T value : values) {
    const int32_t distance = largest - value;
    const int32_t q5 =
        distance > exp.radius ? INT32_MIN : Saturate<int32_t>(exp.to_q5.Apply(-distance) - log_sum);
    *results++ = Saturate<T>(RoundingShiftRight(q5, 22) + std::numeric_limits<T>::max());
  }
}

struct LogSoftmax {
  static constexpr TypeSet kTypes = TypeSet::Of<float, int8_t, uint8_t>();
  using Params = ByteExponential;

  static Status Prepare(PrepareContext& context, Params& exp) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const Tensor& input = context.input(0);
    if (input.type != DataType::kFloat32) {
      LISSOM_TRY(CheckFixedQuantization(context.output(0), {0x1p-4F, TypeRange(input.type).max}));
      LISSOM_ASSIGN(exp, MakeExponential(context, 1));
    }
    return context.SetOutput(0, input.type, input.shape);
  }

  static Status Run(const Params& exp, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.output(0);
    const bool is_quantized = WithType<int8_t, uint8_t>(input.type, [&]<typename T>(T) {
      ForEachLastAxisRun<T, T>(
          input, output, [&](auto values, T* results) { ByteLogSoftmax(exp, values, results); });
    });
    if (!is_quantized) ForEachLastAxisRun<float, float>(input, output, RealLogSoftmax);
    return OkStatus();
  }
};

}  // namespace

Result<ByteExponential> ByteExponentialOf(const Tensor& input, double beta) {
  LISSOM_ASSIGN(const Affine affine, AffineOf(input));
  LISSOM_ENSURE(beta >= 0, "beta {} must not be negative for quantised input", beta);
  const Multiplier to_q5 = MakeMultiplier(beta * affine.scale * (1 << 26));
  return ByteExponential{to_q5, (int32_t{31} << 26) >> std::max<int32_t>(to_q5.shift, 0)};
}

LISSOM_BUILTIN_OP(kSoftmax, Softmax);
LISSOM_BUILTIN_OP(kLogSoftmax, LogSoftmax);

}  // namespace lissom::ops
