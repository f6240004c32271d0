// The Kotlin values that several classes take or give.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "jni/java.h"
#include "jni/peer.h"
#include "lissom/backends/gpu_options.h"
#include "lissom/base/precision.h"
#include "lissom/host/model_file.h"
#include "lissom/vision/image.h"
#include "lissom/vision/landmarks.h"

namespace lissom::jni {

struct RuntimeOptions {
  int threads;
  Precision precision;
  GpuOptions gpu;
};

RuntimeOptions ReadRuntimeOptions(const Object& options);

// A Model's path, or "" if it is in memory.
std::string PathOf(const Object& model);
// A Model's bytes, if it is in memory.
Object BufferOf(const Object& model);
ModelFile ReadModel(const Object& model);

// Checks that the buffers are long enough. The view is valid while `frame` is reachable.
vision::ImageView ReadFrame(const Object& frame);

// Keeps a Frame reachable, and then runs its `on_release`, which may be null.
class BorrowedFrame {
 public:
  BorrowedFrame(Peer& borrower, const Object& frame, const Object& on_release)
      : borrower_(borrower), frame_(frame.Keep()), on_release_(on_release.Keep()) {}
  BorrowedFrame(const BorrowedFrame&) = delete;
  ~BorrowedFrame() { borrower_.Release(on_release_); }

 private:
  Peer& borrower_;
  Global frame_;
  Global on_release_;
};

void CallListener(const Global& listener, const Object& result, int64_t timestamp_us);

vision::Region ReadRegion(const Object& region);
Object NewRegion(const vision::Region& region);
// `visibility` is empty, or has a value for each point.
Object NewLandmarks(std::span<const vision::Landmark> points,
                    std::span<const float> visibility = {});
// `box` is left, top, right, bottom. `keypoints` has x and y for each. `label` may be null.
Object NewDetection(float score, int32_t label_id, const Object& label, const vision::Box& box,
                    std::span<const float> keypoints);

}  // namespace lissom::jni
