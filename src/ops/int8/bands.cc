#include "ops/int8/bands.h"

#include <algorithm>

namespace lissom::ops::int8 {
namespace {

// Bands are multiples of this many rows, because the kernels take four pixels at a time.
int32_t RowStep(const Shape& output) { return output[2] % 4 == 0 ? 1 : output[2] % 2 == 0 ? 2 : 4; }

// The input bytes that output rows from `row` on do not read.
int32_t BytesDoneWith(const Shape& input, const WindowAxis& y, int32_t row) {
  return std::clamp<int32_t>(y.Origin(row), 0, y.input) * input.Product(2, 4);
}

}  // namespace

void AllowRowOverlap(PrepareContext& context, const WindowAxis& y) {
  const Shape& output = context.output(0).shape;
  if (output[0] != 1 || output.elements() == 0) return;
  // What a band needs is linear in its first row, but for the padding and the last rows.
  const int32_t step = RowStep(output);
  int32_t lead = 0;
  for (int32_t row : {y.padding / y.stride, y.padding / y.stride + 1, y.output - step}) {
    row = std::clamp<int32_t>(row, 0, y.output - 1);
    const int32_t written = (row + std::min(step, y.output - row)) * output.Product(2, 4);
    lead = std::max(lead, written - BytesDoneWith(context.input(0).shape, y, row));
  }
  context.AllowOverlap(static_cast<size_t>(lead));
}

int32_t BandEnd(const NodeTensors& node, const WindowAxis& y, int32_t begin) {
  const Tensor& input = node.input(0);
  const Tensor& output = node.output(0);
  // Wraps to a large number when the output lies after the input.
  const uintptr_t lead =
      reinterpret_cast<uintptr_t>(input.data) - reinterpret_cast<uintptr_t>(output.data);
  if (lead >= output.bytes || input.bytes == 0) return y.output;
  const size_t rows = (lead + BytesDoneWith(input.shape, y, begin)) / output.shape.Product(2, 4);
  if (rows >= static_cast<size_t>(y.output)) return y.output;
  return static_cast<int32_t>(rows) & -RowStep(output.shape);
}

}  // namespace lissom::ops::int8
