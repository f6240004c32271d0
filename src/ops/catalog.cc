#include "lissom/ops/catalog.h"

namespace lissom::ops {

std::span<const Op* const> AllOps() {
  static constexpr const Op* kOps[] = {
#define LISSOM_OP(symbol) &(symbol),
#include "lissom/ops/catalog.def"
#undef LISSOM_OP
  };
  return kOps;
}

}  // namespace lissom::ops
