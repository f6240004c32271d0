// DEQUANTIZE: float16 or quantised integers to float32.

#include "ops/common/define.h"
#include "ops/network/stored_values.h"

namespace lissom::ops {
namespace {

struct Dequantize {
  static constexpr TypeSet kTypes = {DataType::kFloat16, DataType::kInt2, DataType::kInt4,
                                     DataType::kUInt4,   DataType::kInt8, DataType::kUInt8,
                                     DataType::kInt16};
  static constexpr uint8_t kFlags = kExpandsWeights;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const Tensor& input = context.input(0);
    if (input.type != DataType::kFloat16) {
      LISSOM_TRY(CheckChannelQuantization(input, input.quantization.axis));
    }
    return context.SetOutput(0, DataType::kFloat32, input.shape);
  }

  static Status Run(const Params&, RunContext& context) {
    const Tensor& input = context.input(0);
    float* output = context.output(0).as<float>();
    if (input.type == DataType::kFloat16) {
      // Copying each Half as a struct would keep GCC from vectorising the loop.
      for (const Half& half : input.values<Half>()) *output++ = ToFloat({half.bits});
      return OkStatus();
    }
    ForEachRun(input, [&](int32_t first, int32_t count, Affine affine) {
      int32_t stored[kRunLength];
      LoadIntegers(input, first, count, stored);
      for (int32_t i = 0; i < count; ++i) output[first + i] = affine.Dequantize(stored[i]);
    });
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kDequantize, Dequantize);

}  // namespace lissom::ops
