#include "tasks/image_model.h"

#include "tasks/metadata.h"

namespace lissom {
namespace {

bool IsRgbPicture(const Tensor& tensor) {
  return tensor.rank() == 4 && tensor.shape[0] == 1 && tensor.shape[3] == 3 &&
         tensor.elements() > 0;
}

}  // namespace

Result<ImageModel> ImageModel::Load(const NamedModel& file, const FaceLandmarkerOptions& options,
                                    const vision::CropOptions& crop) {
  ImageModel model;
  LISSOM_TRY(model.TaskModel::Load(
      file, {.threads = options.threads, .precision = options.precision, .gpu = options.gpu}));
  if (!IsRgbPicture(model.input())) return model.WrongKind();
  model.crop_ = crop;
  LISSOM_TRY(ReadInputRange(file.file.model(), model.crop_)
                 .WithContext("cannot load the {}: {}", file.role, file.name));
  return model;
}

Status ImageModel::Run(const vision::ImageView& image, const vision::Region& region,
                       bool mirrored) {
  crop_.flip_horizontally = mirrored;
  LISSOM_TRY(CropToTensor(image, region, crop_, input()));
  return Invoke();
}

}  // namespace lissom
