#include "tasks/task_model.h"

#include <utility>

namespace lissom {

Status TaskModel::Load(const NamedModel& model, HostOptions options) {
  name_ = model.name;
  role_ = model.role;
  auto interpreter = HostInterpreter::Create(model.file, std::move(options));
  LISSOM_TRY(interpreter.status().WithContext("cannot load the {}: {}", role_, name_));
  interpreter_ = *std::move(interpreter);
  if (interpreter_->input_count() != 1 || input().type != DataType::kFloat32) return WrongKind();
  return OkStatus();
}

bool TaskModel::HasOutputs(std::initializer_list<int32_t> sizes) const {
  if (interpreter_->output_count() != std::ssize(sizes)) return false;
  int index = 0;
  for (const int32_t size : sizes) {
    const Tensor& tensor = interpreter_->output(index++);
    if (tensor.type != DataType::kFloat32 || tensor.elements() != size) return false;
  }
  return true;
}

Status TaskModel::WrongKind() const {
  Status error = InvalidArgument("{} is not a {}: it takes", name_, role_);
  const auto describe = [&](int index, const Tensor& tensor) {
    error.Append("{} {} {}", index > 0 ? "," : "", tensor.type, tensor.shape);
  };
  for (int i = 0; i < interpreter_->input_count(); ++i) describe(i, interpreter_->input(i));
  error.Append(" and gives");
  for (int i = 0; i < interpreter_->output_count(); ++i) describe(i, interpreter_->output(i));
  return error;
}

}  // namespace lissom
