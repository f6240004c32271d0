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

// The defaults are those of MediaPipe's FaceLandmarker.
struct OneEuroOptions {
  float min_cutoff_hz = 0.05F;  // For a still point. Lower gives less jitter.
  // Added to the cutoff for a speed of one object size a second. Higher gives less lag.
  float beta = 80;
  float derivative_cutoff_hz = 1;  // Smooths the speed.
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
