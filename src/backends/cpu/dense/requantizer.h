#pragma once

#include "backends/cpu/builder.h"
#include "ops/common/quantization.h"

namespace lissom::cpu {

// The result points into `storage`.
Result<ops::LayerQuantization> LayerQuantizationOf(const Builder& builder,
                                                   const Operation& operation,
                                                   std::vector<ops::Multiplier>& storage);

// A quantised convolution's zero points, and its multipliers laid out for the kernels.
struct Requantizer {
  static Result<Requantizer> Make(Builder& builder, const Operation& operation);
  // Floats are written less the output's zero point.
  static Result<Requantizer> Make(Builder& builder, const Operation& operation,
                                  const ops::LayerQuantization& layer, bool writes_floats);

  // Reads the input's bytes as value - zero point.
  ByteReading input;
  ByteReading weights;
  // Filled in for output channel 0, apart from the sums and the output.
  RequantizeArgs args;

  RequantizeArgs From(int32_t channel) const {
    RequantizeArgs moved = args;
    moved.bias += channel;
    moved.significands += channel;
    moved.right_shifts += channel;
    if (moved.left_shifts != nullptr) moved.left_shifts += channel;
    return moved;
  }
};

}  // namespace lissom::cpu
