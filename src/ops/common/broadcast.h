// Index arithmetic of NumPy-style broadcasting.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "lissom/base/shape.h"

namespace lissom::ops {

// Walks a shape in row-major order, in the longest runs over which each operand either advances
// element by element or stays on one element. Each operand's shape must broadcast to the full one.
//
//   for (BroadcastWalk run(output.shape, {&a.shape, &b.shape}); !run.done(); run.Next()) ...
//
// A reduction is the same walk over its input, with the result as the operand.
class BroadcastWalk {
 public:
  static constexpr int kMaxOperands = 3;

  BroadcastWalk(const Shape& full, std::initializer_list<const Shape*> operands);

  bool done() const { return position_ == end_; }
  void Next();

  // The next three are the same for every run.
  int32_t length() const { return sizes_[0]; }
  int32_t step(int operand) const { return steps_[0][operand]; }
  bool repeats(int operand) const { return step(operand) == 0; }

  // Where the run starts, in elements: in the full shape, and in an operand.
  int32_t position() const { return position_; }
  int32_t offset(int operand) const { return offsets_[operand]; }

 private:
  // Merged axes, innermost first.
  int rank_ = 0;
  int32_t sizes_[kMaxRank] = {};
  int32_t steps_[kMaxRank][kMaxOperands] = {};
  int32_t counters_[kMaxRank] = {};
  int32_t offsets_[kMaxOperands] = {};
  int32_t position_ = 0;
  int32_t end_;
};

}  // namespace lissom::ops
