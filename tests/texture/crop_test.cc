// The shader beside the CPU's crop, which tests/vision checks against the sampling rule.
#include <cmath>
#include <random>
#include <thread>

#include "app.h"
#include "lissom/vision_gl/texture_cropper.h"

namespace lissom::testing {
namespace {

using vision::CropOptions;
using vision::ImageView;
using vision::Region;

class TextureCrop : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(context_); }

  Picture Crop(const ImageView& image, vision::Size size) {
    Picture result{size.width, size.height};
    EXPECT_OK(cropper_.CropToImage(image, {}, {}, result.mutable_view()));
    return result;
  }
  Status TryCrop(const ImageView& image) {
    return cropper_.CropToImage(image, {}, {}, Picture{2, 2}.mutable_view());
  }

  App app_;
  Result<std::shared_ptr<gles::Context>> context_ = gles::Context::CreateShared();
  vision::TextureCropper cropper_{context_.ok() ? *context_ : nullptr};
};

TEST_F(TextureCrop, FollowsTheCpusRuleOnRandomRegions) {
  std::mt19937 random(8);
  const auto real = [&](float low, float high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto whole = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int round = 0; round < 200; ++round) {
    SCOPED_TRACE(round);
    const Picture picture = Picture::Noise(whole(1, 70), whole(1, 70), round + 1);
    ImageView host = picture.view();
    ImageView texture = round % 2 == 0 ? app_.Texture(picture) : app_.ExternalTexture(picture);
    texture.rotation = host.rotation = static_cast<vision::Rotation>(whole(0, 3));
    texture.mirrored = host.mirrored = whole(0, 1) == 1;
    const Region region = {real(-0.2F, 1.2F), real(-0.2F, 1.2F), real(0.05F, 2), real(0.05F, 2),
                           real(-4, 4)};
    const CropOptions options = {static_cast<vision::Border>(whole(0, 1)), -100, 155,
                                 whole(0, 1) == 1, whole(0, 1) == 1};
    constexpr int kChannels[] = {1, 3, 4};
    const Shape shape = {1, whole(1, 33), whole(1, 33), kChannels[whole(0, 2)]};

    Floats expected(shape.elements());
    Floats read_back = expected;
    Tensor tensor = {.shape = shape, .data = expected.data(), .bytes = expected.size() * 4};
    ASSERT_OK(CropToTensor(host, region, options, tensor));
    tensor.data = read_back.data();
    ASSERT_OK(cropper_.CropToTensor(texture, region, options, tensor));
    tensor.device = {DeviceKind::kGlBuffer, app_.Buffer(Floats(expected.size()))};
    ASSERT_OK(cropper_.CropToTensor(texture, region, options, tensor));
    // In levels of 255. Positions are float32, and the read-back has whole or quarter levels.
    constexpr float kPositionError = 0.02F;
    EXPECT_LE(MaxDifference(app_.Read(tensor.device.handle), expected), kPositionError);
    EXPECT_LE(MaxDifference(read_back, expected),
              (shape.back() == 3 ? 0.125F : 0.5F) + kPositionError);
  }
}

TEST_F(TextureCrop, AppliesSurfaceTexturesMatrix) {
  // The camera's buffer has the picture on its side in the top left 12x20 of its 16x32 pixels.
  const Picture buffer = Picture::Noise(16, 32);
  Picture expected{20, 12};
  for (int i = 0; i < std::ssize(expected.bytes); ++i) {
    const int x = i / 4 % 20;
    const int y = i / 4 / 20;
    expected.bytes[i] = buffer.bytes[((19 - x) * 16 + y) * 4 + i % 4];
  }
  constexpr float kS = 12.0F / 16;
  constexpr float kT = 20.0F / 32;
  for (ImageView image : {app_.ExternalTexture(buffer), app_.Texture(buffer)}) {
    image.width = 20;
    image.height = 12;
    image.texture.matrix = {0, -kT, 0, 0, -kS, 0, 0, 0, 0, 0, 1, 0, kS, kT, 0, 1};
    EXPECT_EQ(MaxDifference(Crop(image, {20, 12}), expected), 0);
    // Enlarging reaches the picture's edges, and nothing beyond them may bleed in.
    Picture enlarged{60, 36};
    ASSERT_OK(CropToImage(expected.view(), {}, {}, enlarged.mutable_view()));
    EXPECT_LE(MaxDifference(Crop(image, {60, 36}), enlarged), 1);
  }
}

TEST_F(TextureCrop, TakesTheIdentityForABottomUpTexture) {
  ImageView image = app_.Texture({1, 2, {1, 2, 3, 4, 5, 6, 7, 8}});
  image.texture.matrix = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
  EXPECT_EQ(Crop(image, {1, 2}).bytes, (std::vector<uint8_t>{5, 6, 7, 255, 1, 2, 3, 255}));
}

TEST_F(TextureCrop, CopiesAFullHdFrameExactly) {
  const Picture picture = Picture::Noise(1920, 1080);
  EXPECT_TRUE(Crop(app_.Texture(picture), {1920, 1080}).bytes == picture.bytes);
}

TEST_F(TextureCrop, WaitsForAFenceOnAnotherThread) {
  const Picture picture = Picture::Noise(9, 7);
  ImageView image = app_.Texture(picture);
  image.texture.fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  glFlush();
  std::thread([&] { EXPECT_EQ(MaxDifference(Crop(image, {9, 7}), picture), 0); }).join();
  glDeleteSync(static_cast<GLsync>(image.texture.fence));
  EXPECT_ERROR(TryCrop(image), "fence");
}

TEST_F(TextureCrop, NamesWhatIsWrongWithATexture) {
  const ImageView good = app_.Texture({4, 3});
  const auto with = [&](auto change) {
    ImageView image = good;
    change(image);
    return TryCrop(image);
  };
  EXPECT_ERROR(with([](ImageView& image) { image.device.handle = 0; }), "id is 0");
  EXPECT_ERROR(with([](ImageView& image) { image.device.handle = 999; }), "no texture 999");
  EXPECT_FALSE(glIsTexture(999));
  EXPECT_ERROR(with([](ImageView& image) { image.width = 5; }), "is 4x3, not 5x3");
  EXPECT_ERROR(with([](ImageView& image) { image.texture.matrix = {NAN}; }), "not finite");
  EXPECT_ERROR(with([](ImageView& image) { image.device.kind = DeviceKind::kGlBuffer; }),
               "must be a 2D or external");
  EXPECT_ERROR(with([](ImageView& image) { image.device.kind = DeviceKind::kGlTextureExternal; }),
               "not a GL_TEXTURE_EXTERNAL_OES");
  EXPECT_ERROR(TryCrop(app_.Texture({0, 0})), "empty");
  EXPECT_ERROR(TryCrop(Picture{2, 2}.view()), "host memory");

  Tensor tensor = {.shape = {1, 2, 2, 3}, .bytes = 48};
  tensor.device = {DeviceKind::kGlBuffer, app_.Buffer(Floats(11))};
  EXPECT_ERROR(cropper_.CropToTensor(good, {}, {}, tensor), "takes 48 bytes");
  EXPECT_OK(TryCrop(good));
}

TEST_F(TextureCrop, WorksInTheCallersContextWhateverItsStateAndLeavesItSo) {
  const Picture picture = Picture::Noise(13, 5);
  const ImageView external = app_.ExternalTexture(picture);
  app_.SetUnusualState();
  const std::vector<int64_t> state = app_.State();
  {
    const auto callers = gles::Context::FromCurrent();
    ASSERT_OK(callers);
    vision::TextureCropper cropper(*callers);
    const auto scope = gles::Scope::Enter(**callers);
    auto uploaded = vision::Texture::Create(*scope, {13, 5}, vision::PixelFormat::kRgba);
    auto cropped = vision::Texture::Create(*scope, {13, 5}, vision::PixelFormat::kRgba);
    ASSERT_OK(uploaded->Upload(*scope, picture.view()));
    ASSERT_OK(cropper.CropToTexture(external, {}, {}, *cropped));
    for (const ImageView& image : {uploaded->view(), cropped->view()}) {
      Picture result{13, 5};
      ASSERT_OK(cropper.CropToImage(image, {}, {}, result.mutable_view()));
      EXPECT_EQ(MaxDifference(result, picture), 0);
    }
    ImageView wrong = external;
    wrong.device.kind = DeviceKind::kGlTexture2D;
    EXPECT_ERROR(cropper.CropToTexture(wrong, {}, {}, *cropped), "not a GL_TEXTURE_2D");
  }
  EXPECT_EQ(app_.State(), state);
}

}  // namespace
}  // namespace lissom::testing
