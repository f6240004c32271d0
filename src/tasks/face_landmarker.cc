#include "lissom/tasks/face_landmarker.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "lissom/vision/face_mesh.h"
#include "tasks/blendshape_model.h"
#include "tasks/face_detector.h"
#include "tasks/face_mesh_model.h"
#include "tasks/face_tracks.h"
#include "tasks/timestamps.h"

namespace lissom {
namespace {

using vision::ImageView;
using vision::Region;

// The square that the landmark model expects around a face.
Region FaceRegion(const vision::Box& box, vision::Point right_eye, vision::Point left_eye,
                  vision::Size image) {
  return TransformRegion(
      RegionFromBox(box, RotationBetween(right_eye, left_eye, image)), image,
      {.square = vision::RegionTransform::Square::kLongSide, .scale_x = 1.5F, .scale_y = 1.5F});
}

Status CheckOptions(const FaceLandmarkerOptions& options) {
  LISSOM_ENSURE(options.max_faces >= 1 && options.max_faces <= FaceLandmarkerOptions::kMaxFaces,
                "the number of faces must be from 1 to {}, not {}",
                FaceLandmarkerOptions::kMaxFaces, options.max_faces);
  for (const auto& [name, value] :
       {std::pair("minimum detection score", options.min_detection_score),
        std::pair("minimum presence score", options.min_presence_score),
        std::pair("overlap for the same face", options.same_face_overlap)}) {
    LISSOM_ENSURE(value >= 0 && value <= 1, "the {} must be from 0 to 1, not {}", name, value);
  }
  LISSOM_ENSURE(options.focal_length_px >= 0 && std::isfinite(options.focal_length_px),
                "the focal length must be a positive number of pixels, not {}",
                options.focal_length_px);
  return Validate(options.smoothing_filter);
}

Status CheckFrame(const ImageView& image, const FaceFrameOptions& frame) {
  LISSOM_TRY(Validate(image));
  if (frame.search_region) LISSOM_TRY(Validate(*frame.search_region).WithContext("search region"));
  for (size_t i = 0; i < frame.face_regions.size(); ++i) {
    LISSOM_TRY(Validate(frame.face_regions[i]).WithContext("face region {}", i));
  }
  return OkStatus();
}

}  // namespace

class FaceLandmarker::Pipeline {
 public:
  Status Load(const FaceLandmarkerOptions& options) {
    LISSOM_ASSIGN(FaceModels models, FaceModels::Open(options));
    models.gpu = gpu = std::make_shared<ModelGpu>(options.gpu, options.precision);
    LISSOM_TRY(gpu->Open());
    LISSOM_ASSIGN(detector, FaceDetector::Create(models, options));
    LISSOM_ASSIGN(mesh, FaceMeshModel::Create(models, options));
    if (models.blendshapes && mesh.landmark_count() == vision::kFaceMeshPointsWithIrises) {
      LISSOM_ASSIGN(blendshapes, BlendshapeModel::Create(*models.blendshapes, options));
    }
    canonical_face = std::move(models.canonical_face);

    max_faces_ = options.max_faces;
    is_video_ = options.mode == FaceMode::kVideo;
    smooths_ = is_video_ && options.smoothing;
    focal_length_px_ = options.focal_length_px;
    min_presence_score_ = options.min_presence_score;
    same_face_overlap_ = options.same_face_overlap;

    tracks_ = {is_video_ ? max_faces_ : 0,
               smooths_ ? static_cast<size_t>(mesh.landmark_count()) : 0, options.smoothing_filter};
    landmarks_.resize(max_faces_ * mesh.landmark_count());
    scores_.resize(max_faces_ * kBlendshapeCount);
    detections.reserve(detector.max_detections());
    detection_regions.reserve(detector.max_detections());
    tracked_.reserve(max_faces_);
    faces_.reserve(max_faces_);
    return OkStatus();
  }

  Result<std::span<const Face>> Process(const ImageView& image, const FaceFrameOptions& frame) {
    LISSOM_TRY(CheckFrame(image, frame));
    if (is_video_ && frame.timestamp_us) {
      LISSOM_TRY(CheckIsLater(*frame.timestamp_us, last_timestamp_us_));
    }
    LISSOM_TRY(FindFaces(image, frame));
    if (is_video_) {
      Track(image.upright_size(), frame.timestamp_us);
    } else {
      for (size_t i = 0; i < faces_.size(); ++i) faces_[i].id = static_cast<int64_t>(i);
    }
    for (size_t i = 0; i < faces_.size(); ++i) LISSOM_TRY(Measure(i, image.upright_size()));
    return std::span<const Face>(faces_);
  }

  void Reset() {
    tracked_.clear();
    tracks_.Reset();
    last_timestamp_us_.reset();
  }

  std::shared_ptr<ModelGpu> gpu;
  FaceDetector detector;
  FaceMeshModel mesh;
  std::optional<BlendshapeModel> blendshapes;
  std::vector<vision::CanonicalPoint> canonical_face;
  std::vector<vision::Detection> detections;
  std::vector<Region> detection_regions;

 private:
  // A place to look for a face, and the id of the one that is expected there.
  struct Lead {
    Region region;
    int64_t id = FaceTracks::kNoId;
  };

  std::span<vision::Landmark> PointsOf(size_t face) {
    const size_t count = mesh.landmark_count();
    return std::span(landmarks_).subspan(face * count, count);
  }

  Status FindFaces(const ImageView& image, const FaceFrameOptions& frame) {
    faces_.clear();
    detections.clear();
    detection_regions.clear();
    for (const Region& region : frame.face_regions) LISSOM_TRY(TryFace(image, {region}));
    if (!frame.face_regions.empty()) return OkStatus();

    if (image.upright_size() == tracked_size_) {
      for (const Lead& lead : tracked_) LISSOM_TRY(TryFace(image, lead));
    }
    if (faces_.size() == max_faces_) return OkStatus();
    LISSOM_TRY(detector.Detect(image, frame.search_region.value_or(Region{}), detections));
    for (const vision::Detection& found : detections) {
      detection_regions.push_back(
          FaceRegion(found.box, found.keypoints[0], found.keypoints[1], image.upright_size()));
      LISSOM_TRY(TryFace(image, {detection_regions.back()}));
    }
    return OkStatus();
  }

  // Whether `region` could hold a face that this frame does not have yet, judging by that field of
  // the faces which it has.
  bool IsNew(const Region& region, Region Face::* field) const {
    return Validate(region).ok() && std::ranges::none_of(faces_, [&](const Face& face) {
             return OverlapOf(BoxFromRegion(region), BoxFromRegion(face.*field)) >
                    same_face_overlap_;
           });
  }

  // Adds the face in the lead's region, if there is one and room for it.
  Status TryFace(const ImageView& image, const Lead& lead) {
    if (faces_.size() == max_faces_ || !IsNew(lead.region, &Face::region)) return OkStatus();
    const std::span<vision::Landmark> points = PointsOf(faces_.size());
    LISSOM_ASSIGN(const FaceMeshModel::Mesh found, mesh.Run(image, lead.region, points));
    if (!(found.score > min_presence_score_)) return OkStatus();
    const auto at = [&](int index) { return vision::Point{points[index].x, points[index].y}; };
    const Region next = FaceRegion(BoundingBox(found.points), at(vision::kRightEyeOuterCorner),
                                   at(vision::kLeftEyeOuterCorner), image.upright_size());
    // Two regions that were far enough apart can still settle on one face.
    if (!IsNew(next, &Face::next_region)) return OkStatus();
    LISSOM_TRY(mesh.RefineEyes(image, points));
    faces_.push_back({.id = lead.id,
                      .score = found.score,
                      .landmarks = points,
                      .region = lead.region,
                      .next_region = next});
    return OkStatus();
  }

  // Gives the faces their ids, smooths them, and remembers them for the next frame.
  void Track(vision::Size image, std::optional<int64_t> timestamp_us) {
    float seconds = 1.0F / 30;
    if (timestamp_us && last_timestamp_us_) {
      // Unsigned, because the difference may not fit otherwise.
      seconds = 1e-6F *
                (static_cast<uint64_t>(*timestamp_us) - static_cast<uint64_t>(*last_timestamp_us_));
    }
    if (timestamp_us) last_timestamp_us_ = timestamp_us;
    if (std::exchange(tracked_size_, image) != image) tracks_.ForgetFaces();
    tracks_.Update(faces_, seconds);
    tracked_.clear();
    for (size_t i = 0; i < faces_.size(); ++i) {
      tracked_.push_back({faces_[i].next_region, faces_[i].id});
      if (smooths_) tracks_.SmootherOf(faces_[i].id).Apply(PointsOf(i), image, seconds);
    }
  }

  // What follows from a face's final landmarks.
  Status Measure(size_t index, vision::Size image) {
    Face& face = faces_[index];
    if (blendshapes) {
      const auto scores = std::span(scores_).subspan(index * kBlendshapeCount, kBlendshapeCount);
      LISSOM_TRY(blendshapes->Run(face.landmarks, image, scores));
      face.blendshapes = scores;
    }
    if (!canonical_face.empty())
      face.pose = EstimateFacePose(canonical_face, face.landmarks, image);
    face.distance_cm = IrisDistanceCm(face.landmarks, image, focal_length_px_);
    return OkStatus();
  }

  size_t max_faces_ = 0;
  bool is_video_ = false;
  bool smooths_ = false;
  float focal_length_px_ = 0;
  float min_presence_score_ = 0;
  float same_face_overlap_ = 0;

  std::vector<Lead> tracked_;
  vision::Size tracked_size_;
  std::optional<int64_t> last_timestamp_us_;
  FaceTracks tracks_ = {0, 0, {}};

  // What `faces_` point to.
  std::vector<vision::Landmark> landmarks_;
  std::vector<float> scores_;
  std::vector<Face> faces_;
};

FaceLandmarker::FaceLandmarker(std::unique_ptr<Pipeline> pipeline)
    : pipeline_(std::move(pipeline)) {}
FaceLandmarker::~FaceLandmarker() = default;

Result<std::unique_ptr<FaceLandmarker>> FaceLandmarker::Create(
    const FaceLandmarkerOptions& options) {
  LISSOM_TRY(CheckOptions(options));
  auto pipeline = std::make_unique<Pipeline>();
  LISSOM_TRY(pipeline->Load(options));
  return std::unique_ptr<FaceLandmarker>(new FaceLandmarker(std::move(pipeline)));
}

Result<std::span<const Face>> FaceLandmarker::Process(const ImageView& image,
                                                      const FaceFrameOptions& frame) {
  return pipeline_->Process(image, frame);
}

void FaceLandmarker::Reset() { pipeline_->Reset(); }

Status FaceLandmarker::SetThreads(int threads) {
  LISSOM_TRY(pipeline_->detector.model().SetThreads(threads));
  if (pipeline_->blendshapes) LISSOM_TRY(pipeline_->blendshapes->model().SetThreads(threads));
  return pipeline_->mesh.SetThreads(threads);
}

const Status& FaceLandmarker::gpu_status() const { return pipeline_->gpu->status(); }

int FaceLandmarker::landmark_count() const { return pipeline_->mesh.landmark_count(); }
bool FaceLandmarker::has_blendshapes() const { return pipeline_->blendshapes.has_value(); }
bool FaceLandmarker::has_transform() const { return !pipeline_->canonical_face.empty(); }

std::span<const vision::Detection> FaceLandmarker::detections() const {
  return pipeline_->detections;
}

std::span<const Region> FaceLandmarker::detection_regions() const {
  return pipeline_->detection_regions;
}

}  // namespace lissom
