#include "lissom/c/face_landmarker.h"

#include <array>
#include <bit>
#include <exception>
#include <vector>

#include "lissom/tasks/face_landmarker.h"

struct LissomFaceLandmarker {
  std::unique_ptr<lissom::FaceLandmarker> task;
  // Room for as many faces as were asked for.
  std::vector<LissomFace> faces;
  std::vector<LissomLandmark> landmarks;
  std::array<lissom::vision::Region, lissom::FaceLandmarkerOptions::kMaxFaces> face_regions;
};

namespace lissom {
namespace {

// The C constants follow the C++ enums.
static_assert(kLissomIoError == static_cast<int>(StatusCode::kIoError));
static_assert(kLissomFacePrecisionFast == static_cast<int>(Precision::kFast));
static_assert(kLissomPixelYuv420 == static_cast<int>(vision::PixelFormat::kYuv420));
static_assert(kLissomYuvBt2020 == static_cast<int>(vision::YuvMatrix::kBt2020));

template <typename Call>
LissomStatus Report(LissomError* error, const Call& call) {
  Status status;
  try {
    status = call();
  } catch (const std::exception& exception) {
    // Only the standard library throws, for want of memory or threads.
    status = ResourceExhausted("out of resources: {}", exception.what());
  }
  if (error != nullptr) {
    error->message[status.message().copy(error->message, sizeof(error->message) - 1)] = '\0';
  }
  return static_cast<LissomStatus>(status.code());
}

Result<ModelSource> ToModelSource(const LissomModelSource& source, const char* field) {
  if (source.data == nullptr) {
    LISSOM_ENSURE(source.size == 0, "{} has a size but its data is null", field);
    return std::string(source.path != nullptr ? source.path : "");
  }
  LISSOM_ENSURE(source.path == nullptr, "{} has both a path and data", field);
  const auto file = ModelFile::Copy({static_cast<const uint8_t*>(source.data), source.size});
  LISSOM_TRY(file.status().WithContext("{}", field));
  return *file;
}

Result<FaceLandmarkerOptions> ToOptions(const LissomFaceOptions* from) {
  if (from == nullptr) return FaceLandmarkerOptions{};
  LISSOM_ENSURE(
      from->precision == kLissomFacePrecisionFull || from->precision == kLissomFacePrecisionFast,
      "unknown precision {}", from->precision);
  FaceLandmarkerOptions options = {.max_faces = from->max_faces,
                                   .tracking = from->tracking != 0,
                                   .attention = from->attention != 0,
                                   .min_detection_score = from->min_detection_score,
                                   .min_presence_score = from->min_presence_score,
                                   .threads = from->threads,
                                   .precision = static_cast<Precision>(from->precision)};
  LISSOM_ASSIGN(options.detector_model, ToModelSource(from->detector_model, "detector_model"));
  LISSOM_ASSIGN(options.landmark_model, ToModelSource(from->landmark_model, "landmark_model"));
  return options;
}

Status CheckBufferSize(int index, size_t size, size_t needed) {
  LISSOM_ENSURE(size == 0 || size >= needed,
                "the buffer of plane {} holds {} bytes, but the image needs {}", index, size,
                needed);
  return OkStatus();
}

Result<vision::ImageView> ToView(const LissomImage& image) {
  LISSOM_ENSURE(image.format >= kLissomPixelRgb && image.format <= kLissomPixelYuv420,
                "unknown pixel format {}", image.format);
  LISSOM_ENSURE(image.yuv_matrix >= kLissomYuvBt601 && image.yuv_matrix <= kLissomYuvBt2020,
                "unknown YUV matrix {}", image.yuv_matrix);
  LISSOM_ENSURE(image.rotation_degrees % 90 == 0,
                "the rotation must be a multiple of 90 degrees, not {}", image.rotation_degrees);
  const auto format = static_cast<vision::PixelFormat>(image.format);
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
  view.rotation = static_cast<vision::Rotation>((image.rotation_degrees / 90) & 3);
  view.mirrored = image.mirrored != 0;
  view.yuv_matrix = static_cast<vision::YuvMatrix>(image.yuv_matrix);
  view.yuv_range = image.yuv_full_range != 0 ? vision::YuvRange::kFull : vision::YuvRange::kLimited;
  LISSOM_TRY(Validate(view));

  for (int index = 0; index < planes; ++index) {
    const int buffer = one_buffer ? 0 : index;
    const size_t start = view.planes[index].data - view.planes[buffer].data;
    LISSOM_TRY(CheckBufferSize(buffer, image.planes[buffer].size, start + PlaneBytes(view, index)));
  }
  return view;
}

Result<FaceFrameOptions> ToFrameOptions(const LissomFrameOptions* from,
                                        std::span<vision::Region> storage) {
  FaceFrameOptions frame;
  if (from == nullptr) return frame;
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

Status Create(const LissomFaceOptions* c_options, LissomFaceLandmarker** landmarker) {
  LISSOM_ENSURE(landmarker != nullptr, "the pointer to receive the landmarker is null");
  *landmarker = nullptr;
  LISSOM_ASSIGN(const FaceLandmarkerOptions options, ToOptions(c_options));
  auto self = std::make_unique<LissomFaceLandmarker>();
  LISSOM_ASSIGN(self->task, FaceLandmarker::Create(options));
  self->faces.resize(options.max_faces);
  self->landmarks.resize(self->faces.size() * self->task->landmark_count());
  *landmarker = self.release();
  return OkStatus();
}

Status Process(LissomFaceLandmarker* self, const LissomImage* image,
               const LissomFrameOptions* c_frame, LissomFaceResult* result) {
  LISSOM_ENSURE(result != nullptr, "the result is null");
  *result = {};
  LISSOM_ENSURE(self != nullptr, "the landmarker is null");
  LISSOM_ENSURE(image != nullptr, "the image is null");
  LISSOM_ASSIGN(const vision::ImageView view, ToView(*image));
  LISSOM_ASSIGN(const FaceFrameOptions frame, ToFrameOptions(c_frame, self->face_regions));
  LISSOM_ASSIGN(const std::span<const Face> faces, self->task->Process(view, frame));

  LissomLandmark* points = self->landmarks.data();
  for (const Face& face : faces) {
    self->faces[result->face_count++] = {points, self->task->landmark_count(), face.score,
                                         std::bit_cast<LissomRegion>(face.region),
                                         std::bit_cast<LissomRegion>(face.next_region)};
    for (const vision::Landmark& point : face.landmarks) *points++ = {point.x, point.y, point.z};
  }
  result->faces = self->faces.data();
  return OkStatus();
}

}  // namespace
}  // namespace lissom

void LissomFaceOptionsInit(LissomFaceOptions* options) {
  if (options == nullptr) return;
  const lissom::FaceLandmarkerOptions defaults;
  *options = {.max_faces = defaults.max_faces,
              .tracking = defaults.tracking,
              .attention = defaults.attention,
              .threads = defaults.threads,
              .precision = static_cast<int32_t>(defaults.precision),
              .min_detection_score = defaults.min_detection_score,
              .min_presence_score = defaults.min_presence_score};
}

LissomStatus LissomFaceLandmarkerCreate(const LissomFaceOptions* options,
                                        LissomFaceLandmarker** landmarker, LissomError* error) {
  return lissom::Report(error, [&] { return lissom::Create(options, landmarker); });
}

LissomStatus LissomFaceLandmarkerProcess(LissomFaceLandmarker* landmarker, const LissomImage* image,
                                         const LissomFrameOptions* frame, LissomFaceResult* result,
                                         LissomError* error) {
  return lissom::Report(error, [&] { return lissom::Process(landmarker, image, frame, result); });
}

LissomStatus LissomFaceLandmarkerSetThreads(LissomFaceLandmarker* landmarker, int32_t threads,
                                            LissomError* error) {
  return lissom::Report(error, [&] {
    LISSOM_ENSURE(landmarker != nullptr, "the landmarker is null");
    return landmarker->task->SetThreads(threads);
  });
}

void LissomFaceLandmarkerReset(LissomFaceLandmarker* landmarker) {
  if (landmarker != nullptr) landmarker->task->Reset();
}

void LissomFaceLandmarkerDelete(LissomFaceLandmarker* landmarker) { delete landmarker; }
