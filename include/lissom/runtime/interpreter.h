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
};

// Runs a model. Use one from one thread at a time; any number may share a model.
// HostInterpreter is the ready-made form for programs with a heap and files.
class Interpreter {
 public:
  static constexpr int kMaxCallDepth = 32;

  // `allocator` must outlive the interpreter.
  explicit Interpreter(Allocator& allocator) : allocator_(allocator), resources_(allocator) {}
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  // Call once, and use nothing else unless it succeeds. The model's bytes, the resolver's ops and
  // the backends must outlive the interpreter.
  Status Load(const Model& model, const Resolver& resolver, const InterpreterOptions& options = {});

  const Model& model() const { return *model_; }
  int subgraph_count() const { return subgraph_count_; }
  Subgraph& subgraph(int index) { return subgraphs_[index]; }

  // Shorthands for the main graph; see Subgraph.
  Subgraph& main_graph() { return subgraph(0); }
  int input_count() const { return subgraphs_->input_count(); }
  int output_count() const { return subgraphs_->output_count(); }
  Tensor& input(int index) { return main_graph().input(index); }
  const Tensor& output(int index) { return main_graph().output(index); }
  Status ResizeInput(int index, const Shape& shape) {
    return main_graph().ResizeInput(index, shape);
  }
  Status Prepare() { return main_graph().Prepare(); }
  Status Invoke() { return main_graph().Invoke(); }

  // Sets the variable tensors of every graph back to their initial values.
  void ResetVariables();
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
  Subgraph* subgraphs_ = nullptr;
  int subgraph_count_ = 0;
  int call_depth_ = 0;
  StepObserver* observer_ = nullptr;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace lissom
