// The GL context of a graph's nodes.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "lissom/calculators/gpu_buffer.h"
#include "lissom/calculators/tensor.h"
#include "lissom/graph/graph_service.h"
#include "lissom/host/gpu_session.h"
#include "lissom/vision_gl/texture_cropper.h"

namespace lissom::calculators {

// A GL context, with pools of textures and buffers. Graphs and threads may share one. What it hands
// out keeps it alive.
class GpuResources : public std::enable_shared_from_this<GpuResources> {
 public:
  // Unless `options` names a context, makes one that shares textures with the calling thread's, or
  // a headless one. GpuUse::kOff reads textures but runs models on the CPU. Having no usable GPU is
  // an error only with GpuUse::kRequired.
  static Result<std::shared_ptr<GpuResources>> Create(const GpuOptions& options = {
                                                          .use = GpuUse::kPreferred});
  // The headless one that graphs without kGpuService use.
  static std::shared_ptr<GpuResources> Default();
  ~GpuResources();

  // Null if there is no usable GPU.
  const std::shared_ptr<gles::Context>& context() const { return session_.options().context; }
  // For models.
  const GpuSession& session() const { return session_; }
  bool runs_models() const { return session_.options().use != GpuUse::kOff; }
  // Fails, with the cause, if there is no context.
  Status RequireContext() const;

  // Copies an image in host memory to a texture. A texture is returned as it is.
  Result<Image> Upload(const Image& image);
  // Copies a texture to an upright frame. An image in host memory is copied only if it must be.
  Result<std::shared_ptr<const ImageFrame>> Download(const Image& image);
  Status Download(const Tensor& tensor, void* elements);

  // As in lissom/vision_gl/texture_cropper.h.
  Status CropToTensor(const vision::ImageView& texture, const vision::Region& region,
                      const vision::CropOptions& options, lissom::Tensor& host_tensor);
  Result<Image> CropToTexture(const vision::ImageView& texture, const vision::Region& region,
                              const vision::CropOptions& options, vision::Size size);
  // Makes a float32 tensor in a GL buffer. Of an image in host memory, only the crop is uploaded.
  Result<Tensor> CropToBuffer(const vision::ImageView& image, const vision::Region& region,
                              const vision::CropOptions& options, const Shape& shape);

  // Blocks until the GPU has finished the crops so far, so that their textures may be rewritten.
  void WaitForCrops();

 private:
  template <typename T>
  class Pool;

  explicit GpuResources(const GpuSession& session);
  Result<gles::Scope> Enter() const;
  Result<std::shared_ptr<vision::Texture>> AcquireTexture(const gles::Scope& scope,
                                                          vision::Size size,
                                                          vision::PixelFormat format);
  // An object that goes back to `pool` with its last owner.
  template <typename T>
  std::shared_ptr<T> Lend(Pool<T>& pool, T object);

  GpuSession session_;
  vision::TextureCropper cropper_;
  std::unique_ptr<Pool<vision::Texture>> textures_;
  std::unique_ptr<Pool<gles::Buffer>> buffers_;
  BufferPool frame_memory_;
  BufferPool crop_memory_;
  std::atomic<uint64_t> crops_started_ = 0;
  std::atomic<uint64_t> crops_finished_ = 0;
};

// For CalculatorGraph::SetServiceObject. A graph that takes the application's textures needs it.
inline constexpr GraphService<GpuResources> kGpuService("lissom.gpu");

}  // namespace lissom::calculators
