// The one loop nest behind slicing, padding, transposing, tiling and their kin.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lissom/base/shape.h"

namespace lissom::ops {

// Nested loops that each advance a source and a destination. Offsets and steps count elements.
class StridedCopy {
 public:
  struct Axis {
    int32_t count;
    int32_t from_step;
    int32_t to_step;
  };

  StridedCopy() = default;
  // Copies a block of size `block` between tensors of these shapes, all of one rank.
  StridedCopy(const Shape& block, const Shape& from, const Shape& to);

  // Adds a loop inside the others, at most 2 * kMaxRank times. Loops that walk memory as one are
  // joined. Steps may be zero or negative.
  void AddAxis(int32_t count, int64_t from_step, int64_t to_step);
  // Swaps source and destination.
  void Invert();

  bool empty() const { return empty_; }
  std::span<const Axis> axes() const { return {axes_, axis_count_}; }

  // No element may be both read and written.
  void Run(const void* from, void* to, size_t element_bytes) const;

  int64_t from_offset = 0;
  int64_t to_offset = 0;

 private:
  Axis axes_[2 * kMaxRank];
  size_t axis_count_ = 0;
  bool empty_ = false;
};

}  // namespace lissom::ops
