// Live mode: a FaceLandmarker on its own thread, for a camera that must not wait.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "lissom/tasks/face_landmarker.h"

namespace lissom {

// Lasts until the callback returns.
struct LiveFaceResult {
  int64_t timestamp_us = 0;  // Strictly increasing from one result to the next.
  Status status;             // If it is an error there are no faces, and later frames still run.
  std::span<const Face> faces;
  vision::ImageView image;     // The frame.
  int64_t dropped_frames = 0;  // So far.
};

// Lends a frame's pixels, to save copying them.
struct FrameLoan {
  // Called once if Submit succeeds, when the frame has been used or dropped: on the landmarker's
  // thread, or within a Submit. It must not call the landmarker.
  void (*release)(void* context) = nullptr;
  void* context = nullptr;
};

// One frame is being worked on and one waits. A newer frame replaces the waiting one, which counts
// as dropped; every other frame gives one result. Any thread may call these functions.
class LiveFaceLandmarker {
 public:
  // Runs on the landmarker's thread. It must not throw, or destroy the landmarker.
  using Callback = std::function<void(const LiveFaceResult&)>;

  // With image mode in `options`, faces are not tracked.
  static Result<std::unique_ptr<LiveFaceLandmarker>> Create(const FaceLandmarkerOptions& options,
                                                            Callback callback);
  // Finishes the frames that it holds; no callback comes afterwards.
  ~LiveFaceLandmarker();

  // Never waits for inference or for the callback. Copies the pixels, which must be in host memory,
  // unless they are lent. A bad image, or a timestamp that is not later than the last one accepted,
  // fails this call alone.
  Status Submit(const vision::ImageView& image, int64_t timestamp_us, FrameLoan loan = {});
  // Waits until no frame is left. Fails if called from the callback.
  Status Flush();

  int64_t dropped_frames() const;
  // As in FaceLandmarker.
  int landmark_count() const;
  bool has_blendshapes() const;
  bool has_transform() const;

 private:
  class Worker;
  explicit LiveFaceLandmarker(std::unique_ptr<Worker> worker);

  std::unique_ptr<Worker> worker_;
};

}  // namespace lissom
