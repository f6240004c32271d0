#pragma once

#include "capi/conversions.h"

namespace lissom::capi {

// A builtin op's options as their struct in builtin_op_data.h; null for an op that has none.
Malloced<void> MakeBuiltinData(const OperatorDef& op);

}  // namespace lissom::capi
