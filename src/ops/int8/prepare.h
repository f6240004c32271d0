// What the int8 ops share.
#pragma once

#include <cstdint>

#include "lissom/ops/context.h"
#include "ops/common/activation.h"
#include "ops/common/window_axis.h"
#include "ops/int8/output_stage.h"

namespace lissom::ops::int8 {

inline bool IsInt8Node(const NodeTensors& node) {
  return node.has_input(0) && node.output_count() == 1 && node.input(0).type == DataType::kInt8 &&
         node.output(0).type == DataType::kInt8;
}

inline Status CheckFits(bool fits) {
  return fits ? OkStatus() : Unsupported("this node needs the general form of the op, not int8");
}

inline Limits LimitsOf(Clamp<int32_t> clamp) {
  return {static_cast<int8_t>(clamp.min), static_cast<int8_t>(clamp.max)};
}

// Calls `compute(input, rows, output)` for each image of input 0 and output 0, with all its rows.
template <typename Compute>
void ForEachImage(RunContext& context, Compute compute) {
  const Tensor& input = context.input(0);
  Tensor& output = context.output(0);
  if (output.elements() == 0) return;
  for (int32_t image = 0; image < input.shape[0]; ++image) {
    compute(input.as<int8_t>() + image * input.shape.Product(1, 4), IndexRange{0, output.shape[1]},
            output.as<int8_t>() + image * output.shape.Product(1, 4));
  }
}

}  // namespace lissom::ops::int8
