// DEQUANTIZE: float16 or quantised integers to float32.

#include "ops/common/define.h"
#include "ops/common/quantization.h"

namespace lissom::ops {
namespace {

// `read(i)` gives stored element i.
template <typename Read>
void DequantizeChannels(const Tensor& input, Read read, float* output) {
  const Quantization& quantization = input.quantization;
  const int32_t elements = input.elements();
  const int32_t run = quantization.per_channel()
                          ? input.shape.Product(quantization.axis + 1, input.rank())
                          : elements;
  for (int32_t first = 0; first < elements; first += run) {
    const int32_t channel = first / run % quantization.scale_count;
    const Affine affine{quantization.scale(channel), quantization.zero_point(channel)};
    for (int32_t i = first; i < first + run; ++i) output[i] = affine.Dequantize(read(i));
  }
}

struct Dequantize {
  static constexpr TypeSet kTypes = {DataType::kFloat16, DataType::kInt4, DataType::kInt8,
                                     DataType::kUInt8, DataType::kInt16};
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
      for (const Half half : input.values<Half>()) *output++ = ToFloat(half);
    } else if (input.type == DataType::kInt4) {
      const auto read = [packed = input.as<uint8_t>()](int32_t i) { return Int4At(packed, i); };
      DequantizeChannels(input, read, output);
    } else {
      WithType<int8_t, uint8_t, int16_t>(input.type, [&]<typename T>(T) {
        DequantizeChannels(input, [data = input.as<T>()](int32_t i) { return data[i]; }, output);
      });
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kDequantize, Dequantize);

}  // namespace lissom::ops
