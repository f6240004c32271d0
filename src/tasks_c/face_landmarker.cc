#include "lissom/c/face_landmarker.h"

#include <array>

#include "lissom/tasks/face_landmarker.h"
#include "lissom/tasks/live_face_landmarker.h"
#include "lissom/vision/face_mesh.h"
#include "tasks_c/conversions.h"

struct LissomFaceLandmarker {
  std::unique_ptr<lissom::FaceLandmarker> task;
  lissom::ResultStorage results;
  std::array<lissom::vision::Region, lissom::FaceLandmarkerOptions::kMaxFaces> face_regions;
};

struct LissomLiveFaceLandmarker {
  // Owned. Not a unique_ptr, because the callbacks that come while it is deleted may still use it.
  lissom::LiveFaceLandmarker* task = nullptr;
  lissom::ResultStorage results{lissom::FaceLandmarkerOptions::kMaxFaces};
};

namespace lissom {
namespace {

static_assert(kLissomFacePartRightIris == static_cast<int>(vision::FacePart::kRightIris));

constexpr const char* kNoLandmarker = "the landmarker is null";

template <typename Handle>
Status Clear(Handle** landmarker) {
  LISSOM_ENSURE(landmarker != nullptr, "the pointer to receive the landmarker is null");
  *landmarker = nullptr;
  return OkStatus();
}

Status Create(const LissomFaceOptions* c_options, LissomFaceLandmarker** landmarker) {
  LISSOM_TRY(Clear(landmarker));
  LISSOM_ASSIGN(const FaceLandmarkerOptions options, ToOptions(c_options));
  LISSOM_ASSIGN(auto task, FaceLandmarker::Create(options));
  *landmarker = new LissomFaceLandmarker{std::move(task), ResultStorage(options.max_faces)};
  return OkStatus();
}

Status Process(LissomFaceLandmarker* self, const LissomImage* image,
               const LissomFrameOptions* c_frame, LissomFaceResult* result) {
  LISSOM_ENSURE(result != nullptr, "the result is null");
  *result = {};
  LISSOM_ENSURE(self != nullptr, kNoLandmarker);
  LISSOM_ASSIGN(const vision::ImageView view, ToView(image));
  LISSOM_ASSIGN(const FaceFrameOptions frame, ToFrameOptions(c_frame, self->face_regions));
  LISSOM_ASSIGN(const std::span<const Face> faces, self->task->Process(view, frame));
  *result = self->results.Convert(faces);
  return OkStatus();
}

Status CreateLive(const LissomFaceOptions* c_options, LissomFaceCallback callback, void* context,
                  LissomLiveFaceLandmarker** landmarker) {
  LISSOM_TRY(Clear(landmarker));
  LISSOM_ENSURE(callback != nullptr, "the callback is null");
  LISSOM_ASSIGN(const FaceLandmarkerOptions options, ToOptions(c_options));
  auto self = std::make_unique<LissomLiveFaceLandmarker>();
  const auto deliver = [&results = self->results, callback, context](const LiveFaceResult& from) {
    const vision::Size size = from.image.upright_size();
    const LissomLiveFaceResult result = {.timestamp_us = from.timestamp_us,
                                         .dropped_frames = from.dropped_frames,
                                         .result = results.Convert(from.faces),
                                         .message = from.status.c_str(),
                                         .status = static_cast<LissomStatus>(from.status.code()),
                                         .width = size.width,
                                         .height = size.height};
    callback(context, &result);
  };
  LISSOM_ASSIGN(auto task, LiveFaceLandmarker::Create(options, deliver));
  self->task = task.release();
  *landmarker = self.release();
  return OkStatus();
}

Status Submit(LissomLiveFaceLandmarker* self, const LissomImage* image, int64_t timestamp_us,
              const LissomFrameLoan* loan) {
  LISSOM_ENSURE(self != nullptr, kNoLandmarker);
  LISSOM_ASSIGN(const vision::ImageView view, ToView(image));
  return self->task->Submit(
      view, timestamp_us, loan != nullptr ? FrameLoan{loan->release, loan->context} : FrameLoan{});
}

// Rows of landmark indices, as one flat array.
template <typename Row>
const uint16_t* Flatten(std::span<const Row> rows, int32_t* count) {
  if (count != nullptr) *count = static_cast<int32_t>(rows.size());
  return reinterpret_cast<const uint16_t*>(rows.data());
}

}  // namespace
}  // namespace lissom

void LissomFaceOptionsInit(LissomFaceOptions* options) {
  if (options == nullptr) return;
  const lissom::FaceLandmarkerOptions defaults;
  *options = {.mode = static_cast<int32_t>(defaults.mode),
              .max_faces = defaults.max_faces,
              .search = static_cast<int32_t>(defaults.search),
              .attention = defaults.attention,
              .iris_pass = defaults.iris_pass,
              .smoothing = defaults.smoothing,
              .blendshapes = defaults.blendshapes,
              .transform = defaults.transform,
              .threads = defaults.threads,
              .precision = static_cast<int32_t>(defaults.precision),
              .backend = kLissomFaceBackendCpu,
              .min_detection_score = defaults.min_detection_score,
              .min_presence_score = defaults.min_presence_score,
              .same_face_overlap = defaults.same_face_overlap,
              .focal_length_px = defaults.focal_length_px,
              .smoothing_min_cutoff_hz = defaults.smoothing_filter.min_cutoff_hz,
              .smoothing_beta = defaults.smoothing_filter.beta,
              .smoothing_derivative_cutoff_hz = defaults.smoothing_filter.derivative_cutoff_hz};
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
    LISSOM_ENSURE(landmarker != nullptr, lissom::kNoLandmarker);
    return landmarker->task->SetThreads(threads);
  });
}

void LissomFaceLandmarkerReset(LissomFaceLandmarker* landmarker) {
  if (landmarker != nullptr) landmarker->task->Reset();
}

void LissomFaceLandmarkerDelete(LissomFaceLandmarker* landmarker) { delete landmarker; }

LissomStatus LissomLiveFaceLandmarkerCreate(const LissomFaceOptions* options,
                                            LissomFaceCallback callback, void* context,
                                            LissomLiveFaceLandmarker** landmarker,
                                            LissomError* error) {
  return lissom::Report(error,
                        [&] { return lissom::CreateLive(options, callback, context, landmarker); });
}

LissomStatus LissomLiveFaceLandmarkerSubmit(LissomLiveFaceLandmarker* landmarker,
                                            const LissomImage* image, int64_t timestamp_us,
                                            const LissomFrameLoan* loan, LissomError* error) {
  return lissom::Report(error,
                        [&] { return lissom::Submit(landmarker, image, timestamp_us, loan); });
}

LissomStatus LissomLiveFaceLandmarkerFlush(LissomLiveFaceLandmarker* landmarker,
                                           LissomError* error) {
  return lissom::Report(error, [&] {
    LISSOM_ENSURE(landmarker != nullptr, lissom::kNoLandmarker);
    return landmarker->task->Flush();
  });
}

int64_t LissomLiveFaceLandmarkerDroppedFrames(const LissomLiveFaceLandmarker* landmarker) {
  return landmarker != nullptr ? landmarker->task->dropped_frames() : 0;
}

void LissomLiveFaceLandmarkerDelete(LissomLiveFaceLandmarker* landmarker) {
  if (landmarker != nullptr) delete landmarker->task;
  delete landmarker;
}

const char* LissomFaceBlendshapeName(int32_t index) {
  return index >= 0 && index < kLissomBlendshapeCount ? lissom::BlendshapeNames()[index] : nullptr;
}

const uint16_t* LissomFaceConnections(int32_t part, int32_t* count) {
  std::span<const lissom::vision::Connection> connections;
  if (part >= 0 && part <= kLissomFacePartRightIris) {
    connections = FaceConnections(static_cast<lissom::vision::FacePart>(part));
  }
  return lissom::Flatten(connections, count);
}

const uint16_t* LissomFaceTriangles(int32_t* count) {
  return lissom::Flatten(lissom::vision::FaceTriangles(), count);
}
