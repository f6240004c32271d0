#include "lissom/ops/catalog.h"

// A selective build names a shorter list.
#ifndef LISSOM_LINKED_OPS
#define LISSOM_LINKED_OPS "lissom/ops/catalog.def"
#endif

namespace lissom::ops {

std::span<const Op* const> AllOps() {
  static constexpr std::initializer_list<const Op*> kOps = {
#define LISSOM_OP(symbol) &(symbol),
#include LISSOM_LINKED_OPS
#undef LISSOM_OP
  };
  return kOps;
}

}  // namespace lissom::ops
