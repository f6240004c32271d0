// What the code that lowers nodes works with.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "codegen/program.h"
#include "lissom/runtime/subgraph.h"

namespace lissom::codegen {

class Builder {
 public:
  Program& program() { return program_; }
  const Buffer& buffer(BufferId id) const { return program_.buffers[id]; }
  std::string name(BufferId id) const { return buffer(id).name; }

  // `name`, or that with a number if it is taken.
  std::string UniqueName(const std::string& name);

  BufferId AddBuffer(Space space, const std::string& name, std::string note, size_t bytes,
                     size_t alignment);
  // State that holds `initial` after a reset.
  BufferId AddState(const std::string& name, std::string note, Bytes initial);

  // Equal constants share one buffer, which has the first one's name.
  BufferId AddConstant(const std::string& name, std::string note, DataType type, Bytes data);
  // The same for an array, whose name it returns.
  template <typename T>
  std::string AddArray(const std::string& array_name, std::span<const T> values) {
    const Bytes data(reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes());
    return name(AddConstant(array_name, "", kDataTypeOf<T>, data));
  }

  void AddStep(Step step);
  void AddStartCode(std::string_view code);

 private:
  Program program_;
  std::unordered_map<std::string, int> name_counts_;
  std::unordered_multimap<size_t, BufferId> constants_;  // By the hash of their values.
  size_t new_constant_bytes_ = 0;
};

// Variable tensors by graph and index. A graph keeps them from one call to the next.
using VariableTensors = std::map<std::pair<int, int>, BufferId>;

// One call of a prepared graph. Calls are inlined, so each has buffers of its own.
class Scope {
 public:
  Scope(Builder& builder, Subgraph& graph, VariableTensors& variables)
      : builder_(builder),
        graph_(graph),
        variables_(variables),
        buffers_(graph.tensor_count(), kNoBuffer) {}

  Builder& builder() const { return builder_; }
  Subgraph& graph() const { return graph_; }

  // Made at first use. A constant must be loaded.
  BufferId BufferOf(int tensor);
  void Bind(int tensor, BufferId buffer) { buffers_[tensor] = buffer; }

  // "Node3" or "Graph1Node3".
  std::string Name(std::string_view kind, int index) const;

 private:
  BufferId MakeBuffer(int tensor);

  Builder& builder_;
  Subgraph& graph_;
  VariableTensors& variables_;
  std::vector<BufferId> buffers_;
};

// One node of a Scope.
class Site {
 public:
  Site(Scope& scope, int index);

  Scope& scope() const { return scope_; }
  Builder& builder() const { return scope_.builder(); }
  Subgraph& graph() const { return scope_.graph(); }
  int index() const { return index_; }
  const Node& node() const { return graph().node(index_); }
  const Op& op() const { return *node().op; }
  // Unique in the program.
  const std::string& name() const { return name_; }
  // "node 3 (CONV_2D)". Not safe in source.
  std::string Description() const;

  int input_count() const { return static_cast<int>(node().inputs.size()); }
  int output_count() const { return static_cast<int>(node().outputs.size()); }
  bool has_input(int input) const {
    return input < input_count() && node().inputs[input] != kNoTensor;
  }
  bool is_constant(int input) const { return graph().is_constant(node().inputs[input]); }
  const Tensor& input(int input) const { return graph().tensor(node().inputs[input]); }
  const Tensor& output(int output) const { return graph().tensor(node().outputs[output]); }
  BufferId InputBuffer(int input) const { return scope_.BufferOf(node().inputs[input]); }
  BufferId OutputBuffer(int output) const { return scope_.BufferOf(node().outputs[output]); }

  // An empty step with the node's name and title.
  Step NewStep(Step::Kind kind = Step::Kind::kCode) const;
  void AddCopy(BufferId to, BufferId from) const;
  // Gives an output the bytes that `value` holds now, without a copy if they cannot change.
  void Forward(int output, BufferId value) const;

 private:
  std::string OpName() const;

  Scope& scope_;
  int index_;
  std::string name_;
};

inline Bytes BytesOf(const Tensor& tensor) { return {tensor.as<uint8_t>(), tensor.bytes}; }

}  // namespace lissom::codegen
