// Integer kernels for microcontrollers, shared by the interpreter and by compiled models. They use
// the Cortex-M DSP extension where there is one, and give the portable ops' results everywhere.
//
// Tensors are int8, one image at a time, and need no alignment. Outputs must not overlap the inputs
// that a call reads.
#pragma once

#include <cstdint>
#include <span>

#include "lissom/ops/fields.h"
#include "ops/common/quantization.h"
#include "ops/common/window.h"

namespace lissom::micro {

// An ops::Multiplier in five bytes, for there is one for every channel of a model.
struct [[gnu::packed]] Scale {
  int32_t significand;
  int8_t shift;
};

// output[c] = clamp(scale(c) * (sum + bias[c]) + zero_point), rounded as ops::Multiplier rounds.
struct OutputStage {
  const int32_t* bias;  // May be null.
  const Scale* scales;  // Never negative.
  bool per_channel;     // Otherwise there is one scale.
  int8_t zero_point;
  int8_t min;
  int8_t max;
};

// An image whose row y starts `y % count` rows into `data`: a ring, or the whole image when `count`
// is its height. It must hold every row that a call reads.
struct InputRows {
  const int8_t* data;
  int32_t count;
};

// Weights have zero point 0.
struct ConvLayer {
  ops::Window window;
  int32_t input_channels;
  int32_t output_channels;
  int32_t input_zero_point;
  const int8_t* weights;
  OutputStage output;
};

// Each of these writes output `rows`, one after another, from `output` on.

// Weights are [outputs, height, width, inputs]. `scratch` is aligned to 4 bytes.
void ConvRows(const ConvLayer& layer, InputRows input, ops::IndexRange rows, int8_t* output,
              void* scratch);
int32_t ConvScratchBytes(const ConvLayer& layer);

// Weights are [height, width, outputs], with any whole number of outputs for each input.
void DepthwiseRows(const ConvLayer& layer, InputRows input, ops::IndexRange rows, int8_t* output);

struct PoolLayer {
  ops::Window window;
  int32_t channels;
  int8_t min;
  int8_t max;
};
void AveragePoolRows(const PoolLayer& layer, InputRows input, ops::IndexRange rows, int8_t* output);
void MaxPoolRows(const PoolLayer& layer, InputRows input, ops::IndexRange rows, int8_t* output);

// Weights are [units, depth], with zero point 0.
struct DenseLayer {
  int32_t units;
  int32_t depth;
  int32_t input_zero_point;
  const int8_t* weights;
  OutputStage output;
};

// Computes every unit for one row of input.
void Dense(const DenseLayer& layer, const int8_t* input, int8_t* output);
// The same in parts: adds the terms of input elements `part`, which `input` points at, to `units`
// sums that start from zero.
void DenseAccumulate(const DenseLayer& layer, const int8_t* input, ops::IndexRange part,
                     int32_t* sums);
void DenseFinish(const DenseLayer& layer, const int32_t* sums, int8_t* output);

}  // namespace lissom::micro
