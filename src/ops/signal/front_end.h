// What the ops of TFLite Micro's integer audio front end share.
#pragma once

#include <initializer_list>

#include "ops/common/define.h"
#include "ops/common/flex_options.h"

namespace lissom::ops {

// Checks that the inputs are vectors of these types, and returns the node's options.
inline Result<FlexOptions> CheckVectors(PrepareContext& context,
                                        std::initializer_list<DataType> types, int outputs = 1) {
  const auto count = static_cast<int>(types.size());
  LISSOM_TRY(context.CheckArity(count, count, outputs));
  for (int index = 0; index < count; ++index) {
    LISSOM_TRY(context.CheckInput(index, types.begin()[index], 1));
  }
  return FlexOptions::Parse(context.def().custom_options());
}

// An option that is used as a shift of a 32-bit value.
inline Result<int32_t> ShiftOption(const FlexOptions& options, std::string_view key) {
  const int32_t bits = options.Int(key);
  LISSOM_ENSURE(bits >= 0 && bits < 32, "{} is {}, not 0 to 31", key, bits);
  return bits;
}

}  // namespace lissom::ops
