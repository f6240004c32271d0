#pragma once

#include <cstdint>
#include <span>

#include "lissom/base/allocator.h"
#include "lissom/format/model.h"
#include "lissom/ops/op.h"
#include "lissom/runtime/backend.h"
#include "lissom/runtime/resolver.h"

namespace lissom {

class Interpreter;
class ResourceTable;

enum class TensorRole : uint8_t {
  kActivation,  // Fixed shape; in the shared arena, or bound to the caller's memory.
  kConstant,    // In the model file. Read-only.
  kFolded,      // Computed from constants while preparing. Read-only.
  kVariable,    // Kept between inferences.
  kDynamic,     // Sized during inference.
};

enum class NodeTiming : uint8_t {
  kStatic,    // Prepared once, run in each inference.
  kFolded,    // Run while preparing.
  kDeferred,  // Prepared during inference, because it needs shapes or values known only then.
};

struct Node {
  const Op* op = nullptr;
  Indices inputs;
  Indices outputs;
  NodeTiming timing = NodeTiming::kStatic;
  bool needs_values = false;  // Prepare reads data that is not constant.
  void* params = nullptr;     // The op's Params, once prepared.
  void* state = nullptr;      // See OpServices::node_state.
  void* blocks = nullptr;     // Memory that Prepare allocated, as a linked list.
  void* scratch = nullptr;
  size_t scratch_bytes = 0;
  uint64_t prepared_at = 0;  // The graph's shape clock when last prepared; 0 if not prepared.
};

// Creates the node that stands for a partition; see Subgraph::ReplaceNodes.
class PartitionHandler {
 public:
  // Sets the node's `op`, and its `state` if it needs one. Its index and tensors are already set.
  virtual Status CreateNode(const Partition& partition, int node_index, Node& node) = 0;

 protected:
  ~PartitionHandler() = default;
};

// One graph of a model, with its tensors. Node and tensor indices are the file's: folding,
// delegates and backends change only what runs. Indices passed to accessors must be in range.
class Subgraph final : public CallableGraph {
 public:
  Subgraph(Interpreter& interpreter, int index);
  ~Subgraph();

  int index() const { return index_; }
  SubgraphDef def() const;
  Allocator& allocator() const;
  ResourceTable& resources() const;
  Indices inputs() const { return def().inputs(); }
  Indices outputs() const { return def().outputs(); }

  int tensor_count() const { return static_cast<int>(tensors_.size()); }
  // After Prepare, inputs and outputs have memory; other tensors' data may be absent or reused.
  Tensor& tensor(int index) { return tensors_[index]; }
  const Tensor& tensor(int index) const { return tensors_[index]; }
  TensorRole role(int tensor) const { return states_[tensor].role; }
  bool is_constant(int tensor) const {
    return role(tensor) == TensorRole::kConstant || role(tensor) == TensorRole::kFolded;
  }
  // The node that writes a tensor, or -1.
  int producer(int tensor) const { return states_[tensor].producer; }

  // The file's nodes, then those that ReplaceNodes added.
  int node_count() const { return static_cast<int>(nodes_.size()); }
  const Node& node(int index) const { return nodes_[index]; }
  Indices execution_order() const { return order_; }

  int input_count() const override { return static_cast<int>(inputs().size()); }
  int output_count() const override { return static_cast<int>(outputs().size()); }
  Tensor& input(int index) override { return tensors_[inputs()[index]]; }
  Tensor& output(int index) override { return tensors_[outputs()[index]]; }
  bool input_is_read(int index) const override { return states_[inputs()[index]].is_read; }
  bool output_is_input(int index) const override { return states_[outputs()[index]].is_input; }
  bool output_is_dynamic(int index) const override {
    return role(outputs()[index]) == TensorRole::kDynamic;
  }
  Status ResizeInput(int index, const Shape& shape) override;
  Status WriteInput(int index, const Tensor& value) override;
  // Invalidates tensor data pointers, unless nothing has changed. After a failure the graph can
  // be resized and prepared again.
  Status Prepare() override;
  // Allocates nothing when all shapes are fixed.
  Status Invoke() override;

  bool is_prepared() const { return prepared_; }
  // Makes the next Prepare start afresh, for when a graph that this one calls has changed.
  void Invalidate() { prepared_ = false; }
  // Size of the memory that activations and working buffers share.
  size_t arena_bytes() const { return arena_bytes_; }
  // Sets variable tensors back to their initial values.
  void ResetVariables();

  // Makes a fixed-shape input or output use the caller's memory, which must be aligned for its
  // type, and must outlive its use. The first binding of a tensor needs Prepare again.
  Status BindHostBuffer(int tensor, void* data, size_t bytes);
  // The same for device memory, which only a backend or delegate for that device can use.
  Status BindDeviceBuffer(int tensor, DeviceBuffer buffer);

  // For delegates: splits `nodes` into the fewest runnable partitions, and runs one new node in
  // place of each. Needs Prepare again. On failure the execution order is unchanged.
  Status ReplaceNodes(Indices nodes, PartitionHandler& handler);
  // Undoes every ReplaceNodes, releasing the nodes that they added.
  void RestoreNodes();

  // For backends and delegates: computes a constant's data if that was put off. It may be freed
  // when Prepare ends, unless `keep` is set.
  Status LoadConstant(int tensor, bool keep);
  // Frees a constant early, if LoadConstant can bring it back and nothing keeps it.
  void UnloadConstant(int tensor);
  // For a backend's kernel that meets a case it does not handle: runs the node's own op, which must
  // need no scratch. All of the node's tensors must have memory.
  Status RunPortable(int node);

 private:
  friend class Interpreter;
  friend class NodeContext;

  struct TensorState {
    TensorRole role = TensorRole::kActivation;
    bool is_input = false;
    bool is_read = false;  // By a node, or as an output of the graph.
    bool is_bound = false;
    bool is_lazy = false;  // Folded, and can be computed again from the file's constants.
    bool is_loaded = false;
    bool is_kept = false;
    int32_t producer = -1;
    size_t capacity = 0;      // Bytes owned, or bytes bound.
    uint64_t resized_at = 0;  // The shape clock when a dynamic tensor last changed shape.
  };

  // A node, or a kernel with the tensors of its partition.
  struct Step {
    int32_t node = -1;
    BackendKernel* kernel = nullptr;
    void* scratch = nullptr;
    size_t first_tensor = 0;  // In step_tensors_.
    size_t tensor_count = 0;
  };

  // subgraph.cc
  Status Load(const Resolver& resolver);
  Status LoadTensor(int index);
  Status CheckDataFlow();
  Status Own(int tensor, const Shape& shape, size_t bytes);
  void Disown(int tensor);
  Status Bind(int tensor);
  void ReleaseNode(int node);
  void LinkProducers();

  // subgraph_prepare.cc
  Status PrepareNodes();
  Status PrepareNode(int node);
  Status CallPrepare(int node, bool during_inference);
  Status Fold(int node);
  Status RunFolded(int node);

  // subgraph_plan.cc
  Status ChooseSteps();
  Status AddSteps(const Partition& partition, Backend* backend);
  Status PlanArena();
  void ReleasePlan();

  // subgraph_invoke.cc
  Status RunStep(const Step& step);
  Status RunNode(int node);
  Status CallRun(int node);
  Status Annotate(int node, const Status& status) const;

  Interpreter& interpreter_;
  int32_t index_;
  bool prepared_ = false;
  bool busy_ = false;
  bool has_device_tensors_ = false;
  uint64_t shape_clock_ = 1;
  Array<Tensor> tensors_;
  Array<TensorState> states_;
  Array<Node> nodes_;
  Array<int32_t> order_;
  Array<Step> steps_;
  Array<int32_t> step_tensors_;
  void* added_node_blocks_ = nullptr;  // Index lists of the nodes that ReplaceNodes added.
  void* arena_ = nullptr;
  size_t arena_bytes_ = 0;
};

}  // namespace lissom
