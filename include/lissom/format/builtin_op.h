#pragma once

#include <cstdint>

namespace lissom {

// A file may hold ids newer than this list.
enum class BuiltinOp : int32_t {
#define LISSOM_BUILTIN(enumerator, name, id) enumerator = (id),
#include "lissom/format/builtin_ops.def"
#undef LISSOM_BUILTIN
};

// The format's spelling, such as "CONV_2D"; "UNKNOWN" for an id outside the list. A build without
// messages has no names either.
[[gnu::const]] const char* BuiltinOpName(BuiltinOp op);

}  // namespace lissom
