// Runs a windowed layer in bands of rows, so that its output can overwrite the input rows that it
// is done with.
#pragma once

#include <cstdint>

#include "lissom/ops/context.h"
#include "ops/common/window_axis.h"

namespace lissom::ops::int8 {

// For an int8 node whose output shape is set.
void AllowRowOverlap(PrepareContext& context, const WindowAxis& y);

// Where the tallest band from row `begin` ends that overwrites no input which is still needed.
int32_t BandEnd(const NodeTensors& node, const WindowAxis& y, int32_t begin);

// Calls `compute(image, rows, output)` until all of output 0 is written. `image` is one whole image
// of input 0, and `output` points at the first of the rows.
template <typename Compute>
void ForEachBand(RunContext& context, const WindowAxis& y, Compute compute) {
  const Tensor& input = context.input(0);
  const Shape& shape = context.output(0).shape;
  if (shape.elements() == 0) return;
  auto* output = context.output(0).as<int8_t>();
  for (int32_t image = 0; image < shape[0]; ++image) {
    for (IndexRange rows; rows.end < y.output; output += rows.size() * shape[2] * shape[3]) {
      rows = {rows.end, BandEnd(context, y, rows.end)};
      compute(input.as<int8_t>() + image * input.shape.Product(1, 4), rows, output);
    }
  }
}

}  // namespace lissom::ops::int8
