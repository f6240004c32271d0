// Tables that stand in for a real function on quantised values.
#pragma once

#include <cstdint>
#include <span>

#include "ops/common/quantization.h"

namespace lissom::ops {

// Infinite results saturate, and NaN gives the lowest stored value.
using RealFunction = float(float);

inline constexpr int kByteTableSize = 256;
inline constexpr int kInt16TableSize = 513;

// For int8 or uint8: entry b is the result for the input whose byte is b.
void FillByteTable(RealFunction* function, DataType type, Affine input, Affine output,
                   std::span<uint8_t> table);

void LookUpBytes(std::span<const uint8_t> table, const Tensor& input, Tensor& output);

// For int16 with an output zero point of 0: one entry every 128 steps of the input.
void FillInt16Table(RealFunction* function, float input_scale, float output_scale,
                    std::span<int16_t> table, int32_t input_zero_point = 0);

inline int32_t LookUpInt16(std::span<const int16_t> table, int32_t stored) {
  const int16_t* entry = &table[(stored >> 7) + 256];
  return entry[0] + (((entry[1] - entry[0]) * (stored & 127) + 64) >> 7);
}

}  // namespace lissom::ops
