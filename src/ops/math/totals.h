// Running sums, products and extremes: what reductions, segments and windows have in common.
#pragma once

#include <cstdint>

#include "ops/math/lanes.h"

namespace lissom::ops {

// On bools, kMax is "any" and kMin is "all".
enum class Combiner : uint8_t { kAddition, kMultiplication, kMax, kMin };

// One total for each element of output 0, kept in its lane type: float, int32_t or int64_t.
class Totals {
 public:
  // Sets output 0 to this shape and input 0's type, and makes the node's first use of scratch.
  static Status Prepare(PrepareContext& context, const Shape& shape);

  // Starts each total at the combiner's identity: for extremes, the type's finite limit.
  Totals(Combiner combiner, RunContext& context);

  // Combines `count` elements of `values`, which has the output's type, with totals from `to` on.
  // `step` is 1, or 0 to combine them all with the one total.
  void Add(const Tensor& values, int32_t from, int32_t count, int32_t to, int32_t step);

  template <typename Lane>
  std::span<Lane> lanes() {
    return {static_cast<Lane*>(lanes_), static_cast<size_t>(output_.elements())};
  }
  // Writes the totals to the output.
  void Finish() { StoreLanes(lanes_, output_.elements(), output_, 0); }

 private:
  using Kernel = void(const void* values, int32_t count, void* totals, int32_t to, int32_t step);

  Tensor& output_;
  void* lanes_;
  Kernel* kernel_ = nullptr;
};

}  // namespace lissom::ops
