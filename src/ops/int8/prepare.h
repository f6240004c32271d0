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

}  // namespace lissom::ops::int8
