#pragma once

#include <cstdint>
#include <vector>

#include "codegen/program.h"

namespace lissom::codegen {

// The steps during which a buffer must keep its contents. The caller writes the inputs at step -1,
// and reads the outputs after the last step.
struct Lifetime {
  int32_t first = INT32_MAX;
  int32_t last = -1;
  int32_t reads = 0;
  int32_t writes = 0;

  bool is_used() const { return first <= last; }
};

// One for each buffer.
std::vector<Lifetime> FindLifetimes(const Program& program);

// Lets steps read and write state where it is, wherever the copy would make no difference.
void DropCopies(Program& program);

}  // namespace lissom::codegen
