#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "lissom/host/host_interpreter.h"
#include "lissom/tasks/face_landmarker.h"
#include "lissom/vision/crop.h"

namespace lissom {

// A model that takes one float RGB picture and gives float outputs.
class ImageModel {
 public:
  // `role`, such as "face detector", is what errors call it.
  static Result<ImageModel> Load(const ModelSource& source, std::string_view default_name,
                                 const char* role, const FaceLandmarkerOptions& options);

  vision::Size input_size() const;
  // Whether the outputs have exactly these numbers of values.
  bool HasOutputs(std::initializer_list<int32_t> sizes) const;
  // The error for a model that cannot play its role, with the tensors that it has.
  Status WrongKind() const;

  Status Run(const vision::ImageView& image, const vision::Region& region,
             const vision::CropOptions& crop);
  std::span<const float> output(int index) const {
    return interpreter_->output(index).values<float>();
  }

  Status SetThreads(int threads) { return interpreter_->SetThreads(threads); }

 private:
  std::unique_ptr<HostInterpreter> interpreter_;
  std::string name_;
  const char* role_ = "";
};

}  // namespace lissom
