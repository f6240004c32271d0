#include "lissom/micro/tuned_ops.h"

#include "ops/int8/ops.h"

namespace lissom::micro {

#define LISSOM_DEFINE_TUNED(symbol, fits)                                                          \
  constinit const Op symbol = {.code = BuiltinOp::symbol, .select = [](const NodeTensors& node) {  \
                                 return ops::int8::fits(node) ? &only_int8::symbol : &ops::symbol; \
                               }};
LISSOM_TUNED_OPS(LISSOM_DEFINE_TUNED)
#undef LISSOM_DEFINE_TUNED

}  // namespace lissom::micro
