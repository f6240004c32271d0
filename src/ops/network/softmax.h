#pragma once

#include "lissom/base/tensor.h"
#include "ops/network/byte_softmax.h"

namespace lissom::ops {

// Without a table.
Result<ByteExponential> ByteExponentialOf(const Tensor& input, double beta);

}  // namespace lissom::ops
