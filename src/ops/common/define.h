// What every file that defines catalogue ops includes.
#pragma once

#include "lissom/format/options.h"
#include "lissom/ops/catalog.h"

namespace lissom::ops {

constexpr Op Standard(Op op) {
  op.flags |= kStandard;
  return op;
}

// Calls `function(T{})` with the one of Ts that stores `type`. Returns false if there is none.
template <typename... Ts, typename Function>
bool WithType(DataType type, Function&& function) {
  return ((type == kDataTypeOf<Ts> && (function(Ts{}), true)) || ...);
}

}  // namespace lissom::ops

// Defines the catalogue entry `symbol` from an op struct.
#define LISSOM_BUILTIN_OP(symbol, ...) \
  constinit const Op symbol = Standard(MakeOp<__VA_ARGS__>(BuiltinOp::symbol))
// The arguments after the struct are the op's name in files and, optionally, its one version.
#define LISSOM_CUSTOM_OP(symbol, Definition, ...) \
  constinit const Op symbol = Standard(MakeOp<Definition>(__VA_ARGS__))
