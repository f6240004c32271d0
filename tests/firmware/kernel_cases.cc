// Reads a count, and writes the outcome of that many cases for each int8 kernel.

#include "../int8/cases.h"
#include "board.h"

int main() {
  using namespace lissom::ops::int8;
  uint32_t seeds = 0;
  BoardRead(&seeds, sizeof(seeds));
  for (uint32_t kernel = 0; kernel < static_cast<uint32_t>(Kernel::kCount); ++kernel) {
    for (uint32_t seed = 0; seed < seeds; ++seed) {
      const Outcome outcome = RunCase(static_cast<Kernel>(kernel), seed);
      BoardWrite(&outcome, sizeof(outcome));
    }
  }
  return 0;
}
