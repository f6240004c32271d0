// What only C++ can see. Accuracy and most behaviour are tested in tests/python/face.
#include "lissom/tasks/face_landmarker.h"

#include <cerrno>
#include <cstdlib>
#include <vector>

#include "lissom/tasks/live_face_landmarker.h"
#include "portrait.h"

namespace {

// Per thread, because a worker may still be starting up when the second frame runs.
thread_local int64_t allocations = 0;

}  // namespace

// Counts every allocation: the sanitizers call a hook, and glibc's allocator can be wrapped.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
#if LISSOM_SANITIZED
[[gnu::visibility("default")]] void __sanitizer_malloc_hook(const volatile void*, size_t) {
  ++allocations;
}
#else
void* __libc_malloc(size_t);
void* __libc_memalign(size_t, size_t);

[[gnu::visibility("default")]] void* malloc(size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}

[[gnu::visibility("default")]] int posix_memalign(void** block, size_t alignment,
                                                  size_t size) noexcept {
  ++allocations;
  *block = __libc_memalign(alignment, size);
  return *block == nullptr ? ENOMEM : 0;
}
#endif
}
// NOLINTEND(bugprone-reserved-identifier)

namespace lissom {
namespace {

using FaceLandmarkerTest = testing::PortraitTest;

TEST_F(FaceLandmarkerTest, FramesAllocateNothing) {
  // With room for a second face, every frame both tracks and detects.
  for (const FaceLandmarkerOptions& options : std::vector<FaceLandmarkerOptions>{
           {.max_faces = 2},
           {.max_faces = 2, .focal_length_px = 500, .threads = 2, .bundle = testing::BundlePath()},
           {.max_faces = 2, .search = FaceSearch::kGroup, .iris_pass = true}}) {
    const int64_t at_start = allocations;
    auto landmarker = FaceLandmarker::Create(options);
    ASSERT_OK(landmarker);
    ASSERT_OK((*landmarker)->Process(image_));
    const int64_t before = allocations;
    ASSERT_GT(before, at_start);
    const auto faces = (*landmarker)->Process(image_);
    EXPECT_EQ(allocations, before);
    ASSERT_OK(faces);
    EXPECT_EQ(faces->size(), 1U);
  }
}

TEST_F(FaceLandmarkerTest, LiveFramesAllocateNothingOnceEachBufferIsUsed) {
  std::vector<int64_t> on_its_thread;
  on_its_thread.reserve(8);
  auto live = LiveFaceLandmarker::Create(
      {}, [&](const LiveFaceResult&) { on_its_thread.push_back(allocations); });
  ASSERT_OK(live);
  int64_t before = 0;
  for (int frame = 0; frame < 5; ++frame) {
    if (frame == 3) before = allocations;
    ASSERT_OK((*live)->Submit(image_, frame));
    ASSERT_OK((*live)->Flush());
  }
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(on_its_thread.front(), on_its_thread.back());
}

TEST_F(FaceLandmarkerTest, DetectsOnlyWhileAFaceIsMissing) {
  const auto model = ModelFile::Open(testing::ModelPath("face_landmark.tflite"));
  ASSERT_OK(model);
  auto created = FaceLandmarker::Create({.landmark_model = *model});
  ASSERT_OK(created);
  FaceLandmarker& landmarker = **created;
  EXPECT_EQ(landmarker.landmark_count(), 468);

  const auto faces = landmarker.Process(image_);
  ASSERT_OK(faces);
  ASSERT_EQ(faces->size(), 1U);
  ASSERT_EQ(landmarker.detections().size(), 1U);
  EXPECT_EQ(landmarker.detection_regions()[0].width, faces->front().region.width);

  const vision::ImageView texture = {
      .width = 512, .height = 600, .device = {DeviceKind::kGlTexture2D, 1}};
  EXPECT_ERROR(landmarker.Process(texture), "no EGL context is current");
  ASSERT_OK(landmarker.Process(image_));
  EXPECT_TRUE(landmarker.detections().empty());
}

}  // namespace
}  // namespace lissom
