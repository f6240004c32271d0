#pragma once

#include "lissom/runtime/interpreter.h"

namespace lissom {

// Marks a graph as being prepared or invoked, for as long as it lives.
class GraphCall {
 public:
  // Refuses recursion and runaway nesting.
  static Status Check(const Interpreter& interpreter, bool busy, int graph) {
    LISSOM_ENSURE(!busy, "subgraph {} calls itself", graph);
    if (interpreter.call_depth_ < Interpreter::kMaxCallDepth) return OkStatus();
    return ResourceExhausted("subgraphs nest deeper than the limit of {}",
                             Interpreter::kMaxCallDepth);
  }

  GraphCall(Interpreter& interpreter, bool& busy) : interpreter_(interpreter), busy_(busy) {
    // A cancellation applies only to the call in progress.
    if (interpreter_.call_depth_++ == 0) interpreter_.cancelled_.store(false);
    busy_ = true;
  }
  GraphCall(const GraphCall&) = delete;
  ~GraphCall() {
    --interpreter_.call_depth_;
    busy_ = false;
  }

 private:
  Interpreter& interpreter_;
  bool& busy_;
};

}  // namespace lissom
