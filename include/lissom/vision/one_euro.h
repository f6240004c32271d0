// The One Euro filter (Casiez, Roussel and Vogel, 2012), for landmarks: it smooths a still point
// hard, and a moving one hardly at all.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lissom/base/status.h"
#include "lissom/vision/geometry.h"
#include "lissom/vision/landmarks.h"

namespace lissom::vision {

// MediaPipe's FaceLandmarker has {0.05, 80, 1, 0}. These defaults give less jitter and less lag.
struct OneEuroOptions {
  float min_cutoff_hz = 0.25F;  // For a still point. Lower gives less jitter.
  // Added to the cutoff for a speed of one object size a second. Higher gives less lag.
  float beta = 95;
  float derivative_cutoff_hz = 1;  // Smooths the speed.
  // Speeds near or under this, in object sizes a second, are mostly noise, and count for less: a
  // speed v counts as v * v / (v + noise_speed).
  float noise_speed = 0.01F;
};

Status Validate(const OneEuroOptions& options);

// The state for one object. Allocates only when constructed.
class LandmarkSmoother {
 public:
  LandmarkSmoother(size_t landmark_count, const OneEuroOptions& options);

  // Smooths `landmarks` in place, `seconds` after the last ones. The first pass through unchanged.
  void Apply(std::span<Landmark> landmarks, Size image, float seconds);
  void Reset() { started_ = false; }

 private:
  // One coordinate, normalised.
  struct Channel {
    float raw = 0;
    float smooth = 0;
    float speed = 0;  // Object sizes a second.
  };

  OneEuroOptions options_;
  std::vector<Channel> channels_;
  bool started_ = false;
};

}  // namespace lissom::vision
