// What only C++ can see. Accuracy and most behaviour are tested in tests/python/face.
#include "lissom/tasks/face_landmarker.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "support/paths.h"
#include "support/status_checks.h"

namespace {

// Per thread, because a worker may still be starting up when the second frame runs.
thread_local int64_t allocations = 0;

}  // namespace

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define LISSOM_SANITIZED
#endif
#endif

// Counts every allocation: the sanitizers call a hook, and glibc's allocator can be wrapped.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
#if defined(LISSOM_SANITIZED) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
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

class FaceLandmarkerTest : public ::testing::Test {
 protected:
  // The portrait is a bitmap whose file ends with its BGR rows, bottom row first.
  void SetUp() override {
    LISSOM_SKIP_WITHOUT_CORPUS();
    constexpr int kStride = 512 * 3;
    pixels_.resize(600 * kStride);
    std::FILE* file = std::fopen(testing::CorpusPath("faces/grace_hopper.bmp").c_str(), "rb");
    ASSERT_NE(file, nullptr);
    std::fseek(file, -std::ssize(pixels_), SEEK_END);
    EXPECT_EQ(std::fread(pixels_.data(), pixels_.size(), 1, file), 1U);
    std::fclose(file);
    image_ = vision::ImageView::Contiguous(vision::PixelFormat::kBgr, &pixels_[599 * kStride], 512,
                                           600, -kStride);
  }

  std::vector<uint8_t> pixels_;
  vision::ImageView image_;
};

TEST_F(FaceLandmarkerTest, FramesAllocateNothing) {
  for (const int threads : {1, 2}) {
    const int64_t at_start = allocations;
    // With room for a second face, every frame both tracks and detects.
    auto landmarker = FaceLandmarker::Create({.max_faces = 2, .threads = threads});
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
  EXPECT_ERROR(landmarker.Process(texture), "device buffer");
  ASSERT_OK(landmarker.Process(image_));
  EXPECT_TRUE(landmarker.detections().empty());
}

}  // namespace
}  // namespace lissom
