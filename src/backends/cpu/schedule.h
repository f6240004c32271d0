// Decides which layers run interleaved, on which thread, and where their buffers live.
#pragma once

#include <string>
#include <vector>

#include "backends/cpu/program.h"

namespace lissom::cpu {

// Where a layer's output is, for one thread.
struct Ring {
  size_t offset = 0;  // From the thread's own memory.
  int32_t first_row = 0;
  int32_t rows = 0;
};

// One thread's calls for one image.
struct Part {
  struct Call {
    int32_t layer;  // Counted from the chain's first.
    IndexRange rows;
  };
  std::vector<Call> calls;
  std::vector<Ring> rings;  // For every layer but the last.
  size_t scratch_offset = 0;
};

// Consecutive layers whose outputs, but for the last, only ever exist as a few rows in a ring.
// Parts need nothing from each other: each recomputes the rows that they share.
struct Chain {
  int first_layer = 0;
  int last_layer = 0;
  std::vector<Part> parts;
  bool parts_share_channels = false;  // Otherwise they divide the rows.
  size_t offset = 0;                  // Of the parts' own memory, in the kernel's scratch.
  size_t part_bytes = 0;
  std::string name;
};

struct Schedule {
  std::vector<Chain> chains;
  std::vector<int> writers;     // By buffer: the layer that writes it, or -1.
  std::vector<size_t> offsets;  // By buffer, for whole ones in the kernel's scratch.
  size_t scratch_bytes = 0;
};

Result<Schedule> MakeSchedule(const Program& program, int threads, Allocator& allocator);

}  // namespace lissom::cpu
