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
// Defines a form of a builtin for fewer types, such as kAddInt8 from kAdd and Int8. Backends know
// nothing of its Params, so it is not marked as standard.
#define LISSOM_VARIANT_OP(code, suffix, ...) \
  constinit const Op code##suffix = MakeOp<__VA_ARGS__>(BuiltinOp::code)
// The arguments after the struct are the op's name in files and, optionally, its one version.
#define LISSOM_CUSTOM_OP(symbol, Definition, ...) \
  constinit const Op symbol = Standard(MakeOp<Definition>(__VA_ARGS__))
