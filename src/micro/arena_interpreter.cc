#include "lissom/micro/arena_interpreter.h"

namespace lissom {

Status StartInterpreter(Interpreter& interpreter, Bytes file, const Resolver& resolver) {
  LISSOM_ASSIGN(const Model model, Model::Verify(file));
  LISSOM_TRY(interpreter.Load(model, resolver, kArenaOptions));
  return interpreter.Prepare();
}

Status ExplainFailure(const Status& status, const ArenaAllocator& arena) {
  if (status.ok() || arena.needed_bytes() <= arena.capacity()) return status;
  return ResourceExhausted("the arena has {} bytes, but the model needs at least {}",
                           arena.capacity(), arena.needed_bytes());
}

}  // namespace lissom
