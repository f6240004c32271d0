#include <algorithm>
#include <atomic>
#include <latch>
#include <thread>
#include <vector>

#include "lissom/c/face_landmarker.h"
#include "lissom/tasks/live_face_landmarker.h"
#include "portrait.h"

namespace lissom {
namespace {

using LiveTest = testing::PortraitTest;

FrameLoan CountedIn(int& releases) {
  return {[](void* count) { ++*static_cast<int*>(count); }, &releases};
}

TEST_F(LiveTest, KeepsTheNewestFrameWhileTheCallbackIsStuck) {
  std::latch entered(1);
  std::latch may_leave(1);
  std::vector<int64_t> times;
  std::vector<size_t> counts;
  auto created = LiveFaceLandmarker::Create({}, [&](const LiveFaceResult& result) {
    times.push_back(result.timestamp_us);
    counts.push_back(result.faces.size());
    if (times.size() == 1) entered.count_down();
    may_leave.wait();
  });
  ASSERT_OK(created);
  LiveFaceLandmarker& live = **created;
  ASSERT_OK(live.Submit(image_, 0));
  entered.wait();

  int releases = 0;
  for (int time = 1; time < 10; ++time) EXPECT_OK(live.Submit(image_, time, CountedIn(releases)));
  EXPECT_ERROR(live.Submit(image_, 9, CountedIn(releases)), "9 us is not after 9 us");
  EXPECT_ERROR(live.Submit({}, 50), "the image is empty");
  EXPECT_ERROR(live.Submit(vision::ImageView::Texture(DeviceKind::kGlTexture2D, 1, 8, 8), 50),
               "host memory");
  EXPECT_EQ(releases, 8);
  EXPECT_OK(live.Submit(image_, 10));
  std::ranges::fill(pixels_, 0);  // The landmarker has its own copy.
  EXPECT_EQ(releases, 9);
  EXPECT_EQ(live.dropped_frames(), 9);

  may_leave.count_down();
  ASSERT_OK(live.Flush());
  EXPECT_EQ(times, (std::vector<int64_t>{0, 10}));
  EXPECT_EQ(counts, (std::vector<size_t>{1, 1}));
}

TEST_F(LiveTest, EveryAcceptedFrameIsAnsweredInOrderOrCountedAsDropped) {
  std::vector<int64_t> times;
  int64_t dropped = 0;
  auto live = LiveFaceLandmarker::Create({}, [&](const LiveFaceResult& result) {
    times.push_back(result.timestamp_us);
    dropped = result.dropped_frames;
  });
  ASSERT_OK(live);
  std::atomic<int64_t> clock = 0;
  std::atomic<int64_t> accepted = 0;
  const auto camera = [&] {
    for (int frame = 0; frame < 100; ++frame)
      accepted += (*live)->Submit(image_, ++clock).ok() ? 1 : 0;
  };
  std::thread other(camera);
  camera();
  other.join();
  live->reset();
  EXPECT_EQ(std::ssize(times) + dropped, accepted);
  EXPECT_EQ(std::ranges::adjacent_find(times, std::greater_equal()), times.end());
  EXPECT_EQ(times.back(), 200);
}

TEST_F(LiveTest, WorksThroughTheCApi) {
  struct Seen {
    LissomLiveFaceLandmarker* live = nullptr;
    LissomLiveFaceResult result = {};
    LissomStatus flush = kLissomOk;
    float nose_x = 0;
    int releases = 0;
  } seen;
  const auto callback = [](void* context, const LissomLiveFaceResult* result) {
    Seen& self = *static_cast<Seen*>(context);
    self.result = *result;
    self.flush = LissomLiveFaceLandmarkerFlush(self.live, nullptr);
    if (result->result.face_count > 0) self.nose_x = result->result.faces[0].landmarks[1].x;
  };
  EXPECT_EQ(LissomLiveFaceLandmarkerCreate(nullptr, nullptr, &seen, &seen.live, nullptr),
            kLissomInvalidArgument);
  ASSERT_EQ(LissomLiveFaceLandmarkerCreate(nullptr, callback, &seen, &seen.live, nullptr),
            kLissomOk);
  const LissomImage image = {.format = kLissomPixelBgr,
                             .width = 512,
                             .height = 600,
                             .planes = {{.data = image_.planes[0].data, .row_stride = -512 * 3}}};
  const LissomFrameLoan loan = {CountedIn(seen.releases).release, &seen.releases};
  EXPECT_EQ(LissomLiveFaceLandmarkerSubmit(seen.live, &image, 7, &loan, nullptr), kLissomOk);
  EXPECT_EQ(LissomLiveFaceLandmarkerSubmit(seen.live, &image, 7, &loan, nullptr),
            kLissomInvalidArgument);
  EXPECT_EQ(LissomLiveFaceLandmarkerDroppedFrames(seen.live), 0);
  LissomLiveFaceLandmarkerDelete(seen.live);

  EXPECT_EQ(seen.result.timestamp_us, 7);
  EXPECT_EQ(seen.result.height, 600);
  EXPECT_NEAR(seen.nose_x * 512, 268, 2);  // Where MediaPipe's web build puts it.
  EXPECT_EQ(seen.flush, kLissomFailedPrecondition);
  EXPECT_EQ(seen.releases, 1);
}

}  // namespace
}  // namespace lissom
