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
#define LISSOM_FAMILY(op, family)                \
  if constexpr (IsLinked(#op)) {                 \
    if (code == BuiltinOp::op) return &(family); \
  }
  LISSOM_FAMILY(kAbs, kCurveFamily)
  LISSOM_FAMILY(kComplexAbs, kCurveFamily)
  LISSOM_FAMILY(kElu, kCurveFamily)
  LISSOM_FAMILY(kExp, kCurveFamily)
  LISSOM_FAMILY(kGelu, kCurveFamily)
  LISSOM_FAMILY(kL2Normalization, kCurveFamily)
  LISSOM_FAMILY(kLog, kCurveFamily)
  LISSOM_FAMILY(kRfft2d, kFftFamily)
  LISSOM_FAMILY(kGather, kGatherFamily)
  LISSOM_FAMILY(kUnidirectionalSequenceLstm, kLstmFamily)
  LISSOM_FAMILY(kMean, kMeanFamily)
  LISSOM_FAMILY(kConcatenation, kMoveFamily)
  LISSOM_FAMILY(kPack, kMoveFamily)
  LISSOM_FAMILY(kSlice, kMoveFamily)
  LISSOM_FAMILY(kSplit, kMoveFamily)
  LISSOM_FAMILY(kSplitV, kMoveFamily)
  LISSOM_FAMILY(kStridedSlice, kMoveFamily)
  LISSOM_FAMILY(kUnpack, kMoveFamily)
  LISSOM_FAMILY(kTranspose, kTransposeFamily)
  LISSOM_FAMILY(kAssignVariable, kVariableFamily)
  LISSOM_FAMILY(kReadVariable, kVariableFamily)
#undef LISSOM_FAMILY
  return nullptr;
}

}  // namespace lissom::cpu
