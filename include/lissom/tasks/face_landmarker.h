// Finds faces in images and follows their landmarks, expressions and poses from frame to frame.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "lissom/backends/gpu_options.h"
#include "lissom/base/precision.h"
#include "lissom/base/result.h"
#include "lissom/host/model_file.h"
#include "lissom/tasks/model_search.h"
#include "lissom/vision/detection.h"
#include "lissom/vision/face_pose.h"
#include "lissom/vision/geometry.h"
#include "lissom/vision/image.h"
#include "lissom/vision/landmarks.h"
#include "lissom/vision/one_euro.h"

namespace lissom {

// A path, or a model that is already loaded. An empty path means the bundle's model, or else the
// default, from FindModel.
using ModelSource = std::variant<std::string, ModelFile>;
// A path, or bytes, which are read only during Create. An empty path means no bundle.
using BundleSource = std::variant<std::string, std::span<const uint8_t>>;

// For live mode, see live_face_landmarker.h.
enum class FaceMode : uint8_t {
  kImage,  // Frames are unrelated photos.
  kVideo,  // Faces are tracked, keep their ids and are smoothed.
};

enum class FaceSearch : uint8_t {
  kShortRange,  // Faces within about 2 m.
  kFullRange,   // Within about 5 m.
  kGroup,       // The full-range detector over tiles of several sizes, for group photos.
};

struct FaceLandmarkerOptions {
  static constexpr int kMaxFaces = 256;

  FaceMode mode = FaceMode::kVideo;
  int max_faces = 1;
  FaceSearch search = FaceSearch::kShortRange;
  // Chooses the default landmark model: 478 points with refined lips, eyes and irises, or 468.
  bool attention = true;
  // Runs the iris model on each eye after the mesh, which then defaults to the 468-point one.
  bool iris_pass = false;
  bool smoothing = true;  // In video mode.
  vision::OneEuroOptions smoothing_filter = {};
  // Each is computed if it is on and its model is loaded. Blendshapes also need 478 points.
  bool blendshapes = true;
  bool transform = true;
  // The camera's, in pixels of the image. Above 0, faces with irises get a distance.
  float focal_length_px = 0;
  float min_detection_score = 0.5F;  // A detection needs at least this.
  float min_presence_score = 0.5F;   // A face's `score` must exceed this.
  // Regions whose intersection over union exceeds this hold the same face. MediaPipe's Tasks API
  // calls it min_tracking_confidence.
  float same_face_overlap = 0.5F;
  int threads = 1;  // The caller's included.
  Precision precision = Precision::kFull;
  // For the models that read pixels; off by default. Unless it names a context, they and the crops
  // of textures use one that shares with the calling thread's.
  GpuOptions gpu = {};

  // Google's face_landmarker.task: a short-range detector, a landmark model, a blendshape model and
  // the canonical face for the transform. A model that is given below replaces the bundle's.
  BundleSource bundle = {};
  // MediaPipe's short-range or full-range face detector; the model itself tells which.
  ModelSource detector_model = {};
  // MediaPipe's face landmark model: plain, with attention, or from a bundle.
  ModelSource landmark_model = {};
  ModelSource iris_model = {};        // For `iris_pass`.
  ModelSource blendshape_model = {};  // Has no default.
};

inline constexpr int kBlendshapeCount = 52;
// MediaPipe's names, in the order of the scores: "_neutral", "browDownLeft" and so on.
std::span<const char* const, kBlendshapeCount> BlendshapeNames();

// Coordinates are normalised to the upright image.
struct Face {
  // Counts from 0. In video mode a face keeps its id while it is tracked, and no other gets it.
  int64_t id = 0;
  float score = 0;  // How sure the landmark model is that this is a face, from 0 to 1.
  std::span<const vision::Landmark> landmarks;
  std::span<const float> blendshapes;  // kBlendshapeCount scores from 0 to 1, or none.
  std::optional<vision::FacePose> pose;
  std::optional<float> distance_cm;  // From the camera to the eyes, by the size of the irises.
  vision::Region region;             // Where the landmark model looked.
  vision::Region next_region;        // Where it will look in the next frame.
};

struct FaceFrameOptions {
  // In video mode, it must be later than that of the last frame that succeeded. Without it, frames
  // are taken to be 1/30 s apart. Image mode ignores it.
  std::optional<int64_t> timestamp_us = {};
  // Searches only this part of the image, grown to a square: faces that are too small for the
  // detector can be found this way. Tracked faces are followed anywhere.
  std::optional<vision::Region> search_region = {};
  // Faces that the caller has found: each a square about 1.5 times the size of the face, turned
  // with it. They take the place of detection and tracking for this frame.
  std::span<const vision::Region> face_regions = {};
};

// Use one from one thread at a time. Frames allocate no memory.
class FaceLandmarker {
 public:
  static Result<std::unique_ptr<FaceLandmarker>> Create(const FaceLandmarkerOptions& options = {});
  ~FaceLandmarker();

  // Returns at most `max_faces` faces, valid until the next Process. Reads `image` in place and
  // does not keep it. After a frame that fails, tracking goes on with the next.
  Result<std::span<const Face>> Process(const vision::ImageView& image,
                                        const FaceFrameOptions& frame = {});

  // Forgets the tracked faces, their ids and the last timestamp, as before a new video. A change of
  // image size forgets only the faces.
  void Reset();
  Status SetThreads(int threads);

  // Why GpuUse::kPreferred fell back to the CPU; success if it did not.
  const Status& gpu_status() const;
  // Points in each face: 478 or 468.
  int landmark_count() const;
  // Whether faces come with these.
  bool has_blendshapes() const;
  bool has_transform() const;
  // What the detector found in the last frame, best first; empty if it did not run.
  std::span<const vision::Detection> detections() const;
  // For each of those, where the landmark model would look.
  std::span<const vision::Region> detection_regions() const;

 private:
  class Pipeline;
  explicit FaceLandmarker(std::unique_ptr<Pipeline> pipeline);

  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace lissom
