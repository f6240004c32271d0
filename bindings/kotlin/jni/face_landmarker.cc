// FaceLandmarker.kt and LiveFaceLandmarker.kt.

#include "lissom/tasks/face_landmarker.h"

#include <cmath>
#include <vector>

#include "jni/natives.h"
#include "jni/values.h"
#include "lissom/tasks/live_face_landmarker.h"
#include "lissom/vision/face_mesh.h"

namespace lissom::jni {
namespace {

constexpr char kModel[] = "lissom/Model";

Method kPose("lissom/FacePose", "<init>", "([FFFF)V");
Method kFace("lissom/Face", "<init>",
             "(JFLlissom/Landmarks;[FLlissom/FacePose;FLlissom/Region;Llissom/Region;)V");

ModelSource ReadSource(const Object& options, const char* field) {
  const Object model = options.Field(field, kModel);
  if (!model) return {};
  return BufferOf(model) ? ModelSource(ReadModel(model)) : PathOf(model);
}

// `bundle` is the Model of that name, or null. The result points into it.
FaceLandmarkerOptions ReadOptions(const Object& options, const Object& bundle) {
  const RuntimeOptions runtime =
      ReadRuntimeOptions(options.Field("runtime", "lissom/RuntimeOptions"));
  FaceLandmarkerOptions result = {
      .mode = options.Enum<FaceMode>("mode", "lissom/FaceMode"),
      .max_faces = options.Int("maxFaces"),
      .search = options.Enum<FaceSearch>("search", "lissom/FaceSearch"),
      .attention = options.Bool("attention"),
      .iris_pass = options.Bool("irisPass"),
      .smoothing = options.Bool("smoothing"),
      .smoothing_filter = {options.Float("smoothingMinCutoffHz"), options.Float("smoothingBeta"),
                           options.Float("smoothingDerivativeCutoffHz")},
      .blendshapes = options.Bool("blendshapes"),
      .transform = options.Bool("pose"),
      .focal_length_px = options.Float("focalLengthPx"),
      .min_detection_score = options.Float("minDetectionScore"),
      .min_presence_score = options.Float("minPresenceScore"),
      .same_face_overlap = options.Float("sameFaceOverlap"),
      .threads = runtime.threads,
      .precision = runtime.precision,
      .gpu = runtime.gpu,
      .detector_model = ReadSource(options, "detectorModel"),
      .landmark_model = ReadSource(options, "landmarkModel"),
      .iris_model = ReadSource(options, "irisModel"),
      .blendshape_model = ReadSource(options, "blendshapeModel"),
  };
  if (bundle) {
    const Object buffer = BufferOf(bundle);
    result.bundle = buffer ? BundleSource(buffer.Memory()) : PathOf(bundle);
  }
  return result;
}

Object NewPose(const vision::FacePose& pose) {
  return kPose.New(NewArray(pose.transform), pose.yaw_degrees, pose.pitch_degrees,
                   pose.roll_degrees);
}

Object NewFace(const Face& face) {
  return kFace.New(face.id, face.score, NewLandmarks(face.landmarks),
                   face.blendshapes.empty() ? Object() : NewArray(face.blendshapes),
                   face.pose ? NewPose(*face.pose) : Object(), face.distance_cm.value_or(NAN),
                   NewRegion(face.region), NewRegion(face.next_region));
}

struct FacePeer final : Peer {
  std::mutex mutex;
  std::unique_ptr<FaceLandmarker> task;
};

int64_t Create(const Object& options) {
  auto peer = std::make_shared<FacePeer>();
  peer->task = Check(FaceLandmarker::Create(ReadOptions(options, options.Field("bundle", kModel))));
  return Peer::Adopt(peer);
}

Object Process(int64_t handle, const Object& frame, bool is_timed, int64_t timestamp_us,
               const Object& search_region, const Object& face_regions) {
  FaceFrameOptions options;
  if (is_timed) options.timestamp_us = timestamp_us;
  if (search_region) options.search_region = ReadRegion(search_region);
  std::vector<vision::Region> regions(face_regions ? face_regions.Length() : 0);
  for (int32_t index = 0; index < std::ssize(regions); ++index)
    regions[index] = ReadRegion(face_regions.At(index));
  options.face_regions = regions;
  const Exclusive<FacePeer> peer(handle);
  return NewList(Check(peer->task->Process(ReadFrame(frame), options)), NewFace);
}

void Reset(int64_t handle) { Exclusive<FacePeer>(handle)->task->Reset(); }

Object GpuFallback(int64_t handle) {
  const Status status = Exclusive<FacePeer>(handle)->task->gpu_status();
  return status.ok() ? Object() : NewString(status.message());
}

struct LivePeer final : Peer {
  void Stop() override { static_cast<void>(task->Flush()); }

  Global listener;
  std::unique_ptr<LiveFaceLandmarker> task;
};

int64_t CreateLive(const Object& options, const Object& listener) {
  auto peer = std::make_shared<LivePeer>();
  peer->listener = listener.Keep();
  const auto callback = [self = peer.get()](const LiveFaceResult& result) {
    self->Notify([&] {
      Check(result.status);
      CallListener(self->listener, NewList(result.faces, NewFace), result.timestamp_us);
    });
  };
  peer->task = Check(
      LiveFaceLandmarker::Create(ReadOptions(options, options.Field("bundle", kModel)), callback));
  return Peer::Adopt(peer);
}

void Submit(int64_t handle, const Object& frame, int64_t timestamp_us, const Object& on_release) {
  const auto peer = Peer::Find<LivePeer>(handle);
  peer->RethrowFromListener();
  auto borrowed = std::make_unique<BorrowedFrame>(*peer, frame, on_release);
  const auto give_back = [](void* loan) { delete static_cast<BorrowedFrame*>(loan); };
  Check(peer->task->Submit(ReadFrame(frame), timestamp_us,
                           on_release ? FrameLoan{give_back, borrowed.get()} : FrameLoan{}));
  // NOLINTNEXTLINE(bugprone-unused-return-value): the loan owns it now.
  if (on_release) borrowed.release();
}

void Flush(int64_t handle) {
  const auto peer = Peer::Find<LivePeer>(handle);
  Check(peer->task->Flush());
  peer->RethrowFromListener();
}

int64_t DroppedFrames(int64_t handle) {
  return Peer::Find<LivePeer>(handle)->task->dropped_frames();
}

// The text is never freed, since another thread may be searching the last folder.
void UseModelDirectory(const Object& folder) {
  tasks_internal::package_model_dir = (new std::string(folder.Text()))->c_str();
}

Object ListBlendshapes() { return NewList(BlendshapeNames(), NewString); }

Object ListConnections(int32_t part) {
  std::vector<int32_t> points;
  for (const auto& [from, to] : vision::FaceConnections(static_cast<vision::FacePart>(part)))
    points.insert(points.end(), {from, to});
  return NewArray(points);
}

Object ListTriangles() {
  std::vector<int32_t> points;
  for (const vision::Triangle& corners : vision::FaceTriangles())
    points.insert(points.end(), corners.begin(), corners.end());
  return NewArray(points);
}

LISSOM_NATIVE(useModelDirectory, UseModelDirectory);
LISSOM_NATIVE(faceCreate, Create);
LISSOM_NATIVE(faceProcess, Process);
LISSOM_NATIVE(faceGpuFallback, GpuFallback);
LISSOM_NATIVE(faceReset, Reset);
LISSOM_NATIVE(faceBlendshapeNames, ListBlendshapes);
LISSOM_NATIVE(faceConnections, ListConnections);
LISSOM_NATIVE(faceTriangles, ListTriangles);
LISSOM_NATIVE(liveCreate, CreateLive);
LISSOM_NATIVE(liveSubmit, Submit);
LISSOM_NATIVE(liveFlush, Flush);
LISSOM_NATIVE(liveDroppedFrames, DroppedFrames);

}  // namespace
}  // namespace lissom::jni
