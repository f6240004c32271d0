#pragma once

#include "lissom/runtime/interpreter.h"

namespace lissom {

// The runtime's side of one call to an op.
class NodeContext final : public PrepareContext, public OpServices {
 public:
  // `during_inference` means that every input's data is there to be read.
  NodeContext(Subgraph& graph, int node, bool during_inference)
      : PrepareContext(graph.tensors_.begin(), graph.nodes_[node].inputs,
                       graph.nodes_[node].outputs),
        graph_(graph),
        index_(node),
        during_inference_(during_inference) {}

  Status SetOutput(int index, DataType type, const Shape& shape) override;
  void DeferOutput(int index) override;
  Status RequireValue(int input_index) override;
  bool is_constant(int input_index) const override {
    return graph_.is_constant(inputs_[input_index]);
  }
  Status RequireVariable(int input_index) override;
  OperatorDef def() const override { return graph_def().op(index_); }
  SubgraphDef graph_def() const override { return graph_.def(); }
  OpServices& services() override { return *this; }
  void* AllocateParams(Footprint size) override;

  Status AllocateOutput(int index, const Shape& shape, size_t bytes) override;
  Result<CallableGraph*> subgraph(int index) override;
  ResourceTable& resources() override { return graph_.interpreter_.resources_; }
  Allocator& allocator() override { return graph_.allocator(); }
  Status CheckCancelled() override { return graph_.interpreter_.CheckCancelled(); }
  const Op& op() const override { return *graph_.nodes_[index_].op; }
  void*& node_state() override { return graph_.nodes_[index_].state; }
  int node_index() const override { return index_; }
  int subgraph_index() const override { return graph_.index(); }

 private:
  Subgraph& graph_;
  int index_;
  bool during_inference_;
};

}  // namespace lissom
