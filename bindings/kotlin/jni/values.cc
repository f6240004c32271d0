#include "jni/values.h"

#include <array>

namespace lissom::jni {
namespace {

constexpr char kBuffer[] = "java/nio/ByteBuffer";
constexpr char kFile[] = "java/io/File";

Method kOnResult("lissom/ResultListener", "onResult", "(Ljava/lang/Object;J)V");
Method kRegion("lissom/Region", "<init>", "(FFFFF)V");
Method kLandmarks("lissom/Landmarks", "<init>", "([F[F)V");
Method kDetection("lissom/Detection", "<init>", "(FILjava/lang/String;FFFF[F)V");

vision::ImageView ReadTexture(const Object& texture, int32_t width, int32_t height) {
  vision::TextureAccess access;
  if (const Object matrix = texture.Field("matrix", "[F")) {
    CopyFromArray(matrix, access.matrix.emplace().data(), sizeof(*access.matrix));
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Java's GL bindings hold a GLsync as a long.
  access.fence = reinterpret_cast<void*>(texture.Long("fence"));
  const DeviceKind target =
      texture.Bool("isExternal") ? DeviceKind::kGlTextureExternal : DeviceKind::kGlTexture2D;
  return vision::ImageView::Texture(target, texture.Int("id"), width, height, access);
}

// One buffer holds either one plane or all of them.
vision::ImageView ReadPixels(const Object& frame, int32_t width, int32_t height) {
  const auto format = frame.Enum<vision::PixelFormat>("format", "lissom/PixelFormat");
  const Object planes = frame.Field("planes", "[Llissom/Plane;");
  const int count = vision::PlaneCount(format);
  const int given = planes.Length();
  Require(given == 1 || given == count, "{} has {} planes, not {}", PixelFormatName(format), count,
          given);

  vision::ImageView image = {format, width, height};
  std::array<std::span<const uint8_t>, 3> buffers;
  for (int index = 0; index < given; ++index) {
    const Object plane = planes.At(index);
    buffers[index] = plane.Field("buffer", kBuffer).Memory();
    Require(!buffers[index].empty(), "the buffer has no bytes left; rewind it after writing");
    image.planes[index] = {buffers[index].data(), plane.Int("rowStride"), plane.Int("pixelStride")};
  }
  if (given < count) {
    image = vision::ImageView::Contiguous(format, buffers[0].data(), width, height,
                                          image.planes[0].row_stride);
    buffers.fill(buffers[0]);
  }
  Check(vision::Validate(image));
  for (int index = count - 1; index >= 0; --index) {
    const size_t needed =
        image.planes[index].data - buffers[index].data() + PlaneBytes(image, index);
    Require(needed <= buffers[index].size(), "a buffer has {} bytes, but {}x{} {} needs {}",
            buffers[index].size(), width, height, PixelFormatName(format), needed);
  }
  return image;
}

}  // namespace

RuntimeOptions ReadRuntimeOptions(const Object& options) {
  GpuOptions gpu = {.use = options.Enum<GpuUse>("backend", "lissom/Backend")};
  if (const Object folder = options.Field("gpuCacheDirectory", kFile))
    gpu.cache_directory = folder.Text();
  return {options.Int("threads"), options.Enum<Precision>("precision", "lissom/Precision"), gpu};
}

std::string PathOf(const Object& model) {
  const Object file = model.Field("file", kFile);
  return file ? file.Text() : "";
}

Object BufferOf(const Object& model) { return model.Field("buffer", kBuffer); }

ModelFile ReadModel(const Object& model) {
  const Object buffer = BufferOf(model);
  return Check(buffer ? ModelFile::Borrow(buffer.Memory(), buffer.Keep())
                      : ModelFile::Open(PathOf(model)));
}

vision::ImageView ReadFrame(const Object& frame) {
  const int32_t width = frame.Int("width");
  const int32_t height = frame.Int("height");
  const Object texture = frame.Field("texture", "lissom/Texture");
  vision::ImageView image =
      texture ? ReadTexture(texture, width, height) : ReadPixels(frame, width, height);
  image.rotation = static_cast<vision::Rotation>(frame.Int("rotationDegrees") / 90);
  image.mirrored = frame.Bool("isMirrored");
  image.yuv_matrix = frame.Enum<vision::YuvMatrix>("yuvMatrix", "lissom/YuvMatrix");
  image.yuv_range =
      frame.Bool("isFullRange") ? vision::YuvRange::kFull : vision::YuvRange::kLimited;
  return image;
}

void CallListener(const Global& listener, const Object& result, int64_t timestamp_us) {
  kOnResult.CallVoid(listener.get(), result, timestamp_us);
}

vision::Region ReadRegion(const Object& region) {
  return {region.Float("centerX"), region.Float("centerY"), region.Float("width"),
          region.Float("height"), region.Float("rotation")};
}

Object NewRegion(const vision::Region& region) {
  return kRegion.New(region.center_x, region.center_y, region.width, region.height,
                     region.rotation);
}

Object NewLandmarks(std::span<const vision::Landmark> points, std::span<const float> visibility) {
  static_assert(sizeof(vision::Landmark) == 3 * sizeof(float));
  return kLandmarks.New(
      NewArray(std::span(reinterpret_cast<const float*>(points.data()), 3 * points.size())),
      visibility.empty() ? Object() : NewArray(visibility));
}

Object NewDetection(float score, int32_t label_id, const Object& label, const vision::Box& box,
                    std::span<const float> keypoints) {
  return kDetection.New(score, label_id, label, box.left, box.top, box.right, box.bottom,
                        NewArray(keypoints));
}

}  // namespace lissom::jni
