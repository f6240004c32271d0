#include "lissom/tasks/face_landmarker.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "lissom/vision/face_mesh.h"
#include "tasks/face_detector.h"
#include "tasks/face_mesh_model.h"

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
  for (const auto& [name, score] : {std::pair("detection", options.min_detection_score),
                                    std::pair("presence", options.min_presence_score)}) {
    LISSOM_ENSURE(score >= 0 && score <= 1, "the minimum {} score must be from 0 to 1, not {}",
                  name, score);
  }
  return OkStatus();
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
  Pipeline(const FaceLandmarkerOptions& options, FaceDetector face_detector,
           FaceMeshModel face_mesh)
      : detector(std::move(face_detector)),
        mesh(std::move(face_mesh)),
        max_faces_(options.max_faces),
        tracking_(options.mode == FaceMode::kVideo),
        min_presence_score_(options.min_presence_score),
        landmarks_(max_faces_ * mesh.landmark_count()) {
    detections.reserve(detector.max_detections());
    detection_regions.reserve(detector.max_detections());
    tracked.reserve(max_faces_);
    faces_.reserve(max_faces_);
  }

  Result<std::span<const Face>> Process(const ImageView& image, const FaceFrameOptions& frame) {
    LISSOM_TRY(CheckFrame(image, frame));
    faces_.clear();
    detections.clear();
    detection_regions.clear();
    if (!frame.face_regions.empty()) {
      LISSOM_TRY(AddFaces(image, frame.face_regions));
    } else {
      if (image.upright_size() == tracked_size_) LISSOM_TRY(AddFaces(image, tracked));
      if (faces_.size() < max_faces_) {
        LISSOM_TRY(Detect(image, frame.search_region.value_or(Region{})));
        LISSOM_TRY(AddFaces(image, detection_regions));
      }
    }
    if (tracking_) {
      tracked.clear();
      for (const Face& face : faces_) tracked.push_back(face.next_region);
      tracked_size_ = image.upright_size();
    }
    return std::span<const Face>(faces_);
  }

  FaceDetector detector;
  FaceMeshModel mesh;
  std::vector<vision::Detection> detections;
  std::vector<Region> detection_regions;
  std::vector<Region> tracked;

 private:
  Status Detect(const ImageView& image, const Region& search_region) {
    LISSOM_TRY(detector.Detect(image, search_region, detections));
    for (const vision::Detection& found : detections) {
      detection_regions.push_back(
          FaceRegion(found.box, found.keypoints[0], found.keypoints[1], image.upright_size()));
    }
    return OkStatus();
  }

  // Whether `region` could hold a face that this frame does not have yet, judging by that field of
  // the faces which it has.
  bool IsNew(const Region& region, Region Face::* field) const {
    constexpr float kSameFaceOverlap = 0.5F;
    return Validate(region).ok() && std::ranges::none_of(faces_, [&](const Face& face) {
             return OverlapOf(BoxFromRegion(region), BoxFromRegion(face.*field)) > kSameFaceOverlap;
           });
  }

  // Looks for a face in each region in turn, until there are enough.
  Status AddFaces(const ImageView& image, std::span<const Region> regions) {
    const size_t count = mesh.landmark_count();
    for (const Region& region : regions) {
      if (faces_.size() == max_faces_) break;
      if (!IsNew(region, &Face::region)) continue;
      const auto points = std::span(landmarks_).subspan(faces_.size() * count, count);
      LISSOM_ASSIGN(const float score, mesh.Run(image, region, points));
      if (!(score > min_presence_score_)) continue;
      const auto at = [&](int index) { return vision::Point{points[index].x, points[index].y}; };
      const Region next = FaceRegion(BoundingBox(points), at(vision::kRightEyeOuterCorner),
                                     at(vision::kLeftEyeOuterCorner), image.upright_size());
      // Two regions that were far enough apart can still settle on one face.
      if (IsNew(next, &Face::next_region))
        faces_.push_back(
            {.score = score, .landmarks = points, .region = region, .next_region = next});
    }
    return OkStatus();
  }

  size_t max_faces_;
  bool tracking_;
  float min_presence_score_;
  vision::Size tracked_size_;
  std::vector<vision::Landmark> landmarks_;
  std::vector<Face> faces_;
};

FaceLandmarker::FaceLandmarker(std::unique_ptr<Pipeline> pipeline)
    : pipeline_(std::move(pipeline)) {}
FaceLandmarker::~FaceLandmarker() = default;

Result<std::unique_ptr<FaceLandmarker>> FaceLandmarker::Create(
    const FaceLandmarkerOptions& options) {
  LISSOM_TRY(CheckOptions(options));
  LISSOM_ASSIGN(FaceDetector detector, FaceDetector::Create(options));
  LISSOM_ASSIGN(FaceMeshModel mesh, FaceMeshModel::Create(options));
  return std::unique_ptr<FaceLandmarker>(new FaceLandmarker(
      std::make_unique<Pipeline>(options, std::move(detector), std::move(mesh))));
}

Result<std::span<const Face>> FaceLandmarker::Process(const ImageView& image,
                                                      const FaceFrameOptions& frame) {
  return pipeline_->Process(image, frame);
}

void FaceLandmarker::Reset() { pipeline_->tracked.clear(); }

Status FaceLandmarker::SetThreads(int threads) {
  LISSOM_TRY(pipeline_->detector.model().SetThreads(threads));
  return pipeline_->mesh.model().SetThreads(threads);
}

int FaceLandmarker::landmark_count() const { return pipeline_->mesh.landmark_count(); }
bool FaceLandmarker::has_blendshapes() const { return false; }
bool FaceLandmarker::has_transform() const { return false; }

std::span<const vision::Detection> FaceLandmarker::detections() const {
  return pipeline_->detections;
}

std::span<const Region> FaceLandmarker::detection_regions() const {
  return pipeline_->detection_regions;
}

}  // namespace lissom
