#include "ops/common/broadcast.h"

#include <algorithm>

namespace lissom::ops {

BroadcastWalk::BroadcastWalk(const Shape& full, std::initializer_list<const Shape*> operands)
    : end_(full.elements()) {
  int32_t strides[kMaxOperands] = {1, 1, 1};
  unsigned previous_movers = ~0U;
  for (int from_end = 0; from_end < full.rank(); ++from_end) {
    const int32_t size = full.back(from_end);
    if (size == 1) continue;
    unsigned movers = 0;
    int32_t steps[kMaxOperands] = {};
    int operand = 0;
    for (const Shape* shape : operands) {
      if (shape->back(from_end) != 1) {
        movers |= 1U << operand;
        steps[operand] = strides[operand];
        strides[operand] *= size;
      }
      ++operand;
    }
    if (movers == previous_movers) {
      sizes_[rank_ - 1] *= size;
    } else {
      std::ranges::copy(steps, steps_[rank_]);
      sizes_[rank_++] = size;
    }
    previous_movers = movers;
  }
  if (rank_ == 0) {
    sizes_[0] = 1;
    std::ranges::fill(steps_[0], 1);
  }
}

void BroadcastWalk::Next() {
  position_ += length();
  for (int axis = 1; axis < rank_; ++axis) {
    const bool wraps = ++counters_[axis] == sizes_[axis];
    const int32_t moves = wraps ? 1 - sizes_[axis] : 1;
    for (int operand = 0; operand < kMaxOperands; ++operand) {
      offsets_[operand] += moves * steps_[axis][operand];
    }
    if (!wraps) return;
    counters_[axis] = 0;
  }
}

}  // namespace lissom::ops
