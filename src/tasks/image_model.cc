#include "tasks/image_model.h"

#include <utility>

#include "lissom/tasks/model_search.h"

namespace lissom {
namespace {

// Also sets `name` to the path, if there is one.
Result<ModelFile> Open(const ModelSource& source, std::string_view default_name,
                       std::string& name) {
  if (const auto* file = std::get_if<ModelFile>(&source)) return *file;
  name = std::get<std::string>(source);
  if (name.empty()) {
    LISSOM_ASSIGN(name, FindModel(default_name));
  }
  return ModelFile::Open(name);
}

bool IsRgbPicture(const Tensor& tensor) {
  return tensor.type == DataType::kFloat32 && tensor.rank() == 4 && tensor.shape[0] == 1 &&
         tensor.shape[3] == 3 && tensor.elements() > 0;
}

}  // namespace

Result<ImageModel> ImageModel::Load(const ModelSource& source, std::string_view default_name,
                                    const char* role, const FaceLandmarkerOptions& options) {
  ImageModel model;
  model.role_ = role;
  model.name_ = "the model in memory";
  const Result<ModelFile> file = Open(source, default_name, model.name_);
  LISSOM_TRY(file.status().WithContext("cannot load the {}", role));
  auto interpreter = HostInterpreter::Create(
      *file, {.threads = options.threads, .precision = options.precision, .gpu = options.gpu});
  LISSOM_TRY(interpreter.status().WithContext("cannot load the {}: {}", role, model.name_));
  model.interpreter_ = *std::move(interpreter);
  if (model.interpreter_->input_count() != 1 || !IsRgbPicture(model.interpreter_->input(0))) {
    return model.WrongKind();
  }
  return model;
}

vision::Size ImageModel::input_size() const {
  const Shape& shape = interpreter_->input(0).shape;
  return {shape[2], shape[1]};
}

bool ImageModel::HasOutputs(std::initializer_list<int32_t> sizes) const {
  if (interpreter_->output_count() != std::ssize(sizes)) return false;
  int index = 0;
  for (const int32_t size : sizes) {
    const Tensor& tensor = interpreter_->output(index++);
    if (tensor.type != DataType::kFloat32 || tensor.elements() != size) return false;
  }
  return true;
}

Status ImageModel::WrongKind() const {
  Status error = InvalidArgument("{} is not a {}: it takes", name_, role_);
  const auto describe = [&](int index, const Tensor& tensor) {
    error.Append("{} {} {}", index > 0 ? "," : "", tensor.type, tensor.shape);
  };
  for (int i = 0; i < interpreter_->input_count(); ++i) describe(i, interpreter_->input(i));
  error.Append(" and gives");
  for (int i = 0; i < interpreter_->output_count(); ++i) describe(i, interpreter_->output(i));
  return error;
}

Status ImageModel::Run(const vision::ImageView& image, const vision::Region& region,
                       const vision::CropOptions& crop) {
  LISSOM_TRY(CropToTensor(image, region, crop, interpreter_->input(0)));
  return interpreter_->Invoke().WithContext("the {} failed", role_);
}

}  // namespace lissom
