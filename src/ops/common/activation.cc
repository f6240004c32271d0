#include "ops/common/activation.h"

#include <limits>

namespace lissom::ops {

Result<Clamp<float>> FloatClamp(schema::FusedActivation activation) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  switch (activation) {
    case schema::FusedActivation::NONE:
      return Clamp<float>{-kInfinity, kInfinity};
    case schema::FusedActivation::RELU:
      return Clamp<float>{0, kInfinity};
    case schema::FusedActivation::RELU_N1_TO_1:
      return Clamp<float>{-1, 1};
    case schema::FusedActivation::RELU6:
      return Clamp<float>{0, 6};
    default:
      return Unsupported("fused activation {} is not supported", static_cast<int>(activation));
  }
}

}  // namespace lissom::ops
