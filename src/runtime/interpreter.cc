#include "lissom/runtime/interpreter.h"

#include <memory>

namespace lissom {

Status Interpreter::Load(const Model& model, const Resolver& resolver,
                         const InterpreterOptions& options) {
  if (model_) return FailedPrecondition("the interpreter already has a model");
  LISSOM_TRY(CheckOpsAvailable(model, resolver));
  model_ = model;
  options_ = options;
  const size_t bytes = sizeof(Subgraph) * static_cast<size_t>(model.subgraph_count());
  subgraphs_ = static_cast<Subgraph*>(allocator_.Allocate(bytes, alignof(Subgraph)));
  if (subgraphs_ == nullptr) return OutOfMemory(bytes);
  for (; subgraph_count_ < model.subgraph_count(); ++subgraph_count_) {
    std::construct_at(subgraphs_ + subgraph_count_, *this, subgraph_count_);
  }
  for (int index = 0; index < subgraph_count_; ++index) {
    LISSOM_TRY(subgraphs_[index].Load(resolver).WithContext("subgraph {}", index));
  }
  return OkStatus();
}

Interpreter::~Interpreter() {
  if (subgraphs_ == nullptr) return;
  std::destroy_n(subgraphs_, subgraph_count_);
  allocator_.Free(subgraphs_, sizeof(Subgraph) * static_cast<size_t>(subgraph_count_));
}

void Interpreter::ResetVariables() {
  for (int index = 0; index < subgraph_count_; ++index) subgraphs_[index].ResetVariables();
}

Status Interpreter::CheckCancelled() const {
  if (cancelled_.load(std::memory_order_relaxed)) return Cancelled("the inference was cancelled");
  return OkStatus();
}

}  // namespace lissom
