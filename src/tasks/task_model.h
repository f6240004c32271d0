#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <string>

#include "lissom/host/host_interpreter.h"

namespace lissom {

// A model, and what errors call it.
struct NamedModel {
  ModelFile file;
  std::string name;  // Where it came from.
  const char* role;  // Such as "face detector".
};

// A model in a task: one float input, and float outputs.
class TaskModel {
 public:
  Status Load(const NamedModel& model, HostOptions options);

  // Whether the outputs have exactly these numbers of values.
  bool HasOutputs(std::initializer_list<int32_t> sizes) const;
  // The error for a model that cannot play its role, with the tensors that it has.
  Status WrongKind() const;

  Tensor& input() const { return interpreter_->input(0); }
  Status Invoke() { return interpreter_->Invoke().WithContext("the {} failed", role_); }
  std::span<const float> output(int index) const {
    return interpreter_->output(index).values<float>();
  }

  Status SetThreads(int threads) { return interpreter_->SetThreads(threads); }

 protected:
  HostInterpreter& interpreter() const { return *interpreter_; }

 private:
  std::unique_ptr<HostInterpreter> interpreter_;
  std::string name_;
  const char* role_ = "";
};

}  // namespace lissom
