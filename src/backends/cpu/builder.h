// What the functions in layers/ use to add to a Program.
#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/program.h"

namespace lissom::cpu {

using passes::Operation;

// Converts between the graph's dense tensors and padded pixels as layers ask for them.
class Builder {
 public:
  Builder(Subgraph& graph, Indices outputs, Precision precision, WeightCache& weights);

  const VectorInfo& vectors() const { return vectors_; }
  Precision precision() const { return precision_; }
  const Subgraph& graph() const { return graph_; }
  const Tensor& tensor(int32_t index) const { return graph_.tensor(index); }
  Buffer buffer(int index) const { return program_.buffers[index]; }
  int32_t Padded(int32_t channels) const { return RoundUp(channels, vectors_.granule); }

  // Has a quantised tensor stored as floats, less its zero point, for readers that want it so.
  void StoreWidened(int32_t tensor) { widened_.insert(tensor); }
  DataType StoredType(int32_t index) const {
    return widened_.contains(index) ? DataType::kFloat32 : tensor(index).type;
  }

  // A tensor's value in `shape`, in whatever stride it already has, or in a given one.
  Result<int> Input(int32_t tensor, const ImageShape& shape);
  Result<int> Input(int32_t tensor, const ImageShape& shape, int32_t stride);
  Result<int> PaddedInput(int32_t tensor, const ImageShape& shape) {
    return Input(tensor, shape, Padded(shape.channels));
  }
  int NewBuffer(DataType type, const ImageShape& shape, int32_t stride);
  int NewConstant(const ImageShape& shape, int32_t stride, const float* data);

  // Adds a layer that writes a buffer from NewBuffer.
  void Add(Layer layer) { program_.layers.push_back(std::move(layer)); }
  // Adds the layer that writes an operation's output, in pixels of `stride` elements.
  Status Finish(const Operation& operation, int32_t stride, Layer layer);
  // Makes an operation's output the same bytes as its input.
  Status Alias(const Operation& operation);

  // A constant's data, valid until ReleaseConstants.
  Result<const Tensor*> Constant(int32_t tensor);
  // Makes the constants among a node's inputs readable during inference.
  Status KeepInputs(int node);
  // The fp16 tensor in the file that a constant is only a widening of, or null.
  const Tensor* HalfSource(int32_t tensor) const;
  void ReleaseConstants();

  // What the portable op gives for some values, for an element-wise operation on one 8-bit tensor.
  Status Evaluate(const Operation& operation, std::span<uint8_t> values,
                  std::span<uint8_t> results);

  // Zeroed memory that lives as long as the program.
  template <typename T>
  Result<std::span<T>> Allocate(size_t count) {
    LISSOM_ASSIGN(void* block, AllocateBytes(count * sizeof(T)));
    return std::span<T>(static_cast<T*>(block), count);
  }

  // While one lives, Allocate gives memory that `blocks` owns in the program's place.
  struct AllocationScope {
    AllocationScope(Builder& its_builder, Program::Blocks& blocks) : builder(its_builder) {
      builder.owner_ = &blocks;
    }
    AllocationScope(const AllocationScope&) = delete;
    ~AllocationScope() { builder.owner_ = nullptr; }
    Builder& builder;
  };
  CachedWeights* Cached(const Operation& operation) { return weights_.For(graph_, operation); }

  Program TakeProgram() { return std::move(program_); }

 private:
  Result<void*> AllocateBytes(size_t bytes);
  int Copy(int from, int32_t stride, int32_t tensor);
  int Reshaped(int dense, const ImageShape& shape);

  Subgraph& graph_;
  VectorInfo vectors_;
  Precision precision_;
  WeightCache& weights_;
  Program::Blocks* owner_ = nullptr;
  std::unordered_set<int32_t> outputs_;
  std::unordered_set<int32_t> widened_;
  std::unordered_map<int32_t, std::vector<int>> forms_;  // The buffers that hold each tensor.
  std::vector<int32_t> loaded_constants_;
  int32_t current_node_ = 0;
  Program program_;
};

}  // namespace lissom::cpu
