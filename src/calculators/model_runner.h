#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lissom/calculators/tensor.h"
#include "lissom/runtime/subgraph.h"

namespace lissom::calculators {

// Runs a model on packets' tensors. It reads the inputs where they are, and writes each output of
// fixed shape straight into the tensor that is sent on.
class ModelRunner {
 public:
  // `graph` must outlive the runner.
  explicit ModelRunner(Subgraph& graph) : graph_(graph) {}

  // Prepares the graph. Entry i of an order is the model's input or output that the caller's i-th
  // tensor stands for; an empty order is the model's own.
  Status Open(std::vector<int> input_order, std::vector<int> output_order);
  // Replaces `outputs`.
  Status Run(std::span<const Tensor> inputs, std::vector<Tensor>& outputs);

  // The graph's index for the caller's i-th input.
  int input_tensor(int i) const { return inputs_[i].tensor; }
  int output_count() const { return static_cast<int>(outputs_.size()); }

 private:
  struct Input {
    int index;   // Among the model's inputs.
    int tensor;  // In the graph.
  };
  struct Output {
    int tensor;
    // The type and shape of an output that is written in place. Others are copied.
    std::optional<Tensor> pattern;
    BufferPool pool;
  };

  Status Bind(int tensor, void* data, size_t bytes);
  Status Feed(const Input& input, const Tensor& value);
  Status Prepare();

  Subgraph& graph_;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
};

}  // namespace lissom::calculators
