#pragma once

#include <memory>
#include <string>

#include "calculators/support.h"
#include "lissom/calculators/gpu_service.h"

namespace lissom::calculators {

// A node's way to the graph's GPU. A node that sees only host images never opens it.
class NodeGpu {
 public:
  static void Declare(CalculatorContract* cc) { cc->UseService(kGpuService).Optional(); }
  // Declares the input IMAGE or IMAGE_GPU, one of which must be connected.
  static absl::Status DeclareImageInput(CalculatorContract* cc);
  // Also declares the output that has the input's tag.
  static absl::Status DeclareImageFilter(CalculatorContract* cc);

  GpuResources& Get(const CalculatorContext* cc);
  // Warns, once, that the node works on the CPU, unless `cause` is success.
  void ReportFallback(const CalculatorContext* cc, const Status& cause);
  // Warns if the GPU is wanted and cannot be had. Otherwise the options still name the context of
  // the application's textures.
  GpuOptions OptionsForModels(const CalculatorContext* cc, bool wants_gpu);

  // The same pixels, in host memory.
  absl::StatusOr<Image> OnHost(const CalculatorContext* cc, const Image& image);
  // Sends to IMAGE_GPU as it is, or to IMAGE as a frame.
  absl::Status SendImage(CalculatorContext* cc, Image image);

 private:
  std::shared_ptr<GpuResources> resources_;
  bool has_warned_ = false;
};

// The packet on IMAGE or IMAGE_GPU.
const Packet& ImageInput(const CalculatorContext* cc);
// Sends to IMAGE_GPU or IMAGE, leaving the pixels in host memory.
void SendFrame(CalculatorContext* cc, ImageFrame frame);

}  // namespace lissom::calculators
