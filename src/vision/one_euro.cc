#include "lissom/vision/one_euro.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lissom::vision {
namespace {

// Beyond any use, and small enough that no product overflows.
constexpr float kMaxSetting = 1e6F;

// How much of a new sample a first-order low-pass filter takes.
float Gain(float cutoff_hz, float seconds) {
  const float turn = 2 * std::numbers::pi_v<float> * cutoff_hz * seconds;
  return turn / (turn + 1);
}

}  // namespace

Status Validate(const OneEuroOptions& options) {
  for (const float cutoff : {options.min_cutoff_hz, options.derivative_cutoff_hz}) {
    LISSOM_ENSURE(cutoff > 0 && cutoff <= kMaxSetting,
                  "a smoothing cutoff must be above 0 and at most {} Hz, not {}", kMaxSetting,
                  cutoff);
  }
  LISSOM_ENSURE(options.noise_speed >= 0, "the smoothing's noise speed must be 0 or more, not {}",
                options.noise_speed);
  LISSOM_ENSURE(options.beta >= 0 && options.beta <= kMaxSetting,
                "the smoothing beta must be from 0 to {}, not {}", kMaxSetting, options.beta);
  return OkStatus();
}

LandmarkSmoother::LandmarkSmoother(size_t landmark_count, const OneEuroOptions& options)
    : options_(options), channels_(3 * landmark_count) {}

void LandmarkSmoother::Apply(std::span<Landmark> landmarks, Size image, float seconds) {
  landmarks = landmarks.first(std::min(landmarks.size(), channels_.size() / 3));
  const Box box = BoundingBox(landmarks);
  const float object_pixels = (box.width() * image.width + box.height() * image.height) / 2;
  const bool restarts = !started_ || !(object_pixels > 1e-6F && seconds > 0);
  started_ = true;

  Channel* channel = channels_.data();
  if (restarts) {
    for (const Landmark& point : landmarks) {
      for (const float value : {point.x, point.y, point.z}) *channel++ = {value, value};
    }
    return;
  }
  const float speed_gain = Gain(options_.derivative_cutoff_hz, seconds);
  const auto filter = [&](Channel& state, float& value, float to_speed) {
    state.speed += speed_gain * ((value - state.raw) * to_speed - state.speed);
    state.raw = value;
    const float speed = std::abs(state.speed);
    const float motion = speed > 0 ? speed * speed / (speed + options_.noise_speed) : 0;
    const float cutoff = options_.min_cutoff_hz + options_.beta * motion;
    value = state.smooth += Gain(cutoff, seconds) * (value - state.smooth);
  };
  const float x_to_speed = image.width / (object_pixels * seconds);
  const float y_to_speed = image.height / (object_pixels * seconds);
  for (Landmark& point : landmarks) {
    filter(*channel++, point.x, x_to_speed);
    filter(*channel++, point.y, y_to_speed);
    filter(*channel++, point.z, x_to_speed);
  }
}

}  // namespace lissom::vision
