// Prints the table of ops and types in docs/ops.md.

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lissom/ops/catalog.h"
#include "ops/common/element_writer.h"

namespace lissom {
namespace {

std::string TypeNames(TypeSet types) {
  if (types == TypeSet::All()) return "any";
  if (types == ops::kMovableTypes) return "any data";
  if (types == ops::kWholeByteTypes) return "any number";
  const bool has_numbers = (types | ops::kWholeByteTypes) == types;
  std::string names = has_numbers ? "any number" : "";
  using enum DataType;
  constexpr DataType kOrder[] = {kFloat32, kFloat16,  kBFloat16, kFloat64, kInt2,      kInt4,
                                 kUInt4,   kInt8,     kUInt8,    kInt16,   kUInt16,    kInt32,
                                 kUInt32,  kInt64,    kUInt64,   kBool,    kComplex64, kComplex128,
                                 kString,  kResource, kVariant};
  static_assert(std::size(kOrder) == kDataTypeCount);
  for (const DataType type : kOrder) {
    if (!types.Contains(type) || (has_numbers && ops::kWholeByteTypes.Contains(type))) continue;
    if (!names.empty()) names += ", ";
    names += DataTypeName(type);
  }
  return names;
}

void PrintTable() {
  std::vector<const Op*> sorted(ops::AllOps().begin(), ops::AllOps().end());
  std::ranges::sort(sorted, {}, [](const Op* op) {
    return std::pair(op->code == BuiltinOp::kCustom, std::string_view(op->name()));
  });
  std::puts("| Op | Types |\n|---|---|");
  for (const Op* op : sorted) {
    std::printf("| `%s`%s | ", op->name(), op->code == BuiltinOp::kCustom ? " (custom)" : "");
    if (op->typed_input != 0) std::printf("input %d: ", op->typed_input);
    std::printf("%s |\n", TypeNames(op->types).c_str());
  }
}

}  // namespace
}  // namespace lissom

int main() { lissom::PrintTable(); }
