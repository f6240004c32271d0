// FaceLandmarker on textures. tests/python/texture has the accuracy on every photo.
#include <cmath>
#include <cstdlib>
#include <thread>

#include "app.h"
#include "lissom/backends/gles/context.h"
#include "lissom/tasks/face_landmarker.h"
#include "support/paths.h"

namespace lissom::testing {
namespace {

using vision::ImageView;

constexpr int64_t kCropPixels = 192 * 192;
// The attention model's outputs.
constexpr int64_t kOutputBytes = 4 * (1404 + 160 + 142 + 142 + 10 + 10 + 1);

class FaceOnTexture : public ::testing::Test {
 protected:
  void SetUp() override {
    LISSOM_SKIP_WITHOUT_CORPUS();
    picture_ = Picture::Portrait();
    texture_ = app_.ExternalTexture(picture_);
    auto on_cpu = FaceLandmarker::Create();
    ASSERT_OK(on_cpu);
    const auto faces = (*on_cpu)->Process(picture_.view());
    ASSERT_EQ(faces->size(), 1U);
    expected_.assign(faces->front().landmarks.begin(), faces->front().landmarks.end());
  }

  // Starts afresh, and expects the landmarks of the CPU within 0.3% of the eye distance.
  void ExpectFace(FaceLandmarker& landmarker, const ImageView& image) {
    landmarker.Reset();
    const auto faces = landmarker.Process(image);
    ASSERT_OK(faces);
    ASSERT_EQ(faces->size(), 1U);
    const auto distance = [&](const vision::Landmark& a, const vision::Landmark& b) {
      return std::hypot((a.x - b.x) * picture_.width, (a.y - b.y) * picture_.height);
    };
    float sum = 0;
    for (size_t i = 0; i < expected_.size(); ++i) {
      sum += distance(faces->front().landmarks[i], expected_[i]);
    }
    EXPECT_LE(sum / expected_.size() / distance(expected_[33], expected_[263]), 0.003);
  }

  // What the driver is asked for while a face is followed through one more frame.
  static GlSpy::Totals TrackedFrame(FaceLandmarker& landmarker, const ImageView& image) {
    GlSpy spy;
    const auto faces = landmarker.Process(image);
    EXPECT_TRUE(faces.ok() && faces->size() == 1 && landmarker.detections().empty());
    return spy.Take();
  }

  App app_;
  Picture picture_;
  ImageView texture_;
  std::vector<vision::Landmark> expected_;
};

TEST_F(FaceOnTexture, OnTheGpuNoPixelReachesTheCpuAndTheCallersStateSurvives) {
  app_.SetUnusualState();
  const std::vector<int64_t> state = app_.State();
  {
    const auto context = gles::Context::FromCurrent();
    auto landmarker = FaceLandmarker::Create({.gpu = {GpuUse::kRequired, *context}});
    ASSERT_OK(landmarker);
    {
      GlSpy spy;
      ExpectFace(**landmarker, texture_);
      constexpr int64_t kDetectorBytes = 4 * 896 * (16 + 1);
      const GlSpy::Totals first = spy.Take();
      EXPECT_LE(first.bytes_to_cpu, kDetectorBytes + kOutputBytes + 1024);
      EXPECT_EQ(first.read_backs, 2);
    }
    const gles::Counters before = (*context)->counters();
    const GlSpy::Totals tracked = TrackedFrame(**landmarker, texture_);
    EXPECT_EQ(tracked.bytes_to_gpu, 0);
    EXPECT_EQ(tracked.read_backs, 1);
    EXPECT_GE(tracked.bytes_to_cpu, kOutputBytes);
    EXPECT_LE(tracked.bytes_to_cpu, kOutputBytes + 512);  // The outputs may be padded.
    EXPECT_LE(tracked.dispatches, 100 + 1);               // The crop is one.
    EXPECT_EQ(tracked.objects, 0);
    // The benchmark reports these counters.
    const gles::Counters after = (*context)->counters();
    EXPECT_EQ(after.dispatches - before.dispatches, static_cast<uint64_t>(tracked.dispatches));
    EXPECT_EQ(after.downloaded_bytes - before.downloaded_bytes,
              static_cast<uint64_t>(tracked.bytes_to_cpu));

    ExpectFace(**landmarker, picture_.view());
    EXPECT_EQ(TrackedFrame(**landmarker, picture_.view()).bytes_to_gpu, kCropPixels * 3 * 4);
    EXPECT_EQ(app_.State(), state);
  }
  EXPECT_EQ(app_.State(), state);
}

TEST_F(FaceOnTexture, OnTheCpuOnlyTheCropIsReadBack) {
  auto landmarker = FaceLandmarker::Create();
  ExpectFace(**landmarker, texture_);
  const GlSpy::Totals tracked = TrackedFrame(**landmarker, texture_);
  EXPECT_EQ(tracked.dispatches, 1);
  EXPECT_EQ(tracked.bytes_to_gpu, 0);
  EXPECT_EQ(tracked.bytes_to_cpu, kCropPixels * 4);
}

TEST_F(FaceOnTexture, FollowsTheCallingThreadsContext) {
  for (const GpuUse use : {GpuUse::kOff, GpuUse::kRequired}) {
    app_.Leave();
    auto landmarker = FaceLandmarker::Create({.gpu = {use}});
    ASSERT_OK(landmarker);
    EXPECT_ERROR((*landmarker)->Process(texture_), "no EGL context is current");
    app_.MakeCurrent();
    ExpectFace(**landmarker, texture_);
    // Once it shares with that context, any thread will do.
    std::thread([&] { ExpectFace(**landmarker, texture_); }).join();
    if (use == GpuUse::kRequired) continue;
    const App unrelated;
    ExpectFace(**landmarker, unrelated.Texture(picture_));
  }
}

TEST_F(FaceOnTexture, CreatingAndClosingLeaksNothing) {
  const char* all = std::getenv("LISSOM_TEST_ALL");
  const int cycles = all != nullptr && all[0] == '1' ? 500 : 2;
  GlSpy spy;
  int resources = 0;
  for (int cycle = 0; cycle < cycles; ++cycle) {
    if (cycle == 1) resources = ProcessResources();
    auto landmarker = FaceLandmarker::Create({.gpu = {GpuUse::kRequired}});
    ASSERT_OK(landmarker);
    ExpectFace(**landmarker, texture_);
  }
  EXPECT_EQ(spy.Take().objects, 0);
  EXPECT_EQ(ProcessResources(), resources);
}

}  // namespace
}  // namespace lissom::testing
