// The ops that come with Lissom. Naming one links only its own file.
#pragma once

#include <span>

#include "lissom/ops/op.h"

namespace lissom::ops {

#define LISSOM_OP(symbol) extern const Op symbol;
#include "lissom/ops/catalog.def"
#undef LISSOM_OP

// Every op above. Calling this links them all.
std::span<const Op* const> AllOps();

}  // namespace lissom::ops
