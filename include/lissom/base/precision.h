#pragma once

#include <cstdint>

namespace lissom {

// How a backend may compute float32 models. Quantised models are not affected.
enum class Precision : uint8_t {
  kFull,  // float32 throughout.
  kFast,  // Matrix products with 16-bit operands where that is faster; see docs/performance.md.
};

}  // namespace lissom
