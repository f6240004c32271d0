#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lissom/tasks/face_landmarker.h"
#include "lissom/vision/one_euro.h"

namespace lissom {

// What lasts from frame to frame for each face: its id and its smoothing. Allocates only when
// constructed.
class FaceTracks {
 public:
  static constexpr int64_t kNoId = -1;

  FaceTracks(size_t max_faces, size_t landmark_count, const vision::OneEuroOptions& filter);

  // Takes a frame's faces, `seconds` after the last frame's. One that has kNoId gets the id of a
  // face that was lost there a moment ago, or else a new one.
  void Update(std::span<Face> faces, float seconds);
  // For a face of the last Update.
  vision::LandmarkSmoother& SmootherOf(int64_t id) { return Find(id).smoother; }

  // Ids go on counting.
  void ForgetFaces();
  void Reset();

 private:
  struct Track {
    vision::LandmarkSmoother smoother;
    int64_t id = kNoId;
    vision::Region region;
    float seconds_unseen = 0;
    bool is_seen = false;  // In the current frame.
  };

  Track& Find(int64_t id);
  Track* LostTrackAt(const vision::Region& region);
  Track& NewTrack();

  std::vector<Track> tracks_;
  int64_t next_id_ = 0;
};

}  // namespace lissom
