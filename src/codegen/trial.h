#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "codegen/builder.h"

namespace lissom::codegen {

// Runs or prepares a node apart from its graph, which stays as it is.
class Trial {
 public:
  explicit Trial(const Site& site);

  // The node's inputs and outputs, in memory of their own. Other inputs keep their constant values.
  std::span<uint8_t> InputBytes(int index);
  std::span<uint8_t> OutputBytes(int index) { return BytesAt(outputs_[index]); }
  bool Run();

  NodeTensors tensors() { return {tensors_.data(), inputs_, outputs_}; }

  // Prepares another form of the node's op, whose parameters are a Params. They live as long as
  // the trial. Null if that form does not take the node.
  template <typename Params>
  const Params* Prepare(const Op& form, bool fits(const NodeTensors&)) {
    return fits(tensors()) ? static_cast<const Params*>(PrepareAs(form)) : nullptr;
  }

 private:
  class Context;

  void* Allocate(size_t bytes);
  int32_t AddTensor(int32_t index);
  std::span<uint8_t> BytesAt(int32_t tensor);
  const void* PrepareAs(const Op& form);

  const Site& site_;
  std::vector<Tensor> tensors_;
  std::vector<int32_t> inputs_;
  std::vector<int32_t> outputs_;
  std::vector<std::vector<int64_t>> blocks_;
  void* scratch_ = nullptr;
};

}  // namespace lissom::codegen
