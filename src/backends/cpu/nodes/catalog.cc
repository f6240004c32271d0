// A selective build compiles this again with its own list of ops, as it does ops/catalog.cc.

#include "backends/cpu/nodes/node_backend.h"

#ifndef LISSOM_LINKED_OPS
#define LISSOM_LINKED_OPS "lissom/ops/catalog.def"
#endif

namespace lissom::cpu {
namespace {

consteval bool IsLinked(std::string_view wanted) {
  constexpr std::string_view kSymbols[] = {
#define LISSOM_OP(symbol) #symbol,
#include LISSOM_LINKED_OPS
#undef LISSOM_OP
      ""};
  for (const std::string_view symbol : kSymbols) {
    if (symbol == wanted) return true;
  }
  return false;
}

}  // namespace

const NodeFamily* FindNodeFamily([[maybe_unused]] BuiltinOp code) {
  if constexpr (IsLinked("kUnidirectionalSequenceLstm")) {
    if (code == BuiltinOp::kUnidirectionalSequenceLstm) return &kLstmFamily;
  }
  if constexpr (IsLinked("kTranspose")) {
    if (code == BuiltinOp::kTranspose) return &kTransposeFamily;
  }
  return nullptr;
}

}  // namespace lissom::cpu
