#pragma once

#include <memory>
#include <string>
#include <vector>

#include "capi/errors.h"
#include "capi/operator.h"
#include "capi/tensor_mirror.h"

namespace lissom::capi {

// A node as C code sees it. Owns what `node` points to, other than its user data.
struct NodeMirror {
  NodeMirror() = default;
  NodeMirror(const NodeMirror&) = delete;
  ~NodeMirror();

  TfLiteNode node = {};
  TfLiteRegistration registration = {};
  TfLiteOperator op;        // Without callbacks for Lissom's own ops.
  bool needs_free = false;  // `init` has run.
};

// One graph as C code sees it: a TfLiteContext, and the kernels that run in it.
class GraphContext {
 public:
  GraphContext(TfLiteInterpreter& interpreter, Subgraph& graph);
  GraphContext(const GraphContext&) = delete;
  ~GraphContext();

  static GraphContext& From(const TfLiteContext* context) {
    return *static_cast<GraphContext*>(context->impl_);
  }

  TfLiteInterpreter& interpreter() const { return interpreter_; }
  Subgraph& graph() const { return graph_; }
  TensorMirror& tensors() { return tensors_; }
  Indices inputs() const { return inputs_; }
  Indices outputs() const { return outputs_; }
  Indices variables() const { return variables_; }
  NodeMirror& node(int index);

  // The context, ready for a callback.
  TfLiteContext* Expose();
  // Runs a callback, and turns its failure into an error with whatever it reported.
  template <typename Function>
  Status Call(const char* name, Function&& callback) {
    return Catching([&] {
      last_report_.clear();
      return Check(name, callback(Expose()));
    });
  }
  // Reports what a callback says.
  void Report(const char* format, va_list args);
  // Runs a service on behalf of a callback, and reports its failure.
  template <typename Function>
  TfLiteStatus Serve(Function&& function) {
    const Status status = Catching(function);
    if (!status.ok()) context_.ReportError(&context_, "%s", status.c_str());
    return status.ok() ? kTfLiteOk : kTfLiteError;
  }
  Status AddTensors(int count, int* first_index);
  Status ResizeTensor(TfLiteTensor& tensor, Malloced<TfLiteIntArray> dims);

  // kernels.cc

  // The runtime op that runs the C kernel of whichever node uses it.
  static Op KernelOp(TfLiteInterpreter& interpreter);
  // Gives one of the file's nodes its kernel.
  Status InitKernel(int index, const TfLiteOperator& op);

  // delegation.cc

  // Prepares the graph if the delegate needs shapes. Fails if they do not suit it.
  Status InferShapesFor(const TfLiteDelegate& delegate);
  // Offers the graph to a delegate.
  Status Apply(TfLiteDelegate& delegate);
  TfLiteIntArray* ExecutionPlan();
  Status ReplaceNodes(const TfLiteOperator& op, Indices nodes, TfLiteDelegate& delegate);
  Result<std::span<TfLiteDelegateParams>> PreviewPartitions(Indices nodes);
  // Brings back the file's nodes.
  void UndoDelegates();
  void FreeBufferHandle(TfLiteTensor& tensor);
  // Copies a stale value back from its delegate's buffer.
  Status MakeReadable(TfLiteTensor& tensor);
  // The same, unless only that delegate reads it.
  Status ShareWithReaders(int tensor);

  bool is_entry = false;  // The caller invokes it: it is the main graph, or a signature's.
  bool skips_delegates = false;
  bool delegates_are_undone = false;  // A resize removed them; they apply again before Prepare.

 private:
  Status Check(const char* name, TfLiteStatus result) const;
  void FreeKernels(size_t first_node);

  Status Init(NodeMirror& kernel, const void* buffer, size_t length);
  Status PrepareKernel(PrepareContext& runtime);
  Status AllocateTemporaries(const TfLiteNode& node);
  Status RunKernel(RunContext& runtime);
  Status TakeOutput(RunContext& runtime, int output, const TfLiteTensor& tensor);

  Status CreateDelegateNode(int index, const Partition& partition, const TfLiteOperator& op,
                            TfLiteDelegate& delegate);

  TfLiteInterpreter& interpreter_;
  Subgraph& graph_;
  Indices inputs_;
  Indices outputs_;
  std::vector<int32_t> variables_;
  TensorMirror tensors_;
  TfLiteContext context_ = {};
  std::vector<std::unique_ptr<NodeMirror>> nodes_;  // Each is made when first asked for.
  bool is_in_kernel_invoke_ = false;
  std::string last_report_;
  // What the latest answers to a delegate point into.
  Malloced<TfLiteIntArray> plan_;
  std::vector<TfLiteDelegateParams> preview_;
  std::vector<Malloced<TfLiteDelegateParams>> preview_blocks_;
};

// Sets the function pointers of a context. Defined in context_api.cc.
void InstallServices(TfLiteContext& context);

}  // namespace lissom::capi
