// What an op sees of the graph while it is prepared and while it runs.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "lissom/base/allocator.h"
#include "lissom/base/tensor.h"
#include "lissom/format/model.h"

namespace lissom {

struct Op;
class ResourceTable;

// Another graph of the same model, as control-flow ops call it.
class CallableGraph {
 public:
  virtual int input_count() const = 0;
  virtual int output_count() const = 0;
  virtual Tensor& input(int index) = 0;
  virtual Tensor& output(int index) = 0;
  // False for an input that nothing reads, which need not be resized or written.
  virtual bool input_is_read(int index) const = 0;
  // Whether an output is one of the inputs, so that writing that input overwrites it.
  virtual bool output_is_input(int index) const = 0;
  // Whether an output's shape is known only after Invoke. Valid after Prepare.
  virtual bool output_is_dynamic(int index) const = 0;
  // A changed shape needs Prepare again.
  virtual Status ResizeInput(int index, const Shape& shape) = 0;
  // Copies a value with the input's type and shape; a string input grows to fit. Needs Prepare.
  virtual Status WriteInput(int index, const Tensor& value) = 0;
  // Infers shapes and allocates. Does nothing when no shape has changed.
  virtual Status Prepare() = 0;
  virtual Status Invoke() = 0;

 protected:
  ~CallableGraph() = default;
};

// What the runtime offers to the few ops that need more than their tensors.
class OpServices {
 public:
  // Gives an output that Prepare deferred a shape and uninitialised memory. `bytes` is used only
  // for strings.
  virtual Status AllocateOutput(int index, const Shape& shape, size_t bytes) = 0;
  virtual Result<CallableGraph*> subgraph(int index) = 0;
  // Variables and hash tables, shared by all graphs of one interpreter.
  virtual ResourceTable& resources() = 0;
  virtual Allocator& allocator() = 0;
  // An error once the caller has cancelled. Ops that may loop for long poll it.
  virtual Status CheckCancelled() = 0;
  // The registration being run.
  virtual const Op& op() const = 0;
  // One pointer per node, null at first, that outlives re-preparation. See Op::release.
  virtual void*& node_state() = 0;
  virtual int node_index() const = 0;
  virtual int subgraph_index() const = 0;

 protected:
  ~OpServices() = default;
};

// A node's tensors, in the op's own order.
class NodeTensors {
 public:
  NodeTensors(Tensor* tensors, Indices inputs, Indices outputs)
      : tensors_(tensors), inputs_(inputs), outputs_(outputs) {}

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(outputs_.size()); }
  bool has_input(int index) const { return index < input_count() && inputs_[index] != kNoTensor; }
  const Tensor& input(int index) const { return tensors_[inputs_[index]]; }
  // In Prepare, the type and quantisation are as declared; the shape is the file's until SetOutput.
  const Tensor& output(int index) const { return tensors_[outputs_[index]]; }
  const Tensor* optional_input(int index) const {
    return has_input(index) ? &input(index) : nullptr;
  }
  // The data of an optional input, or null.
  template <typename T>
  const T* optional_data(int index) const {
    return has_input(index) ? input(index).as<T>() : nullptr;
  }

 protected:
  Tensor* tensors_;
  Indices inputs_;
  Indices outputs_;
};

// Outputs overlap inputs only after AllowOverlap. Any tensor may be empty, and its data then null.
class RunContext : public NodeTensors {
 public:
  RunContext(const NodeTensors& tensors, void* scratch, OpServices* services)
      : NodeTensors(tensors), scratch_(scratch), services_(services) {}

  Tensor& output(int index) const { return tensors_[outputs_[index]]; }  // NOLINT(*-shadowing-*)
  // An input that Prepare passed to RequireVariable.
  Tensor& variable(int input_index) const { return tensors_[inputs_[input_index]]; }
  // Working memory at an offset from ReserveScratch. Not kept between runs.
  template <typename T>
  T* scratch(int32_t offset) const {
    return reinterpret_cast<T*>(static_cast<char*>(scratch_) + offset);
  }
  OpServices& services() const { return *services_; }

 private:
  void* scratch_;
  OpServices* services_;
};

// Prepare must trust nothing in the file beyond what Model::Verify checks, and must give every
// output a shape or defer it. It runs again after a resize.
class PrepareContext : public NodeTensors {
 public:
  static constexpr int kAnyCount = kMaxListEntries;

  using NodeTensors::NodeTensors;

  // Checks the counts, and that the first `min_inputs` inputs are present.
  Status CheckArity(int min_inputs, int max_inputs, int outputs) const;
  Status CheckInput(int index, DataType type) const;
  Status CheckInput(int index, DataType type, int rank) const;

  // Checks that the model declares this type for the output, and that the shape is valid.
  virtual Status SetOutput(int index, DataType type, const Shape& shape) = 0;
  // Leaves the shape to Run, which calls AllocateOutput. String outputs are always deferred.
  virtual void DeferOutput(int index) = 0;

  // Makes an input's data readable. When it is not a constant this returns an error, which Prepare
  // just passes on: the runtime then prepares the node during each inference, when it is known.
  virtual Status RequireValue(int input_index) = 0;
  // Whether RequireValue would succeed without postponing the node.
  virtual bool is_constant(int input_index) const = 0;
  // Checks that an input is a variable tensor, which Run may then write.
  virtual Status RequireVariable(int input_index) = 0;

  // A zeroed array for the op's parameters. Lives until the node is prepared again.
  template <typename T>
  Result<std::span<T>> AllocateArray(int64_t count) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= alignof(int64_t));
    LISSOM_ASSIGN(const size_t bytes, ArrayBytes(count, sizeof(T)));
    constexpr size_t kFirmwareBytes = FootprintOf<T>().firmware_bytes;
    void* block = AllocateParams({bytes, static_cast<size_t>(count) * kFirmwareBytes});
    if (block == nullptr) return OutOfMemory(bytes);
    return std::span<T>(static_cast<T*>(block), static_cast<size_t>(count));
  }

  // Adds room for `count` values to the node's working memory; returns their offset. T holds no
  // pointers, so its size is the same everywhere.
  template <typename T>
  Result<int32_t> ReserveScratch(int64_t count) {
    return ReserveScratchBytes(count, sizeof(T));
  }
  size_t scratch_bytes() const { return scratch_bytes_; }

  // Lets a compact plan put output 0 over input 0, starting `lead` or more bytes before it. Run
  // must then be done with each input byte before it writes there. 0 allows nothing.
  void AllowOverlap(size_t lead) { overlap_lead_ = lead; }
  size_t overlap_lead() const { return overlap_lead_; }

  // The node and its graph as stored. Not available to a delegate's node.
  virtual OperatorDef def() const = 0;
  virtual SubgraphDef graph_def() const = 0;
  virtual OpServices& services() = 0;

 protected:
  ~PrepareContext() = default;
  virtual void* AllocateParams(Footprint size) = 0;

 private:
  static Result<size_t> ArrayBytes(int64_t count, size_t element_bytes);
  Result<int32_t> ReserveScratchBytes(int64_t count, size_t element_bytes);

  size_t scratch_bytes_ = 0;
  size_t overlap_lead_ = 0;
};

}  // namespace lissom
