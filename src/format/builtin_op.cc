#include "lissom/format/builtin_op.h"

namespace lissom {

const char* BuiltinOpName(BuiltinOp op) {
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
