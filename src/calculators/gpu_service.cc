#include "lissom/calculators/gpu_service.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace lissom::calculators {

using vision::CropOptions;
using vision::ImageView;
using vision::Region;

GlTextureFrame::GlTextureFrame(const ImageView& texture, std::function<void()> release)
    : image_(texture, std::shared_ptr<const void>(nullptr, [done = std::move(release)](auto) {
               if (done) done();
             })) {}

// Objects that no packet holds, oldest first.
template <typename T>
class GpuResources::Pool {
 public:
  template <typename Predicate>
  std::optional<T> Take(Predicate suits) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(spare_, suits);
    if (found == spare_.end()) return std::nullopt;
    T object = std::move(*found);
    spare_.erase(found);
    return object;
  }

  void Give(T object) {
    constexpr size_t kMaxSpare = 16;
    const std::lock_guard lock(mutex_);
    if (spare_.size() == kMaxSpare) spare_.erase(spare_.begin());
    spare_.push_back(std::move(object));
  }

 private:
  std::mutex mutex_;
  std::vector<T> spare_;
};

GpuResources::GpuResources(const GpuSession& session)
    : session_(session),
      cropper_(context()),
      textures_(std::make_unique<Pool<vision::Texture>>()),
      buffers_(std::make_unique<Pool<gles::Buffer>>()) {}

GpuResources::~GpuResources() = default;

Result<std::shared_ptr<GpuResources>> GpuResources::Create(const GpuOptions& options) {
  GpuSession session(options);
  LISSOM_TRY(session.Open());
  if (options.use == GpuUse::kOff) LISSOM_TRY(session.FallBack(session.FollowThread()));
  return std::shared_ptr<GpuResources>(new GpuResources(session));
}

std::shared_ptr<GpuResources> GpuResources::Default() {
  static std::mutex mutex;
  static std::weak_ptr<GpuResources> latest;
  const std::lock_guard lock(mutex);
  std::shared_ptr<GpuResources> resources = latest.lock();
  if (resources != nullptr) return resources;
  const auto context = OpenGpu({.use = GpuUse::kPreferred});
  GpuSession session({.use = GpuUse::kPreferred, .context = context.ok() ? *context : nullptr});
  if (!context.ok()) static_cast<void>(session.FallBack(context.status()));
  resources.reset(new GpuResources(session));
  latest = resources;
  return resources;
}

Status GpuResources::RequireContext() const {
  if (context() != nullptr) return OkStatus();
  return session_.status().WithContext(
      "the graph has no GL context; give it kGpuService, made where yours is current");
}

Result<gles::Scope> GpuResources::Enter() const {
  LISSOM_TRY(RequireContext());
  return gles::Scope::Enter(*context());
}

template <typename T>
std::shared_ptr<T> GpuResources::Lend(Pool<T>& pool, T object) {
  return {new T(std::move(object)), [self = shared_from_this(), &pool](T* lent) {
            pool.Give(std::move(*lent));
            delete lent;
          }};
}

Result<std::shared_ptr<vision::Texture>> GpuResources::AcquireTexture(const gles::Scope& scope,
                                                                      vision::Size size,
                                                                      vision::PixelFormat format) {
  std::optional<vision::Texture> texture = textures_->Take([&](const vision::Texture& spare) {
    return spare.size() == size && spare.format() == format;
  });
  if (!texture) {
    LISSOM_ASSIGN(texture, vision::Texture::Create(scope, size, format));
  }
  return Lend(*textures_, *std::move(texture));
}

Result<Image> GpuResources::Upload(const Image& image) {
  if (image.UsesGpu()) return image;
  ImageView pixels = image.view();
  LISSOM_TRY(vision::Validate(pixels));
  ImageFrame converted;
  if (!vision::Texture::CanUpload(pixels)) {
    converted = ImageFrame(ImageFormat::SRGBA, image.width(), image.height(), frame_memory_);
    LISSOM_TRY(vision::CropToImage(pixels, {}, {}, converted.mutable_view()));
    pixels = converted.view();
  }
  LISSOM_ASSIGN(const gles::Scope scope, Enter());
  LISSOM_ASSIGN(const auto texture,
                AcquireTexture(scope, {pixels.width, pixels.height}, pixels.format));
  LISSOM_TRY(texture->Upload(scope, pixels));
  ImageView view = texture->view();
  view.rotation = pixels.rotation;
  view.mirrored = pixels.mirrored;
  return Image(view, texture);
}

Result<std::shared_ptr<const ImageFrame>> GpuResources::Download(const Image& image) {
  LISSOM_TRY(vision::Validate(image.view()));
  if (!image.UsesGpu()) return image.GetImageFrameSharedPtr();
  LISSOM_TRY(RequireContext());
  auto frame = std::make_shared<ImageFrame>(image.image_format(), image.width(), image.height(),
                                            frame_memory_);
  LISSOM_TRY(cropper_.CropToImage(image.view(), {}, {}, frame->mutable_view()));
  return frame;
}

Status GpuResources::Download(const Tensor& tensor, void* elements) {
  LISSOM_ENSURE(tensor.device_buffer().kind == DeviceKind::kGlBuffer,
                "the tensor is not in a GL buffer");
  LISSOM_ASSIGN(const gles::Scope scope, Enter());
  return scope.Download(tensor.device_buffer().handle, 0, elements, tensor.bytes());
}

Status GpuResources::CropToTensor(const ImageView& texture, const Region& region,
                                  const CropOptions& options, lissom::Tensor& host_tensor) {
  LISSOM_TRY(RequireContext());
  return cropper_.CropToTensor(texture, region, options, host_tensor);
}

Result<Image> GpuResources::CropToTexture(const ImageView& texture, const Region& region,
                                          const CropOptions& options, vision::Size size) {
  LISSOM_ASSIGN(const gles::Scope scope, Enter());
  LISSOM_ASSIGN(const auto output, AcquireTexture(scope, size, vision::PixelFormat::kRgba));
  ++crops_started_;
  LISSOM_TRY(cropper_.CropToTexture(texture, region, options, *output));
  return Image(output->view(), output);
}

Result<Tensor> GpuResources::CropToBuffer(const ImageView& image, const Region& region,
                                          const CropOptions& options, const Shape& shape) {
  lissom::Tensor view = {.shape = shape};
  LISSOM_ASSIGN(view.bytes, TensorBytes(view.type, shape));
  Buffer host_elements;
  if (!image.device) {
    host_elements = crop_memory_.Acquire(view.bytes);
    view.data = host_elements.get();
    LISSOM_TRY(vision::CropToTensor(image, region, options, view));
  }

  LISSOM_ASSIGN(const gles::Scope scope, Enter());
  std::optional<gles::Buffer> buffer =
      buffers_->Take([&](const gles::Buffer& spare) { return spare.bytes() == view.bytes; });
  if (!buffer) {
    LISSOM_ASSIGN(buffer, gles::Buffer::Create(scope, view.bytes));
  }
  const std::shared_ptr<gles::Buffer> lent = Lend(*buffers_, *std::move(buffer));
  if (image.device) {
    view.device = lent->device();
    ++crops_started_;
    LISSOM_TRY(cropper_.CropToTensor(image, region, options, view));
  } else {
    LISSOM_TRY(scope.Upload(lent->name(), 0, view.data, view.bytes));
  }
  return Tensor(view.type, std::vector<int>(shape.begin(), shape.end()), lent->device(), lent);
}

void GpuResources::WaitForCrops() {
  if (crops_finished_ == crops_started_) return;
  // Crops start only within a scope. A context that is lost reads nothing any more.
  const Result<gles::Scope> scope = Enter();
  if (scope.ok() && scope->Finish().ok()) crops_finished_ = crops_started_.load();
}

}  // namespace lissom::calculators
