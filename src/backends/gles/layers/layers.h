// Each function describes one step to its shader in ../shaders.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "backends/gles/builder.h"
#include "backends/gles/steps.h"
#include "ops/common/strided_copy.h"

namespace lissom::gles {

// finish.cc: GLSL expressions of `value` and `slice`, with their constants added to the layer.

std::string ClampText(std::string value, ops::Clamp<float> clamp);
// All that a stage does to its kernel's result: bias, function, activation and tail. For a binary
// operation, the second operand is `other`.
std::string FinishText(const Builder& builder, Layer& layer, const Stage& stage);

// conv.cc

// Whether the weights and loops stay within what one dispatch can take.
bool IsModestConvolution(const passes::Operation& operation, size_t max_buffer_bytes);
void AddConv(const Builder& builder, Layer& layer, const Step& step);
void AddDepthwise(const Builder& builder, Layer& layer, const Stage& stage);

// simple.cc

void AddPool(Layer& layer, const passes::Operation& operation);
void AddChannelReduction(Layer& layer, const passes::Operation& operation);
void AddElementwise(const Builder& builder, Layer& layer, const passes::Operation& operation);
void AddPad(Layer& layer, const passes::Operation& operation);
void AddResize(Layer& layer, const passes::Operation& operation);

// copy.cc: ops that only move values.

struct Move {
  int32_t source;
  ops::StridedCopy copy;
};

ops::StridedCopy WholeCopy(int32_t elements);
// What fills the node's output; nothing if it is another op, or its indices are not constant.
std::vector<Move> MovesOf(const Subgraph& graph, int node);
// Copies only what cannot be shared or written in place.
void AddMoves(Builder& builder, int node, const std::vector<Move>& moves);
void AddCopy(Layer& layer, int32_t source, int32_t target, const ops::StridedCopy& copy,
             bool exact);

// mediapipe.cc: the custom ops, except Convolution2DTransposeBias, which is a convolution.

bool IsMediaPipeOp(const Subgraph& graph, int node);
void AddMediaPipeOp(Builder& builder, int node);

// Common to several layers.

// Loop turns in one invocation. More could outlast a driver's watchdog or its limit on loops.
inline constexpr int64_t kMaxTurns = 16384;

// The most input pixels under one window.
inline int32_t CoveredTaps(const ops::Window& window) {
  return std::min(window.x.taps, window.x.input) * std::min(window.y.taps, window.y.input);
}

inline constexpr std::string_view kSampleShader =
#include "shaders/sample.glsl.inc"
    ;

}  // namespace lissom::gles
