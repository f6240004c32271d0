// FaceLandmarker in a C++ loop: the baseline that bench/python.py sets the bindings against.

#include <cstddef>
#include <cstdint>

#include "lissom/tasks/face_landmarker.h"

using lissom::FaceLandmarker;

#pragma GCC visibility push(default)
extern "C" {

// With the default options. Null on failure.
FaceLandmarker* FaceLoopCreate() {
  auto landmarker = FaceLandmarker::Create();
  return landmarker.ok() ? landmarker->release() : nullptr;
}

void FaceLoopDelete(FaceLandmarker* landmarker) { delete landmarker; }

// Returns how many faces it found in `count` RGB frames that follow one another in memory.
int FaceLoopRun(FaceLandmarker* landmarker, const uint8_t* frames, int count, int width,
                int height) {
  int found = 0;
  for (int frame = 0; frame < count; ++frame, frames += ptrdiff_t{3} * width * height) {
    const auto faces = landmarker->Process(lissom::vision::ImageView::Contiguous(
        lissom::vision::PixelFormat::kRgb, frames, width, height));
    found += faces.ok() ? static_cast<int>(faces->size()) : 0;
  }
  return found;
}

}  // extern "C"
#pragma GCC visibility pop
