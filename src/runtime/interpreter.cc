#include "lissom/runtime/interpreter.h"

#include <memory>

namespace lissom {

Status Interpreter::Load(const Model& model, const Resolver& resolver,
                         const InterpreterOptions& options) {
  if (model_) return FailedPrecondition("the interpreter already has a model");
  LISSOM_TRY(CheckOpsAvailable(model, resolver));
  model_ = model;
  options_ = options;
  subgraph_count_ = 1;
  if (model.subgraph_count() > 1) {
    const Footprint size =
        FootprintOf<Subgraph>() * static_cast<size_t>(model.subgraph_count() - 1);
    other_graphs_ = static_cast<Subgraph*>(allocator_.AllocateRecords(size));
    if (other_graphs_ == nullptr) return OutOfMemory(size.bytes);
  }
  for (; subgraph_count_ < model.subgraph_count(); ++subgraph_count_) {
    std::construct_at(other_graphs_ + subgraph_count_ - 1, *this, subgraph_count_);
  }
  for (int index = 0; index < subgraph_count_; ++index) {
    LISSOM_TRY(subgraph(index).Load(resolver).WithContext("subgraph {}", index));
  }
  return OkStatus();
}

Interpreter::~Interpreter() {
  if constexpr (!kIsFirmware) {
    for (Backend* backend : options_.backends) backend->Forget();
  }
  if (other_graphs_ == nullptr) return;
  std::destroy_n(other_graphs_, subgraph_count_ - 1);
  allocator_.Free(other_graphs_, sizeof(Subgraph) * static_cast<size_t>(subgraph_count_ - 1));
}

void Interpreter::ResetVariables() {
  for (int index = 0; index < subgraph_count_; ++index) subgraph(index).ResetVariables();
}

Status Interpreter::CheckCancelled() const {
  if (cancelled_.load(std::memory_order_relaxed)) return Cancelled("the inference was cancelled");
  return OkStatus();
}

}  // namespace lissom
