// Included before the source file of some ops. It makes that file name each op's struct, as
// ops::definitions::kAdd, instead of registering it, so that only what a model calls is compiled.
#pragma once

#include "codegen/device/node.h"
#include "ops/common/define.h"

#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-const-variable"

#undef LISSOM_BUILTIN_OP
#define LISSOM_BUILTIN_OP(symbol, ...) \
  namespace definitions {              \
  using symbol = __VA_ARGS__;          \
  }                                    \
  static_assert(true)

#undef LISSOM_CUSTOM_OP
#define LISSOM_CUSTOM_OP(symbol, Definition, ...) LISSOM_BUILTIN_OP(symbol, Definition)
