// The int8 forms of ops, which run on the kernels of this folder and link nothing for other types.
//
// The Params of the pools, SOFTMAX and ADD are PoolLayer, SoftmaxLayer and AddLayer. Those of the
// ops with weights leave out what the node's tensors already say, to keep an arena small.
#pragma once

#include <cstdint>
#include <span>

#include "lissom/ops/op.h"
#include "ops/int8/conv.h"
#include "ops/int8/dense.h"

namespace lissom::ops {

extern const Op kAddInt8;
extern const Op kAveragePool2dInt8;
extern const Op kConv2dInt8;
extern const Op kDepthwiseConv2dInt8;
extern const Op kFullyConnectedInt8;
extern const Op kMaxPool2dInt8;
extern const Op kSoftmaxInt8;

namespace int8 {

// Whether the int8 form serves a node, from its tensors as stored. The node need not be valid.
bool FitsAdd(const NodeTensors& node);
bool FitsConv2d(const NodeTensors& node);
bool FitsDepthwiseConv2d(const NodeTensors& node);
bool FitsFullyConnected(const NodeTensors& node);
bool FitsPool2d(const NodeTensors& node);
bool FitsSoftmax(const NodeTensors& node);

struct LayerConstants {
  std::span<const int32_t> multipliers;  // The significands, then their shifts, four to a word.
  int8_t input_zero_point;
  int8_t output_zero_point;
  Limits limits;
  LISSOM_FIELDS(multipliers, input_zero_point, output_zero_point, limits)

  OutputStage Stage(const NodeTensors& node) const;
};

// Of CONV_2D and DEPTHWISE_CONV_2D.
struct ConvParams {
  Window window;
  LayerConstants constants;
  LISSOM_FIELDS(window, constants)

  ConvLayer Layer(const NodeTensors& node) const;
};

struct DenseParams {
  LayerConstants constants;
  LISSOM_FIELDS(constants)

  DenseLayer Layer(const NodeTensors& node) const;
};

}  // namespace int8
}  // namespace lissom::ops
