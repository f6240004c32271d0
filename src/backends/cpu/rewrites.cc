#include "backends/cpu/rewrites.h"

#include <algorithm>
#include <utility>

namespace lissom::cpu {
namespace {

using passes::ImageShape;
using passes::Kind;
using passes::Operation;

// A signal that runs down a column has one pixel to a row; along a row it fills whole tiles.
void TurnColumnIntoRow(Operation& operation) {
  constexpr int32_t kMaxLength = 4096;  // Longer ones are better left in rows, for threads.
  ImageShape& in = operation.input_shape;
  ImageShape& out = operation.output_shape;
  if (in.width != 1 || out.width != 1 || operation.window.x.taps != 1 ||
      std::max(in.height, out.height) > kMaxLength)
    return;
  std::swap(in.height, in.width);
  std::swap(out.height, out.width);
  std::swap(operation.window.y, operation.window.x);
  std::swap(operation.filter_layout.y_step, operation.filter_layout.x_step);
}

// A transposed convolution with one output channel would use one lane. Its outputs come in groups
// of `stride` that read the same inputs, so each group can be one pixel with that many channels.
void TurnPhasesIntoChannels(Operation& operation) {
  ops::WindowAxis& x = operation.window.x;
  const int32_t stride = x.stride;
  if (operation.output_shape.channels != 1 || x.padding % stride != 0 || x.taps % stride != 0 ||
      x.input % stride != 0) {
    return;
  }
  x = {x.input / stride, x.output, x.taps / stride, 1, 1, x.padding / stride};
  operation.output_shape.width /= stride;
  operation.output_shape.channels = stride;
  operation.filter_layout.output_step = operation.filter_layout.x_step;
  operation.filter_layout.x_step *= stride;
}

}  // namespace

void ReshapeForTiles(const Subgraph& graph, Operation& operation) {
  if (operation.kind == Kind::kDepthwise || operation.kind == Kind::kTransposeConv) {
    TurnColumnIntoRow(operation);
  }
  if (operation.kind == Kind::kTransposeConv &&
      graph.tensor(operation.filter).type == DataType::kFloat32) {
    TurnPhasesIntoChannels(operation);
  }
}

}  // namespace lissom::cpu
