#pragma once

#include <type_traits>

#include "ops/math/lanes.h"

namespace lissom::ops {

// An element-wise op with no options that ignores quantisation, and whose output has its inputs'
// type. kFunction takes one or two lanes; Lanes are those of kInputTypes.
template <const TypeSet& kInputTypes, const auto& kFunction, typename Lane, typename... Lanes>
struct PlainOp {
  static constexpr TypeSet kTypes = kInputTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    constexpr bool kIsUnary = std::is_invocable_v<decltype(kFunction), Lane>;
    return kIsUnary ? PrepareUnary(context) : PrepareBinary(context);
  }
  static Status Run(const Params&, RunContext& context) {
    return MapElements<Lane, Lanes...>(context, kFunction);
  }
};

}  // namespace lissom::ops
