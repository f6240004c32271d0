// The order of the float operations decides the last bit of some entries, and is TFLite's.

#include "ops/common/lookup_table.h"

namespace lissom::ops {

void FillByteTable(RealFunction* function, DataType type, Affine input, Affine output,
                   std::span<uint8_t> table) {
  const Clamp<int32_t> range = TypeRange(type);
  const float steps_per_unit = 1 / output.scale;
  for (int32_t stored = range.min; stored <= range.max; ++stored) {
    const float steps = std::round(function(input.Dequantize(stored)) * steps_per_unit);
    table[stored & 0xFF] =
        static_cast<uint8_t>(range(SaturateReal<int16_t>(steps) + output.zero_point));
  }
}

void LookUpBytes(std::span<const uint8_t> table, const Tensor& input, Tensor& output) {
  std::ranges::transform(input.values<uint8_t>(), output.as<uint8_t>(),
                         [table](uint8_t byte) { return table[byte]; });
}

void FillInt16Table(RealFunction* function, float input_scale, float output_scale,
                    std::span<int16_t> table, int32_t input_zero_point) {
  constexpr int kIntervals = kInt16TableSize - 1;
  const float first = input_scale * (INT16_MIN - input_zero_point);
  const float last = input_scale * (INT16_MAX - input_zero_point);
  const float interval = (last - first) / kIntervals;
  const float steps_per_unit = 65536 / (output_scale * INT16_MAX - output_scale * INT16_MIN);
  const auto steps = [&](float x) {
    const float y = function(x);
    return (std::isfinite(y) ? y : output_scale * (y > 0 ? INT16_MAX : INT16_MIN)) * steps_per_unit;
  };
  for (int i = 0; i < kIntervals; ++i) {
    const float x = first + i * interval;
    const float left = std::round(steps(x));
    // Each entry takes on half of the error that interpolation makes in the middle of its interval.
    const float chord = std::round((steps(first + (i + 1) * interval) + left) / 2);
    const float error = chord - std::round(steps(x + interval / 2));
    table[i] = SaturateReal<int16_t>(std::isfinite(error) ? left - std::round(error / 2) : left);
  }
  table[kIntervals] = SaturateReal<int16_t>(std::round(steps(last)));
}

}  // namespace lissom::ops
