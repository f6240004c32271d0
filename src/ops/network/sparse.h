// Constants stored in the file's sparse format: a tree with one level for each axis, and for each
// axis of the blocks if there are any. Its leaves are the stored values, in order.
#pragma once

#include <cstdint>
#include <span>

#include "lissom/ops/context.h"
#include "lissom/ops/fields.h"

namespace lissom::ops {

struct SparseLevel {
  int32_t size;
  int32_t step;  // Dense elements from one index to the next.
  // Node n of the level above has children [segments[n], segments[n + 1]), whose positions along
  // the axis are in `indices`. Both are empty when every node has all `size` children.
  std::span<const int32_t> segments;
  std::span<const int32_t> indices;
  LISSOM_FIELDS(size, step, segments, indices)
};

using SparseLayout = std::span<const SparseLevel>;

bool IsSparseInput(const PrepareContext& context, int input);

// Checks a sparse input's index arrays against its shape and its data, and copies them.
Result<SparseLayout> SparseLayoutOf(PrepareContext& context, int input);

// Writes all of the dense tensor. Elements that are not stored are all zero bits.
void Densify(SparseLayout layout, const Tensor& sparse, void* dense);

}  // namespace lissom::ops
