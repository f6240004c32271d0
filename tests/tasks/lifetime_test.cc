#include <malloc.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "lissom/tasks/live_face_landmarker.h"
#include "portrait.h"

namespace lissom {
namespace {

using LifetimeTest = testing::PortraitTest;

int64_t EntriesIn(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

int64_t ResidentBytes() {
  malloc_trim(0);
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

// A thread stays listed for a moment after it has been joined.
int64_t ThreadsOnceAtMost(int64_t expected) {
  for (int i = 0; i < 1000 && EntriesIn("/proc/self/task") > expected; ++i) usleep(1000);
  return EntriesIn("/proc/self/task");
}

TEST_F(LifetimeTest, MemoryThreadsAndDescriptorsStayFlat) {
  const auto cycles = [&](int count) {
    for (int cycle = 0; cycle < count; ++cycle) {
      size_t faces = 0;
      auto live = LiveFaceLandmarker::Create(
          {.threads = 1 + cycle % 2, .bundle = testing::BundlePath()},
          [&](const LiveFaceResult& result) { faces += result.faces.size(); });
      ASSERT_OK(live);
      ASSERT_OK((*live)->Submit(image_, 0));
      live->reset();
      ASSERT_EQ(faces, 1U);
      ASSERT_FALSE(
          FaceLandmarker::Create({.bundle = testing::BundlePath(), .detector_model = "absent"})
              .ok());
    }
  };
  cycles(2);
  const int64_t threads = EntriesIn("/proc/self/task");
  const int64_t descriptors = EntriesIn("/proc/self/fd");
  const int64_t resident = ResidentBytes();
  // A sanitizer holds on to freed memory, and finds leaks itself.
  cycles(LISSOM_SANITIZED ? 2 : 500);
  EXPECT_LE(ThreadsOnceAtMost(threads), threads);
  EXPECT_EQ(EntriesIn("/proc/self/fd"), descriptors);
  if (!LISSOM_SANITIZED) {
    EXPECT_LT(ResidentBytes() - resident, 1 << 20);
  }
}

}  // namespace
}  // namespace lissom
