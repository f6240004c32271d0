// Runs a recurrent cell for one step, along a sequence, or along it in both directions.
//
// A Cell is plain data with these members:
//   int32_t outputs;  // Values for each step.
//   static Result<Cell> Make(PrepareContext&, const Options&, const CellPorts&, int32_t batches);
//   void Step(RunContext&, const CellStep&) const;
#pragma once

#include <cstdint>

#include "ops/common/define.h"

namespace lissom::ops {

// Past the inputs of every recurrent op, also with a cell's offsets added.
inline constexpr int32_t kNoPort = 64;

// Where a cell finds its tensors among the node's inputs. Each names the first of its kind.
struct CellPorts {
  int32_t input = 0;
  int32_t weights = 1;
  int32_t state = kNoPort;
  int32_t layer_norm = kNoPort;
  int32_t aux_input = kNoPort;  // A second sequence, with weights of its own.
  int32_t aux_weights = kNoPort;
  LISSOM_FIELDS(input, weights, state, layer_norm, aux_input, aux_weights)
};

struct CellStep {
  int32_t batch;
  int32_t row;  // Of the input and output, each seen as a matrix.
  void* output;

  template <typename T>
  const T* RowOf(const Tensor& sequence) const {
    return sequence.as<T>() + row * sequence.shape.back();
  }
};

struct Sequence {
  int32_t steps;
  int32_t batches;
  bool time_major;
  LISSOM_FIELDS(steps, batches, time_major)

  // From input 0: [batches, depth] for one step, or rank 3 with time on axis 0 or 1.
  static Result<Sequence> Make(const PrepareContext& context, bool time_major);

  // Writes the cell's results to each row of `output` from `first_column` on.
  template <typename Cell>
  void Run(const Cell& cell, RunContext& context, bool backward, Tensor& output,
           int32_t first_column) const {
    if (output.elements() == 0) return;
    const size_t bytes = BytesPerElement(output.type);
    for (int32_t batch = 0; batch < batches; ++batch) {
      for (int32_t i = 0; i < steps; ++i) {
        const int32_t step = backward ? steps - 1 - i : i;
        const int32_t row = time_major ? step * batches + batch : batch * steps + step;
        cell.Step(
            context,
            {batch, row, output.as<char>() + (row * output.shape.back() + first_column) * bytes});
      }
    }
  }
};

// Gives an output the type and shape of input 0, with `depth` on the last axis.
Status SetSequenceOutput(PrepareContext& context, int output, int64_t depth);

// Decides what a bidirectional op's second sequence is for. With weights, both cells read it as
// well; without, it is the backward cell's input.
Status ConnectAuxInput(const PrepareContext& context, bool has_aux_weights, CellPorts& forward,
                       CellPorts& backward);

template <typename Cell>
struct OneWay {
  Sequence sequence;
  Cell cell;
  LISSOM_FIELDS(sequence, cell)

  template <typename Options>
  Status Prepare(PrepareContext& context, const Options& options, const CellPorts& ports) {
    bool time_major = true;
    if constexpr (requires { options.time_major(); }) time_major = options.time_major();
    LISSOM_ASSIGN(sequence, Sequence::Make(context, time_major));
    LISSOM_ASSIGN(cell, Cell::Make(context, options, ports, sequence.batches));
    return SetSequenceOutput(context, 0, cell.outputs);
  }

  void Run(RunContext& context) const { sequence.Run(cell, context, false, context.output(0), 0); }
};

// The two directions' results are separate outputs, or side by side in one.
template <typename Cell>
struct TwoWay {
  Sequence sequence;
  Cell forward;
  Cell backward;
  LISSOM_FIELDS(sequence, forward, backward)

  template <typename Options>
  Status Prepare(PrepareContext& context, const Options& options, const CellPorts& forward_ports,
                 const CellPorts& backward_ports) {
    LISSOM_ASSIGN(sequence, Sequence::Make(context, options.time_major()));
    LISSOM_ASSIGN(forward, Cell::Make(context, options, forward_ports, sequence.batches));
    LISSOM_ASSIGN(backward, Cell::Make(context, options, backward_ports, sequence.batches));
    if (options.merge_outputs()) {
      return SetSequenceOutput(context, 0, int64_t{forward.outputs} + backward.outputs);
    }
    LISSOM_TRY(SetSequenceOutput(context, 0, forward.outputs));
    return SetSequenceOutput(context, 1, backward.outputs);
  }

  void Run(RunContext& context) const {
    const bool is_merged = context.output_count() == 1;
    sequence.Run(forward, context, false, context.output(0), 0);
    sequence.Run(backward, context, true, context.output(is_merged ? 0 : 1),
                 is_merged ? forward.outputs : 0);
  }
};

// What an op whose parameters are a OneWay or a TwoWay has in common.
template <typename Way>
struct RecurrentOp {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  static constexpr uint8_t kFlags = kStateful;
  using Params = Way;

  static Status Run(const Params& params, RunContext& context) {
    params.Run(context);
    return OkStatus();
  }
};

}  // namespace lissom::ops
