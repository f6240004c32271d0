#pragma once

#include <atomic>
#include <optional>
#include <span>

#include "lissom/base/allocator.h"
#include "lissom/format/model.h"
#include "lissom/ops/resources.h"
#include "lissom/runtime/backend.h"
#include "lissom/runtime/resolver.h"
#include "lissom/runtime/subgraph.h"

namespace lissom {

struct InterpreterOptions {
  // Each node goes to the first backend that supports it. Borrowed.
  std::span<Backend* const> backends;
  // Computes what depends only on constants once, at the cost of keeping the results in memory.
  bool fold_constants = true;
  // Plans for the least memory: an inference overwrites its inputs, outputs overlap inputs where
  // ops allow it, and only small results are folded.
  bool compact = false;
};

// Runs a model. Use one from one thread at a time; any number may share a model.
// HostInterpreter is the ready-made form for programs with a heap and files.
class Interpreter {
 public:
  static constexpr int kMaxCallDepth = 32;

  // `allocator` must outlive the interpreter.
  explicit Interpreter(Allocator& allocator)
      : allocator_(allocator), resources_(allocator), main_graph_(*this, 0) {}
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  // Call once, and use nothing else unless it succeeds. The model's bytes, the resolver's ops and
  // the backends must outlive the interpreter.
  Status Load(const Model& model, const Resolver& resolver, const InterpreterOptions& options = {});

  const Model& model() const { return *model_; }
  int subgraph_count() const { return subgraph_count_; }
  Subgraph& subgraph(int index) { return index == 0 ? main_graph_ : other_graphs_[index - 1]; }

  // Shorthands for the main graph; see Subgraph.
  Subgraph& main_graph() { return main_graph_; }
  int input_count() const { return main_graph_.input_count(); }
  int output_count() const { return main_graph_.output_count(); }
  Tensor& input(int index) { return main_graph().input(index); }
  const Tensor& output(int index) { return main_graph().output(index); }
  Status ResizeInput(int index, const Shape& shape) {
    return main_graph().ResizeInput(index, shape);
  }
  Status Prepare() { return main_graph().Prepare(); }
  Status Invoke() { return main_graph().Invoke(); }

  // Sets the variable tensors of every graph back to their initial values.
  void ResetVariables();
  // The same for resource variables: the next inference initialises them again.
  void ResetResources() { resources_.Reset(); }
  // Makes an Invoke in progress return kCancelled soon. Safe from any thread.
  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }
  // Reports the steps of the outermost graph. Borrowed; null turns it off.
  void set_observer(StepObserver* observer) { observer_ = observer; }

 private:
  friend class NodeContext;
  friend class Subgraph;
  friend class GraphCall;

  Status CheckCancelled() const;

  Allocator& allocator_;
  std::optional<Model> model_;
  InterpreterOptions options_;
  ResourceTable resources_;
  Subgraph* other_graphs_ = nullptr;
  int subgraph_count_ = 0;
  int call_depth_ = 0;
  StepObserver* observer_ = nullptr;
  std::atomic<bool> cancelled_ = false;
  Subgraph main_graph_;  // Last, because its destructor uses the others.
};

}  // namespace lissom
