#include "lissom/tasks/live_face_landmarker.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "lissom/vision/image_copy.h"
#include "tasks/timestamps.h"

namespace lissom {

class LiveFaceLandmarker::Worker {
 public:
  Worker(std::unique_ptr<FaceLandmarker> landmarker, Callback callback)
      : landmarker_(std::move(landmarker)),
        callback_(std::move(callback)),
        thread_([this] { Run(); }) {}

  void Stop() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }

  Status Submit(const vision::ImageView& image, int64_t timestamp_us, FrameLoan loan) {
    LISSOM_TRY(Validate(image));
    LISSOM_ENSURE(!image.device,
                  "live mode takes images in host memory; give a texture to video mode, on the "
                  "thread of its GL context");
    const std::scoped_lock submitting(submit_mutex_);
    LISSOM_TRY(CheckIsLater(timestamp_us, last_timestamp_us_));
    incoming_.image = loan.release != nullptr ? image : CopyImage(image, incoming_.pixels);
    incoming_.timestamp_us = timestamp_us;
    incoming_.loan = loan;
    last_timestamp_us_ = timestamp_us;
    {
      const std::scoped_lock lock(mutex_);
      std::swap(incoming_, waiting_);
      if (std::exchange(is_waiting_, true)) ++dropped_frames_;
    }
    changed_.notify_all();
    incoming_.Release();
    return OkStatus();
  }

  Status Flush() {
    if (std::this_thread::get_id() == thread_.get_id()) {
      return FailedPrecondition("the callback cannot wait for its own landmarker");
    }
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_waiting_ && !is_working_; });
    return OkStatus();
  }

  int64_t dropped_frames() const { return dropped_frames_; }
  const FaceLandmarker& landmarker() const { return *landmarker_; }

 private:
  struct Frame {
    vision::ImageView image;
    int64_t timestamp_us = 0;
    FrameLoan loan;
    std::vector<uint8_t> pixels;  // Reused from frame to frame.

    void Release() {
      if (const auto release = std::exchange(loan.release, nullptr)) release(loan.context);
    }
  };

  // Moves the waiting frame to `working_`. False once there will be no more.
  bool Next() {
    std::unique_lock lock(mutex_);
    is_working_ = false;
    changed_.notify_all();
    changed_.wait(lock, [&] { return is_waiting_ || stopping_; });
    std::swap(waiting_, working_);
    is_working_ = std::exchange(is_waiting_, false);
    return is_working_;
  }

  void Run() {
    while (Next()) {
      const Result<std::span<const Face>> faces =
          landmarker_->Process(working_.image, {.timestamp_us = working_.timestamp_us});
      callback_({.timestamp_us = working_.timestamp_us,
                 .status = faces.status(),
                 .faces = faces.ok() ? *faces : std::span<const Face>(),
                 .image = working_.image,
                 .dropped_frames = dropped_frames_});
      working_.Release();
    }
  }

  const std::unique_ptr<FaceLandmarker> landmarker_;
  const Callback callback_;
  std::atomic<int64_t> dropped_frames_ = 0;
  Frame working_;  // The thread's own.

  // Held while pixels are copied, and never taken by the thread. Guards the next two.
  std::mutex submit_mutex_;
  std::optional<int64_t> last_timestamp_us_;
  Frame incoming_;

  // Held only to swap frames. Guards the next four.
  std::mutex mutex_;
  Frame waiting_;
  bool is_waiting_ = false;
  bool is_working_ = false;
  bool stopping_ = false;
  std::condition_variable changed_;

  std::thread thread_;  // Last, so that it starts when the rest is ready.
};

LiveFaceLandmarker::LiveFaceLandmarker(std::unique_ptr<Worker> worker)
    : worker_(std::move(worker)) {}
// The last callbacks may still call this object, so they come before `worker_` is destroyed.
LiveFaceLandmarker::~LiveFaceLandmarker() { worker_->Stop(); }

Result<std::unique_ptr<LiveFaceLandmarker>> LiveFaceLandmarker::Create(
    const FaceLandmarkerOptions& options, Callback callback) {
  LISSOM_ENSURE(callback != nullptr, "live mode needs a callback");
  LISSOM_ASSIGN(auto landmarker, FaceLandmarker::Create(options));
  return std::unique_ptr<LiveFaceLandmarker>(
      new LiveFaceLandmarker(std::make_unique<Worker>(std::move(landmarker), std::move(callback))));
}

Status LiveFaceLandmarker::Submit(const vision::ImageView& image, int64_t timestamp_us,
                                  FrameLoan loan) {
  return worker_->Submit(image, timestamp_us, loan);
}

Status LiveFaceLandmarker::Flush() { return worker_->Flush(); }

int64_t LiveFaceLandmarker::dropped_frames() const { return worker_->dropped_frames(); }
int LiveFaceLandmarker::landmark_count() const { return worker_->landmarker().landmark_count(); }
bool LiveFaceLandmarker::has_blendshapes() const { return worker_->landmarker().has_blendshapes(); }
bool LiveFaceLandmarker::has_transform() const { return worker_->landmarker().has_transform(); }

}  // namespace lissom
