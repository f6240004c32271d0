// Decides which layers run together by rows, and where every buffer is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/program.h"

namespace lissom::codegen {

// Steps `first` to `last`, inclusive. More than one form a chain: see RunChain.
struct Group {
  int32_t first = 0;
  int32_t last = 0;
  size_t bytes = 0;  // Of the arena, in use while they run.
  // How far below the first step's input the last one's output must start, if they may overlap.
  std::optional<size_t> lead;
  bool accumulates = false;  // The last step adds up its input in parts.
};

struct Slot {
  size_t offset = 0;  // In the arena or the state.
  size_t bytes = 0;
  int32_t rows = 0;  // Inside a chain: how many rows are held at a time.
};

struct Plan {
  std::vector<Group> groups;
  std::vector<Slot> slots;  // One for each buffer.
  size_t arena_bytes = 0;
  size_t state_bytes = 0;
};

// The smallest arena found. With `allowance`, a plan of up to that size with fewer chains and
// overlaps, which is faster; it fails if it finds none.
Result<Plan> MakePlan(const Program& program, std::optional<size_t> allowance);

}  // namespace lissom::codegen
