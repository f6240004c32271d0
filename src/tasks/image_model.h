#pragma once

#include <memory>
#include <vector>

#include "lissom/tasks/face_landmarker.h"
#include "lissom/vision/crop.h"
#include "tasks/model_gpu.h"
#include "tasks/task_model.h"

namespace lissom {

// A model that takes one float RGB picture and gives float outputs.
class ImageModel : public TaskModel {
 public:
  // The model's metadata overrides the range in `crop`.
  static Result<ImageModel> Load(const NamedModel& file, const FaceLandmarkerOptions& options,
                                 std::shared_ptr<ModelGpu> gpu,
                                 const vision::CropOptions& crop = {});

  vision::Size input_size() const { return {input().shape[2], input().shape[1]}; }

  // With `mirrored`, the model sees the region flipped left to right.
  Status Run(const vision::ImageView& image, const vision::Region& region, bool mirrored = false);

 private:
  // Moves the model to the context that `gpu_` has now, or off the GPU, and prepares it.
  Status Place();
  Status BindGpuInput();

  vision::CropOptions crop_;
  std::shared_ptr<ModelGpu> gpu_;
  gles::Buffer gpu_input_;         // Set if only the GPU reads the model's input.
  std::vector<float> host_input_;  // The crop of a host image, on its way there.
};

}  // namespace lissom
