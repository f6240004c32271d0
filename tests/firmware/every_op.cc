// The least firmware that links the interpreter and every op. scripts/check_firmware.sh inspects
// it; it is never run, so the model is left for a debugger to fill in.

#include "lissom/micro/arena_allocator.h"
#include "lissom/ops/catalog.h"
#include "lissom/runtime/interpreter.h"

namespace lissom {
namespace {

alignas(Model::kAlignment) uint8_t model_bytes[1024];
uint8_t arena_bytes[1024];

Status RunModel() {
  OpResolver<256> resolver;
  for (const Op* op : ops::AllOps()) LISSOM_TRY(resolver.Add(*op));
  LISSOM_ASSIGN(const Model model, Model::Verify(model_bytes));
  ArenaAllocator arena(arena_bytes);
  Interpreter interpreter(arena);
  LISSOM_TRY(interpreter.Load(model, resolver));
  LISSOM_TRY(interpreter.Prepare());
  return interpreter.Invoke();
}

}  // namespace
}  // namespace lissom

extern "C" bool Start() { return lissom::RunModel().ok(); }
