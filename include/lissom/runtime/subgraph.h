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
  static constexpr int kLeadBits = 28;

  const Op* op = nullptr;
  Indices inputs;
  Indices outputs;
  NodeTiming timing : 2 = NodeTiming::kStatic;
  bool needs_values : 1 = false;  // Prepare reads data that is not constant.
  bool is_prepared : 1 = false;
  uint32_t overlap_lead : kLeadBits = 0;  // See PrepareContext::AllowOverlap.
  void* params = nullptr;                 // The op's Params, once prepared.
  void* state = nullptr;                  // See OpServices::node_state.
  void* blocks = nullptr;                 // Memory that Prepare allocated, as a linked list.
  void* scratch = nullptr;
  size_t scratch_bytes = 0;
  LISSOM_LAYOUT(op, inputs, outputs, overlap_lead, params, state, blocks, scratch, scratch_bytes)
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
  // Whether any tensor is sized during inference. Valid after Prepare.
  bool has_dynamic_tensors() const { return has_dynamic_tensors_; }
  // Size of the memory that activations and working buffers share.
  size_t arena_bytes() const { return arena_bytes_; }
  // Sets variable tensors back to their initial values.
  void ResetVariables();

  // Makes a fixed-shape input or output use the caller's memory, which must be aligned for its
  // type, and must outlive its use. The first binding of a tensor needs Prepare again.
  Status BindHostBuffer(int tensor, void* data, size_t bytes);
  // The same for device memory, which only a backend or delegate for that device can use.
  Status BindDeviceBuffer(int tensor, DeviceBuffer buffer);
  // Undoes either binding, if there is one, and then needs Prepare again.
  void Unbind(int tensor);
  bool is_bound(int tensor) const { return states_[tensor].is_bound; }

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

  // One word, because firmware has one for every tensor.
  struct TensorState {
    TensorRole role : 3 = TensorRole::kActivation;
    bool is_input : 1 = false;
    bool is_read : 1 = false;  // By a node, or as an output of the graph.
    bool is_bound : 1 = false;
    bool is_lazy : 1 = false;  // Folded, and can be computed again from the file's constants.
    bool is_loaded : 1 = false;
    bool is_kept : 1 = false;
    bool is_resized : 1 = false;  // Its shape changed when its node last ran.
    int32_t producer : 22 = -1;
  };
  static_assert(sizeof(TensorState) == sizeof(int32_t));

  // A node, or a kernel with the tensors of its partition.
  struct Step {
    int32_t node = -1;
    BackendKernel* kernel = nullptr;
    void* scratch = nullptr;
    size_t first_tensor = 0;  // In step_tensors_.
    size_t tensor_count = 0;
    LISSOM_LAYOUT(node, kernel, scratch, first_tensor, tensor_count)
  };

  // subgraph.cc
  Status Load(const Resolver& resolver);
  Status LoadTensor(int index);
  Status CheckDataFlow();
  Status Own(int tensor, const Shape& shape, size_t bytes);
  void Disown(int tensor);
  Status Bind(int tensor, size_t capacity);
  void ReleaseNode(int index);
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
  Status KeepInputs(int node);
  // Without backends the steps are the nodes, folded ones included, and are not stored.
  bool has_steps() const { return !kIsFirmware && !steps_.empty(); }
  int step_count() const { return static_cast<int>(has_steps() ? steps_.size() : order_.size()); }
  Step step(int index) const { return has_steps() ? steps_[index] : Step{order_[index]}; }
  bool is_planned(int tensor) const {
    return role(tensor) == TensorRole::kActivation && !states_[tensor].is_bound;
  }
  Status PlanArena();
  Result<size_t> PlaceBuffers();
  size_t ScratchBytes(int index) const;
  void*& ScratchOf(int index);
  void ReleasePlan();

  // subgraph_invoke.cc
  Status RunStep(const Step& step);
  Status RunNode(int node);
  Status RunDynamicNode(int node);
  Status CallRun(int node);
  Status Annotate(int node, const Status& status) const;

  Interpreter& interpreter_;
  int32_t index_;
  bool prepared_ = false;
  bool busy_ = false;
  bool has_device_tensors_ = false;
  bool has_dynamic_tensors_ = false;
  Array<Tensor> tensors_;
  Array<TensorState> states_;
  Array<size_t> capacities_;  // Bytes owned or bound, for each tensor; empty until one has any.
  Array<Node> nodes_;
  Array<int32_t> order_;
  Array<Step> steps_;
  Array<int32_t> step_tensors_;
  void* added_node_blocks_ = nullptr;  // Index lists of the nodes that ReplaceNodes added.
  void* arena_ = nullptr;
  size_t arena_bytes_ = 0;

 public:
  LISSOM_LAYOUT(&interpreter_, index_, prepared_, busy_, has_device_tensors_, has_dynamic_tensors_,
                tensors_, states_, capacities_, nodes_, order_, steps_, step_tensors_,
                added_node_blocks_, arena_, arena_bytes_)
};

}  // namespace lissom
