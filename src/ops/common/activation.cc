#include "ops/common/activation.h"

#include "lissom/format/options.h"

namespace lissom::ops {

Result<Clamp<float>> FloatClamp(schema::FusedActivation activation) {
  switch (activation) {
    case schema::FusedActivation::NONE:
      return kNoClamp;
    case schema::FusedActivation::RELU:
      return Clamp<float>{0, kNoClamp.max};
    case schema::FusedActivation::RELU_N1_TO_1:
      return Clamp<float>{-1, 1};
    case schema::FusedActivation::RELU6:
      return Clamp<float>{0, 6};
    default:
      return Unsupported("fused activation {} is not supported", static_cast<int>(activation));
  }
}

}  // namespace lissom::ops
