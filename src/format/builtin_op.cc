#include "lissom/format/builtin_op.h"

#include "lissom/base/status.h"

namespace lissom {

const char* BuiltinOpName(BuiltinOp op) {
  if constexpr (Status::kCapacity == 0) return "";
  switch (op) {
#define LISSOM_BUILTIN(enumerator, name, id) \
  case BuiltinOp::enumerator:                \
    return name;
#include "lissom/format/builtin_ops.def"
#undef LISSOM_BUILTIN
  }
  return "UNKNOWN";
}

}  // namespace lissom
