#pragma once

#include "ops/common/indexing.h"
#include "ops/common/strided_copy.h"

namespace lissom::ops {

// Spreads each pixel of `deep` over a square of `wide`, `block` pixels on a side.
inline StridedCopy DepthToSpaceCopy(const Shape& deep, const Shape& wide, int32_t block) {
  const int32_t run = deep[3] / block;
  const int32_t wide_row = StepOf(wide, 1);
  StridedCopy copy;
  copy.AddAxis(deep.Product(0, 2), StepOf(deep, 1), int64_t{wide_row} * block);
  copy.AddAxis(block, run, wide_row);
  copy.AddAxis(deep[2], deep[3], run);
  copy.AddAxis(run, 1, 1);
  return copy;
}

}  // namespace lissom::ops
