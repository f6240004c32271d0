#include "tasks/image_model.h"

#include <utility>

#include "tasks/metadata.h"

namespace lissom {
namespace {

bool IsRgbPicture(const Tensor& tensor) {
  return tensor.rank() == 4 && tensor.shape[0] == 1 && tensor.shape[3] == 3 &&
         tensor.elements() > 0;
}

}  // namespace

Result<ImageModel> ImageModel::Load(const NamedModel& file, const FaceLandmarkerOptions& options,
                                    std::shared_ptr<ModelGpu> gpu,
                                    const vision::CropOptions& crop) {
  ImageModel model;
  LISSOM_TRY(
      model.TaskModel::Load(file, {.threads = options.threads, .precision = options.precision}));
  if (!IsRgbPicture(model.input())) return model.WrongKind();
  model.crop_ = crop;
  model.gpu_ = std::move(gpu);
  Status status = ReadInputRange(file.file.model(), model.crop_);
  if (status.ok()) status = model.Place();
  LISSOM_TRY(status.WithContext("cannot load the {}: {}", file.role, file.name));
  return model;
}

Status ImageModel::Place() {
  LISSOM_TRY(interpreter().SetGpu(gpu_->options(), gpu_->precision()));
  Subgraph& graph = interpreter().main_graph();
  const int tensor = graph.inputs()[0];
  // Binding first saves compiling the model twice.
  if (interpreter().gpu() != nullptr) LISSOM_TRY(BindGpuInput());
  LISSOM_TRY(graph.Prepare());
  LISSOM_TRY(gpu_->FallBack(interpreter().gpu_status()));
  const GpuBackend* backend = interpreter().gpu();
  if (gpu_input_ && (backend == nullptr || !backend->CanBind(graph, tensor))) {
    gpu_input_ = {};
    graph.Unbind(tensor);
  }
  return graph.Prepare();
}

Status ImageModel::BindGpuInput() {
  Subgraph& graph = interpreter().main_graph();
  LISSOM_ASSIGN(const gles::Scope scope, gles::Scope::Enter(*interpreter().gpu()->context()));
  LISSOM_ASSIGN(gpu_input_, gles::Buffer::Create(scope, input().bytes));
  host_input_.resize(input().elements());
  return graph.BindDeviceBuffer(graph.inputs()[0], gpu_input_.device());
}

Status ImageModel::Run(const vision::ImageView& image, const vision::Region& region,
                       bool mirrored) {
  crop_.flip_horizontally = mirrored;
  vision::TextureCropper* cropper = nullptr;
  if (image.device) {
    LISSOM_ASSIGN(cropper, gpu_->Cropper());
  }
  const GpuBackend* backend = interpreter().gpu();
  if ((backend != nullptr && backend->context() != gpu_->options().context) ||
      !interpreter().main_graph().is_prepared()) {
    LISSOM_TRY(Place().WithContext("cannot move the models to another GL context"));
  }
  Tensor tensor = input();
  if (!gpu_input_) {
    LISSOM_TRY(cropper != nullptr ? cropper->CropToTensor(image, region, crop_, tensor)
                                  : CropToTensor(image, region, crop_, tensor));
    return Invoke();
  }

  // One scope for the crop and the model, because changing contexts is slow.
  LISSOM_ASSIGN(const gles::Scope scope, gles::Scope::Enter(*gpu_->options().context));
  if (cropper != nullptr) {
    LISSOM_TRY(cropper->CropToTensor(image, region, crop_, tensor));
  } else {
    // The CPU reads only the pixels that it needs, so a large frame costs no larger upload.
    tensor.device = {};
    tensor.data = host_input_.data();
    LISSOM_TRY(CropToTensor(image, region, crop_, tensor));
    LISSOM_TRY(scope.Upload(gpu_input_.name(), 0, tensor.data, tensor.bytes));
  }
  return Invoke();
}

}  // namespace lissom
