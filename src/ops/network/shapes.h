// The shape checks of convolutions, pools and FULLY_CONNECTED, which do not depend on types.
#pragma once

#include "lissom/format/options.h"
#include "lissom/ops/context.h"
#include "ops/network/conv.h"

namespace lissom::ops {

struct ConvShape {
  ConvGeometry geometry;
  schema::FusedActivation activation;
};

// Checks the node and sets its output, whose type is left for the caller to check. Options is
// Conv2DOptions or DepthwiseConv2DOptions.
template <typename Options>
Result<ConvShape> PrepareConvShape(PrepareContext& context);

struct PoolShape {
  Window window;
  schema::FusedActivation activation;
};

// Checks the node and sets its output.
Result<PoolShape> PreparePoolShape(PrepareContext& context);

Result<Shape> FullyConnectedShape(const Shape& input, const Shape& weights, bool keeps_rank);

}  // namespace lissom::ops
