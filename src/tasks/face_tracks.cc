#include "tasks/face_tracks.h"

#include <algorithm>
#include <tuple>

namespace lissom {
namespace {

// A face that comes back within this time, overlapping where it was by this much, is the same one.
constexpr float kMemorySeconds = 1;
constexpr float kMinReturnOverlap = 0.2F;

}  // namespace

FaceTracks::FaceTracks(size_t max_faces, size_t landmark_count,
                       const vision::OneEuroOptions& filter)
    : tracks_(max_faces, Track{{landmark_count, filter}}) {}

FaceTracks::Track& FaceTracks::Find(int64_t id) {
  return *std::ranges::find(tracks_, id, &Track::id);
}

FaceTracks::Track* FaceTracks::LostTrackAt(const vision::Region& region) {
  Track* best = nullptr;
  float best_overlap = kMinReturnOverlap;
  for (Track& track : tracks_) {
    if (track.id == kNoId || track.is_seen) continue;
    const float overlap = OverlapOf(BoxFromRegion(region), BoxFromRegion(track.region));
    if (overlap > best_overlap) {
      best = &track;
      best_overlap = overlap;
    }
  }
  return best;
}

FaceTracks::Track& FaceTracks::NewTrack() {
  // A free one, or else the one that has been lost longest.
  Track& track = *std::ranges::max_element(tracks_, {}, [](const Track& candidate) {
    return std::tuple(!candidate.is_seen, candidate.id == kNoId, candidate.seconds_unseen);
  });
  track.id = next_id_++;
  track.smoother.Reset();
  return track;
}

void FaceTracks::Update(std::span<Face> faces, float seconds) {
  for (Track& track : tracks_) {
    if (!track.is_seen) {
      track.smoother.Reset();
      if (track.seconds_unseen + seconds > kMemorySeconds) track.id = kNoId;
    }
    track.is_seen = false;
    track.seconds_unseen += seconds;
  }
  const auto claim = [](Face& face, Track& track) {
    face.id = track.id;
    track.region = face.next_region;
    track.seconds_unseen = 0;
    track.is_seen = true;
  };
  // In three passes, so that no face takes a track to which a later one has a better claim.
  for (Face& face : faces) {
    if (face.id != kNoId) claim(face, Find(face.id));
  }
  for (Face& face : faces) {
    if (face.id != kNoId) continue;
    if (Track* track = LostTrackAt(face.next_region)) claim(face, *track);
  }
  for (Face& face : faces) {
    if (face.id == kNoId) claim(face, NewTrack());
  }
}

void FaceTracks::ForgetFaces() {
  for (Track& track : tracks_) track.id = kNoId;
}

void FaceTracks::Reset() {
  ForgetFaces();
  next_id_ = 0;
}

}  // namespace lissom
