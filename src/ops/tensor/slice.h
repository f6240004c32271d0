#pragma once

#include "lissom/base/status.h"
#include "lissom/base/tensor.h"
#include "ops/common/strided_copy.h"

namespace lissom::ops {

// Sets `copy` to take a block of shape `size` from a tensor of shape `whole`. Reads the values of
// `begin`, and fails if the block does not fit there.
Status PlanSlice(const Shape& whole, const Tensor& begin, const Shape& size, StridedCopy& copy);

}  // namespace lissom::ops
