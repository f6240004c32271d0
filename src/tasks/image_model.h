#pragma once

#include "lissom/tasks/face_landmarker.h"
#include "lissom/vision/crop.h"
#include "tasks/task_model.h"

namespace lissom {

// A model that takes one float RGB picture and gives float outputs.
class ImageModel : public TaskModel {
 public:
  // The model's metadata overrides the range in `crop`.
  static Result<ImageModel> Load(const NamedModel& file, const FaceLandmarkerOptions& options,
                                 const vision::CropOptions& crop = {});

  vision::Size input_size() const { return {input().shape[2], input().shape[1]}; }

  // With `mirrored`, the model sees the region flipped left to right.
  Status Run(const vision::ImageView& image, const vision::Region& region, bool mirrored = false);

 private:
  vision::CropOptions crop_;
};

}  // namespace lissom
