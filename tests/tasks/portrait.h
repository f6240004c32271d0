#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "lissom/vision/image.h"
#include "support/paths.h"
#include "support/status_checks.h"

namespace lissom::testing {

inline std::string BundlePath() { return CorpusPath("models/face_landmarker.task"); }

class PortraitTest : public ::testing::Test {
 protected:
  // The portrait is a bitmap whose file ends with its BGR rows, bottom row first.
  void SetUp() override {
    LISSOM_SKIP_WITHOUT_CORPUS();
    constexpr int kStride = 512 * 3;
    pixels_.resize(600 * kStride);
    std::FILE* file = std::fopen(CorpusPath("faces/grace_hopper.bmp").c_str(), "rb");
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

}  // namespace lissom::testing
