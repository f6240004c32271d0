// LSTM's basic form: one step, with all gates in one matrix.
//
// Inputs: values, previous output, weights [4 * cells, depth + cells], bias, previous cell state.
// Outputs: output, cell state, and the joined inputs and gate sums that lead to them. Previous
// values that are variables are updated.
#pragma once

#include <cstdint>

#include "lissom/ops/context.h"
#include "ops/common/quantization.h"

namespace lissom::ops {

struct BasicLstm {
  bool updates_output;
  bool updates_cells;
  LayerQuantization quantization;  // For uint8.
  LISSOM_FIELDS(updates_output, updates_cells, quantization)

  Status Prepare(PrepareContext& context);
  void Run(RunContext& context) const;
};

}  // namespace lissom::ops
