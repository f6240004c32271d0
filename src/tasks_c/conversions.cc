#include "tasks_c/conversions.h"

#include <algorithm>
#include <bit>

namespace lissom {
namespace {

// The C constants follow the C++ enums.
static_assert(kLissomIoError == static_cast<int>(StatusCode::kIoError));
static_assert(kLissomFacePrecisionFast == static_cast<int>(Precision::kFast));
static_assert(kLissomPixelYuv420 == static_cast<int>(vision::PixelFormat::kYuv420));
static_assert(kLissomYuvBt2020 == static_cast<int>(vision::YuvMatrix::kBt2020));
static_assert(kLissomFaceModeVideo == static_cast<int>(FaceMode::kVideo));
static_assert(kLissomFaceSearchGroup == static_cast<int>(FaceSearch::kGroup));
static_assert(kLissomBlendshapeCount == kBlendshapeCount);
static_assert(sizeof(LissomLandmark) == sizeof(vision::Landmark));

template <typename Enum>
Result<Enum> ToEnum(int32_t value, Enum last, const char* name) {
  LISSOM_ENSURE(value >= 0 && value <= static_cast<int32_t>(last), "unknown {} {}", name, value);
  return static_cast<Enum>(value);
}

Result<BundleSource> ToPathOrBytes(const LissomModelSource& source, const char* field) {
  if (source.data == nullptr) {
    LISSOM_ENSURE(source.size == 0, "{} has a size but its data is null", field);
    return std::string(source.path != nullptr ? source.path : "");
  }
  LISSOM_ENSURE(source.path == nullptr, "{} has both a path and data", field);
  return std::span(static_cast<const uint8_t*>(source.data), source.size);
}

Result<ModelSource> ToModelSource(const LissomModelSource& from, const char* field) {
  LISSOM_ASSIGN(const BundleSource source, ToPathOrBytes(from, field));
  if (const auto* path = std::get_if<std::string>(&source)) return *path;
  const auto file = ModelFile::Copy(std::get<std::span<const uint8_t>>(source));
  LISSOM_TRY(file.status().WithContext("{}", field));
  return *file;
}

Status CheckBufferSize(int index, size_t size, size_t needed) {
  LISSOM_ENSURE(size == 0 || size >= needed,
                "the buffer of plane {} holds {} bytes, but the image needs {}", index, size,
                needed);
  return OkStatus();
}

Result<vision::ImageView> ViewOfPlanes(const LissomImage& image) {
  LISSOM_ASSIGN(const auto format,
                ToEnum(image.format, vision::PixelFormat::kYuv420, "pixel format"));
  const int planes = PlaneCount(format);
  const LissomPlane& first = image.planes[0];
  const bool one_buffer =
      planes > 1 && image.planes[1].data == nullptr && image.planes[2].data == nullptr;

  vision::ImageView view = {format, image.width, image.height};
  if (one_buffer) {
    LISSOM_ENSURE(first.row_stride >= 0, "a bottom-up YUV image must give each of its planes");
    view = vision::ImageView::Contiguous(format, first.data, image.width, image.height,
                                         first.row_stride);
  }
  for (int index = 0; index < (one_buffer ? 1 : planes); ++index) {
    const LissomPlane& plane = image.planes[index];
    view.planes[index] = {plane.data, plane.row_stride, plane.pixel_stride};
  }
  LISSOM_ASSIGN(view.yuv_matrix,
                ToEnum(image.yuv_matrix, vision::YuvMatrix::kBt2020, "YUV matrix"));
  view.yuv_range = image.yuv_full_range != 0 ? vision::YuvRange::kFull : vision::YuvRange::kLimited;
  LISSOM_TRY(Validate(view));

  for (int index = 0; index < planes; ++index) {
    const int buffer = one_buffer ? 0 : index;
    const size_t start = view.planes[index].data - view.planes[buffer].data;
    LISSOM_TRY(CheckBufferSize(buffer, image.planes[buffer].size, start + PlaneBytes(view, index)));
  }
  return view;
}

Result<vision::ImageView> ViewOfTexture(const LissomImage& image) {
  constexpr uint32_t kTexture2D = 0x0DE1;
  constexpr uint32_t kTextureExternal = 0x8D65;
  const uint32_t target = image.texture_target;
  LISSOM_ENSURE(target == 0 || target == kTexture2D || target == kTextureExternal,
                "the texture's target must be GL_TEXTURE_2D or GL_TEXTURE_EXTERNAL_OES, not {}",
                target);
  vision::TextureAccess access = {.fence = image.texture_fence};
  if (image.texture_matrix != nullptr) {
    std::array<float, 16>& matrix = access.matrix.emplace();
    std::copy_n(image.texture_matrix, matrix.size(), matrix.begin());
  }
  return vision::ImageView::Texture(
      target == kTextureExternal ? DeviceKind::kGlTextureExternal : DeviceKind::kGlTexture2D,
      image.texture, image.width, image.height, access);
}

}  // namespace

Result<FaceLandmarkerOptions> ToOptions(const LissomFaceOptions* from) {
  if (from == nullptr) return FaceLandmarkerOptions{};
  FaceLandmarkerOptions options = {
      .max_faces = from->max_faces,
      .attention = from->attention != 0,
      .iris_pass = from->iris_pass != 0,
      .smoothing = from->smoothing != 0,
      .smoothing_filter = {from->smoothing_min_cutoff_hz, from->smoothing_beta,
                           from->smoothing_derivative_cutoff_hz},
      .blendshapes = from->blendshapes != 0,
      .transform = from->transform != 0,
      .focal_length_px = from->focal_length_px,
      .min_detection_score = from->min_detection_score,
      .min_presence_score = from->min_presence_score,
      .same_face_overlap = from->same_face_overlap,
      .threads = from->threads};
  LISSOM_ASSIGN(options.mode, ToEnum(from->mode, FaceMode::kVideo, "mode"));
  LISSOM_ASSIGN(options.search, ToEnum(from->search, FaceSearch::kGroup, "search"));
  LISSOM_ASSIGN(options.precision, ToEnum(from->precision, Precision::kFast, "precision"));
  LISSOM_ENSURE(from->backend == kLissomFaceBackendCpu || from->backend == kLissomFaceBackendGpu,
                "unknown backend {}", from->backend);
  if (from->backend == kLissomFaceBackendGpu) options.gpu.use = GpuUse::kRequired;
  LISSOM_ASSIGN(options.bundle, ToPathOrBytes(from->bundle, "bundle"));
  LISSOM_ASSIGN(options.detector_model, ToModelSource(from->detector_model, "detector_model"));
  LISSOM_ASSIGN(options.landmark_model, ToModelSource(from->landmark_model, "landmark_model"));
  LISSOM_ASSIGN(options.iris_model, ToModelSource(from->iris_model, "iris_model"));
  LISSOM_ASSIGN(options.blendshape_model,
                ToModelSource(from->blendshape_model, "blendshape_model"));
  return options;
}

Result<vision::ImageView> ToView(const LissomImage* image) {
  LISSOM_ENSURE(image != nullptr, "the image is null");
  LISSOM_ENSURE(image->rotation_degrees % 90 == 0,
                "the rotation must be a multiple of 90 degrees, not {}", image->rotation_degrees);
  LISSOM_ASSIGN(vision::ImageView view,
                image->texture != 0 ? ViewOfTexture(*image) : ViewOfPlanes(*image));
  view.rotation = static_cast<vision::Rotation>((image->rotation_degrees / 90) & 3);
  view.mirrored = image->mirrored != 0;
  return view;
}

Result<FaceFrameOptions> ToFrameOptions(const LissomFrameOptions* from,
                                        std::span<vision::Region> storage) {
  FaceFrameOptions frame;
  if (from == nullptr) return frame;
  if (from->has_timestamp != 0) frame.timestamp_us = from->timestamp_us;
  if (from->search_region != nullptr) {
    frame.search_region = std::bit_cast<vision::Region>(*from->search_region);
  }
  const int32_t count = from->face_region_count;
  LISSOM_ENSURE(count >= 0 && count <= std::ssize(storage),
                "face_region_count must be from 0 to {}, not {}", storage.size(), count);
  LISSOM_ENSURE(count == 0 || from->face_regions != nullptr, "face_regions is null");
  for (int32_t i = 0; i < count; ++i) {
    storage[i] = std::bit_cast<vision::Region>(from->face_regions[i]);
  }
  frame.face_regions = storage.first(count);
  return frame;
}

LissomFaceResult ResultStorage::Convert(std::span<const Face> faces) {
  for (size_t i = 0; i < faces.size(); ++i) {
    const Face& face = faces[i];
    if (face.pose) poses_[i] = std::bit_cast<LissomFacePose>(*face.pose);
    faces_[i] = {.id = face.id,
                 .landmarks = reinterpret_cast<const LissomLandmark*>(face.landmarks.data()),
                 .blendshapes = face.blendshapes.empty() ? nullptr : face.blendshapes.data(),
                 .pose = face.pose ? &poses_[i] : nullptr,
                 .landmark_count = static_cast<int32_t>(face.landmarks.size()),
                 .score = face.score,
                 .distance_cm = face.distance_cm.value_or(0),
                 .region = std::bit_cast<LissomRegion>(face.region),
                 .next_region = std::bit_cast<LissomRegion>(face.next_region)};
  }
  return {faces_.data(), static_cast<int32_t>(faces.size())};
}

}  // namespace lissom
