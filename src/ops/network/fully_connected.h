// The portable fully connected kernels. `weights` is the whole matrix, [units, depth].
#pragma once

#include <cstdint>

#include "ops/common/window.h"
#include "ops/network/arithmetic.h"

namespace lissom::ops {

// Computes `units` for one input row. `output` points at the range's first unit.
template <typename Arithmetic>
void FullyConnectedRows(const Arithmetic& arithmetic, const typename Arithmetic::Weight* weights,
                        int32_t depth, const typename Arithmetic::Input* input, IndexRange units,
                        typename Arithmetic::Output* output) {
  ComputeChannels(arithmetic, units, output,
                  [&](int32_t first, int32_t count, typename Arithmetic::Sum* sums) {
                    arithmetic.AddDots(input, weights + first * depth, depth, depth, count, sums);
                  });
}

// The same in parts: adds the terms of input elements `part`, which `input` points at, to the sums
// of `units`. Start from zeros, and pass each complete sum to the arithmetic's Finish.
template <typename Arithmetic>
void FullyConnectedAccumulate(const Arithmetic& arithmetic,
                              const typename Arithmetic::Weight* weights, int32_t depth,
                              const typename Arithmetic::Input* input, IndexRange part,
                              IndexRange units, typename Arithmetic::Sum* sums) {
  arithmetic.AddDots(input, weights + units.begin * depth + part.begin, depth, part.size(),
                     units.size(), sums);
}

}  // namespace lissom::ops
