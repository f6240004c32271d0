#pragma once

#include <cstdint>
#include <span>

#include "lissom/base/tensor.h"

namespace lissom::ops {

// Calls `visit(values, results)` for each run along the last axis of two tensors of one shape.
template <typename Input, typename Output, typename Visit>
void ForEachLastAxisRun(const Tensor& input, Tensor& output, Visit visit) {
  const int32_t depth = input.shape.back();
  for (int32_t first = 0, end = input.elements(); first < end; first += depth) {
    visit(std::span(input.as<Input>() + first, static_cast<size_t>(depth)),
          output.as<Output>() + first);
  }
}

}  // namespace lissom::ops
