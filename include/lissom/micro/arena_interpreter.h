#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lissom/micro/arena_allocator.h"
#include "lissom/runtime/interpreter.h"

namespace lissom {

// How firmware plans its memory.
inline constexpr InterpreterOptions kArenaOptions = {.compact = true};

// Verifies the model in `file`, loads it with kArenaOptions and prepares it.
Status StartInterpreter(Interpreter& interpreter, Bytes file, const Resolver& resolver);

// Turns a failure that came from `arena` running out into one that states the size needed.
Status ExplainFailure(const Status& status, const ArenaAllocator& arena);

namespace arena_internal {

// A base, so that the allocator outlives the Interpreter.
struct Memory {
  ArenaAllocator arena_;
};

}  // namespace arena_internal

// An Interpreter whose memory is one buffer. Write the inputs before every inference, which
// overwrites them. To change models, destroy it and make another on the same buffer.
class ArenaInterpreter : private arena_internal::Memory, public Interpreter {
 public:
  // `lissom inspect` prints the size for an `arena` that is aligned to 8 bytes.
  explicit ArenaInterpreter(std::span<uint8_t> arena)
      : Memory{ArenaAllocator(arena)}, Interpreter(arena_) {}

  // Verifies the model and gets it ready to invoke. Call once. The file's bytes and the resolver's
  // ops must outlive the interpreter.
  Status Start(Bytes file, const Resolver& resolver) {
    return ExplainFailure(StartInterpreter(*this, file, resolver), arena_);
  }

  // The smallest arena that works. If Start ran out of memory, the size that it had reached.
  size_t needed_bytes() const { return arena_.needed_bytes(); }
};

}  // namespace lissom
