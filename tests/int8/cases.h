// Compares the int8 kernels with the portable ones on layers drawn from a seed. Needs no heap, so
// that the host and the emulated board run the same cases.
#pragma once

#include <cstdint>

namespace lissom::ops::int8 {

enum class Kernel : uint32_t { kDense, kConv, kDepthwise, kAveragePool, kMaxPool, kAdd, kCount };

struct Outcome {
  int32_t outputs = 0;
  int32_t unsaturated = 0;  // Outputs strictly inside their limits, which say most about the sums.
  int32_t wrong = 0;        // Outputs that differ, and bytes written outside a buffer.
};

Outcome RunCase(Kernel kernel, uint32_t seed);

}  // namespace lissom::ops::int8
