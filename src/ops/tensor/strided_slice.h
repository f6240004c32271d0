#pragma once

#include <array>

#include "lissom/base/status.h"
#include "lissom/base/tensor.h"
#include "lissom/ops/fields.h"
#include "ops/common/strided_copy.h"

namespace lissom::ops {

// What the subscripts ask of one input axis.
struct AxisRule {
  int8_t entry;  // The position in begin, end and strides; -1 takes the whole axis.
  bool has_begin;
  bool has_end;
  bool is_index;  // Takes one value and drops the axis.
  LISSOM_FIELDS(entry, has_begin, has_end, is_index)
};

// The tensor, begin, end and strides.
using SliceInputs = std::array<const Tensor*, 4>;

struct StridedSliceParams {
  AxisRule rules[kMaxRank];
  bool end_is_offset;  // `end` counts from `begin`.
  LISSOM_FIELDS(rules, end_is_offset)

  // Fills an empty `copy` for an output of this many elements. Reads the values of the bounds.
  Status Plan(const SliceInputs& inputs, int32_t elements, StridedCopy& copy) const;
};

}  // namespace lissom::ops
