// Finds faces in images and follows their landmarks from frame to frame.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "lissom/base/precision.h"
#include "lissom/base/result.h"
#include "lissom/host/model_file.h"
#include "lissom/tasks/model_search.h"
#include "lissom/vision/detection.h"
#include "lissom/vision/geometry.h"
#include "lissom/vision/image.h"
#include "lissom/vision/landmarks.h"

namespace lissom {

// A path, or a model that is already loaded. An empty path means the default, from FindModel.
using ModelSource = std::variant<std::string, ModelFile>;

struct FaceLandmarkerOptions {
  static constexpr int kMaxFaces = 256;

  int max_faces = 1;
  // Looks for each face where it was in the last frame, and runs the detector only while there are
  // fewer than `max_faces`. Turn it off for unrelated photos.
  bool tracking = true;
  // Chooses the default landmark model: 478 points with refined lips, eyes and irises, or 468.
  bool attention = true;
  float min_detection_score = 0.5F;  // A detection needs at least this.
  float min_presence_score = 0.5F;   // A face's `score` must exceed this.
  int threads = 1;                   // The caller's included.
  Precision precision = Precision::kFull;

  // MediaPipe's short-range face detector.
  ModelSource detector_model = {};
  // MediaPipe's face landmark model, with or without attention; the model itself tells which.
  ModelSource landmark_model = {};
};

// Coordinates are normalised to the upright image.
struct Face {
  float score = 0;  // How sure the landmark model is that this is a face, from 0 to 1.
  std::span<const vision::Landmark> landmarks;
  vision::Region region;       // Where the landmark model looked.
  vision::Region next_region;  // Where it will look in the next frame.
};

struct FaceFrameOptions {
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

  // Forgets the tracked faces, as before a new video. A change of image size does so too.
  void Reset();
  Status SetThreads(int threads);

  // Points in each face: 478 or 468.
  int landmark_count() const;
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
