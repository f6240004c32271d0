#include "lissom/vision/crop.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <random>
#include <vector>

#include "simd/targets.h"
#include "support/status_checks.h"

namespace lissom::vision {
namespace {

using Bytes = std::vector<uint8_t>;
using Rgb = std::array<double, 3>;

class Random {
 public:
  explicit Random(int seed) : engine_(seed) {}
  int Int(int low, int high) { return std::uniform_int_distribution(low, high)(engine_); }
  float Real(float low, float high) { return std::uniform_real_distribution(low, high)(engine_); }
  bool Flag() { return Int(0, 1) == 1; }

 private:
  std::mt19937 engine_;
};

// A random image in any layout. Each plane touches a page that cannot be read.
class RandomImage {
 public:
  explicit RandomImage(Random& random) {
    view = {.format = static_cast<PixelFormat>(random.Int(0, 8)),
            .width = random.Int(1, random.Flag() ? 4 : 60),
            .height = random.Int(1, random.Flag() ? 4 : 60),
            .rotation = static_cast<Rotation>(random.Int(0, 3)),
            .mirrored = random.Flag(),
            .yuv_matrix = static_cast<YuvMatrix>(random.Int(0, 2)),
            .yuv_range = static_cast<YuvRange>(random.Int(0, 1))};
    const auto step = [&] { return view.format == PixelFormat::kYuv420 ? random.Int(1, 5) : 1; };
    const int gap = PlaneCount(view.format) == 1 && random.Flag() ? random.Int(1, 6) : 0;
    AddPlane(0, BytesPerPixel(view.format), BytesPerPixel(view.format) * step() + gap, random);
    if (PlaneCount(view.format) == 2) {
      AddPlane(1, 2, 2, random);
    } else if (view.format == PixelFormat::kYuv420 && random.Flag()) {
      AddPlane(1, 2, 2, random);
      view.planes[2] = view.planes[1];
      ++view.planes[random.Int(1, 2)].data;
    } else if (PlaneCount(view.format) == 3) {
      AddPlane(1, 1, step(), random);
      AddPlane(2, 1, step(), random);
    }
  }

  ImageView view;

 private:
  void AddPlane(int index, int channels, int pixel_stride, Random& random) {
    const int width = index == 0 ? view.width : (view.width + 1) / 2;
    const int height = index == 0 ? view.height : (view.height + 1) / 2;
    const int row_bytes = (width - 1) * pixel_stride + channels;
    const int stride = row_bytes + (random.Flag() ? 0 : random.Int(1, 9));
    const size_t bytes = (height - 1) * stride + row_bytes;

    const size_t page = sysconf(_SC_PAGESIZE);
    const size_t usable = (bytes + page - 1) / page * page;
    const size_t mapped = usable + 2 * page;
    void* pages = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mappings_.emplace_back(pages, [mapped](void* address) { munmap(address, mapped); });
    uint8_t* data = static_cast<uint8_t*>(pages) + page;
    mprotect(data, usable, PROT_READ | PROT_WRITE);
    if (random.Int(0, 3) > 0) data += usable - bytes;
    std::generate_n(data, bytes, [&] { return random.Int(0, 255); });
    view.planes[index] = random.Flag() ? Plane{data, stride, pixel_stride}
                                       : Plane{data + (height - 1) * stride, -stride, pixel_stride};
  }

  std::vector<std::shared_ptr<void>> mappings_;
};

// The RGB or YUV samples of one pixel of the upright image.
Rgb Samples(const ImageView& image, int x, int y) {
  if (image.mirrored) x = image.upright_size().width - 1 - x;
  const int last_x = image.width - 1;
  const int last_y = image.height - 1;
  const int stored[4][2] = {{x, y}, {y, last_y - x}, {last_x - x, last_y - y}, {last_x - y, x}};
  const auto at = [&](int index, int channel) -> double {
    const int* position = stored[static_cast<int>(image.rotation)];
    const int divisor = index == 0 ? 1 : 2;
    const Plane& plane = image.planes[index];
    const ptrdiff_t row = position[1] / divisor;
    const ptrdiff_t column = position[0] / divisor;
    return plane.data[row * plane.row_stride + column * plane.pixel_stride + channel];
  };
  switch (image.format) {
    case PixelFormat::kRgb:
    case PixelFormat::kRgba:
      return {at(0, 0), at(0, 1), at(0, 2)};
    case PixelFormat::kBgr:
    case PixelFormat::kBgra:
      return {at(0, 2), at(0, 1), at(0, 0)};
    case PixelFormat::kGray:
      return {at(0, 0), at(0, 0), at(0, 0)};
    case PixelFormat::kNv12:
      return {at(0, 0), at(1, 0), at(1, 1)};
    case PixelFormat::kNv21:
      return {at(0, 0), at(1, 1), at(1, 0)};
    default:
      return {at(0, 0), at(1, 0), at(2, 0)};
  }
}

// With the published coefficients of BT.601, BT.709 and BT.2020.
Rgb FromYuv(const ImageView& image, const Rgb& yuv) {
  constexpr double kMatrices[3][4] = {{1.402, 0.344136, 0.714136, 1.772},
                                      {1.5748, 0.187324, 0.468124, 1.8556},
                                      {1.4746, 0.164553, 0.571353, 1.8814}};
  const double* m = kMatrices[static_cast<int>(image.yuv_matrix)];
  const bool full = image.yuv_range == YuvRange::kFull;
  const double y = full ? yuv[0] : (yuv[0] - 16) * 255 / 219;
  const double u = (yuv[1] - 128) * 255 / (full ? 255 : 224);
  const double v = (yuv[2] - 128) * 255 / (full ? 255 : 224);
  Rgb rgb = {y + m[0] * v, y - m[1] * u - m[2] * v, y + m[3] * u};
  for (double& value : rgb) value = std::clamp(value, 0.0, 255.0);
  return rgb;
}

Rgb ReferencePixel(const ImageView& image, const Region& region, const CropOptions& options,
                   Size output, int column, int row) {
  const Size size = image.upright_size();
  if (options.flip_horizontally) column = output.width - 1 - column;
  if (options.flip_vertically) row = output.height - 1 - row;
  const double across = ((column + 0.5) / output.width - 0.5) * region.width * size.width;
  const double down = ((row + 0.5) / output.height - 0.5) * region.height * size.height;
  const double angle = region.rotation;
  const double x = region.center_x * size.width + across * cos(angle) - down * sin(angle) - 0.5;
  const double y = region.center_y * size.height + across * sin(angle) + down * cos(angle) - 0.5;

  Rgb sum = {};
  double inside = 0;
  for (int tap = 0; tap < 4; ++tap) {
    const int tap_x = static_cast<int>(std::floor(x)) + tap % 2;
    const int tap_y = static_cast<int>(std::floor(y)) + tap / 2;
    const int near_x = std::clamp(tap_x, 0, size.width - 1);
    const int near_y = std::clamp(tap_y, 0, size.height - 1);
    if (options.border == Border::kZero && (near_x != tap_x || near_y != tap_y)) continue;
    const double weight = (1 - std::abs(x - tap_x)) * (1 - std::abs(y - tap_y));
    const Rgb samples = Samples(image, near_x, near_y);
    for (int c = 0; c < 3; ++c) sum[c] += weight * samples[c];
    inside += weight;
  }
  if (PlaneCount(image.format) == 1 || inside == 0) return sum;
  // Black is not zero in YUV, so convert before fading.
  const Rgb rgb = FromYuv(image, {sum[0] / inside, sum[1] / inside, sum[2] / inside});
  return {rgb[0] * inside, rgb[1] * inside, rgb[2] * inside};
}

// Every value of a crop, from 0 to 255.
std::vector<double> Reference(const ImageView& image, const Region& region,
                              const CropOptions& options, Size output, int channels) {
  std::vector<double> values;
  for (int i = 0; i < output.width * output.height; ++i) {
    const Rgb rgb =
        ReferencePixel(image, region, options, output, i % output.width, i / output.width);
    if (channels == 1) values.push_back(0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]);
    if (channels >= 3) values.insert(values.end(), rgb.begin(), rgb.end());
    if (channels == 4) values.push_back(255);
  }
  return values;
}

template <typename T>
Tensor TensorOf(std::vector<T>& values, const Shape& shape) {
  return {kDataTypeOf<T>, shape, values.data(), values.size() * sizeof(T)};
}

// The largest difference from `expected`, in pixel values, of a crop to a tensor of T.
template <typename T>
double CropError(const ImageView& image, const Region& region, const CropOptions& options,
                 const Shape& shape, const std::vector<double>& expected) {
  std::vector<T> values(expected.size());
  Tensor tensor = TensorOf(values, shape);
  EXPECT_OK(CropToTensor(image, region, options, tensor));
  double error = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double pixel =
        (values[i] - options.range_min) * 255.0 / (options.range_max - options.range_min);
    if (std::isnan(pixel)) return pixel;
    error = std::max(error, std::abs(pixel - expected[i]));
  }
  return error;
}

TEST(Crop, AgreesWithTheReferenceOnEveryTarget) {
  // Positions are floats: 1e-5 pixels, at up to 255 levels a pixel, doubled by YUV's matrix.
  constexpr double kTolerance = 0.03;
  const simd::Target original = simd::ActiveTarget();
  for (int seed = 0; seed < 600 && !HasFailure(); ++seed) {
    Random random(seed);
    const RandomImage image(random);
    const Region region = {random.Real(-0.2F, 1.2F), random.Real(-0.2F, 1.2F),
                           random.Real(0.05F, 1.5F), random.Real(0.05F, 1.5F), random.Real(-4, 4)};
    CropOptions options = {.border = random.Flag() ? Border::kZero : Border::kReplicate,
                           .flip_horizontally = random.Flag(),
                           .flip_vertically = random.Flag()};
    const int widths[] = {random.Int(1, 20), 32, random.Int(190, 420)};
    const Size output = {widths[random.Int(0, 2)], random.Int(1, 5)};
    const int channels = std::array{1, 3, 3, 4}[random.Int(0, 3)];
    const Shape shape = {1, output.height, output.width, channels};
    const std::vector<double> expected = Reference(image.view, region, options, output, channels);

    for (const simd::Target target : simd::SupportedTargets()) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", " << simd::TargetName(target)
                                        << ", " << PixelFormatName(image.view.format));
      simd::SetActiveTarget(target);
      const auto in_range = [&](float low, float high) -> const CropOptions& {
        options.range_min = low;
        options.range_max = high;
        return options;
      };
      EXPECT_LT(CropError<float>(image.view, region, in_range(-1, 3), shape, expected), kTolerance);
      const double rounded =
          seed % 2 == 0
              ? CropError<uint8_t>(image.view, region, in_range(0, 255), shape, expected)
              : CropError<int8_t>(image.view, region, in_range(-128, 127), shape, expected);
      EXPECT_LT(rounded, 0.5 + kTolerance);
    }
  }
  simd::SetActiveTarget(original);
}

Bytes Upright(const ImageView& image, PixelFormat format) {
  const Size size = image.upright_size();
  Bytes bytes(size.width * size.height * BytesPerPixel(format));
  EXPECT_OK(CropToImage(image, {}, {}, {format, size.width, size.height, bytes.data()}));
  return bytes;
}

TEST(Crop, TurnsClockwiseAndThenMirrors) {
  const Bytes pixels = {1, 2, 3,  //
                        4, 5, 6};
  ImageView image = ImageView::Contiguous(PixelFormat::kGray, pixels.data(), 3, 2);
  EXPECT_EQ(Upright(image, PixelFormat::kGray), pixels);
  image.rotation = Rotation::k90;
  EXPECT_EQ(Upright(image, PixelFormat::kGray), (Bytes{4, 1, 5, 2, 6, 3}));
  image.mirrored = true;
  EXPECT_EQ(Upright(image, PixelFormat::kGray), (Bytes{1, 4, 2, 5, 3, 6}));
}

TEST(Crop, ConvertsTheWidestAndTallestImagesExactly) {
  Bytes pixels(kMaxImageSide * 2 * 3);
  Random random(1);
  std::generate(pixels.begin(), pixels.end(), [&] { return random.Int(0, 255); });
  for (const auto [width, height] : {Size{kMaxImageSide, 2}, Size{2, kMaxImageSide}}) {
    EXPECT_EQ(Upright(ImageView::Contiguous(PixelFormat::kBgr, pixels.data(), width, height),
                      PixelFormat::kBgr),
              pixels);
  }
}

TEST(Crop, WritesPaddedBottomUpImagesInTheirOwnChannelOrder) {
  const Bytes pixels = {1, 2, 3, 4, 5, 6};
  Bytes output(10, 9);
  ASSERT_OK(CropToImage(ImageView::Contiguous(PixelFormat::kRgb, pixels.data(), 1, 2), {}, {},
                        {PixelFormat::kBgra, 1, 2, output.data() + 5, -5}));
  EXPECT_EQ(output, (Bytes{6, 5, 4, 255, 9, 3, 2, 1, 255, 9}));
}

TEST(Crop, FindsTheChromaOfAContiguousImageWithAnOddSize) {
  // 3x1 pixels: two of limited-range BT.601 red, then white.
  const Bytes expected = {254, 0, 0, 254, 0, 0, 255, 255, 255};
  const auto convert = [](PixelFormat format, const Bytes& bytes, int stride) {
    return Upright(ImageView::Contiguous(format, bytes.data(), 3, 1, stride), PixelFormat::kRgb);
  };
  EXPECT_EQ(convert(PixelFormat::kI420, {81, 81, 235, 90, 128, 240, 128}, 0), expected);
  EXPECT_EQ(convert(PixelFormat::kNv12, {81, 81, 235, 90, 240, 128, 128}, 3), expected);
  EXPECT_EQ(convert(PixelFormat::kNv21, {81, 81, 235, 0, 240, 90, 128, 128}, 4), expected);
  EXPECT_EQ(convert(PixelFormat::kI420, {81, 81, 235, 0, 0, 90, 128, 0, 240, 128}, 5), expected);
}

TEST(Crop, SurvivesTheLargestRegions) {
  const Bytes pixels(4 * 4 * 3, 7);
  const ImageView image = ImageView::Contiguous(PixelFormat::kRgb, pixels.data(), 4, 4);
  constexpr float kFar = kMaxRegionExtent;
  Bytes output(3 * 3);
  ASSERT_OK(CropToImage(image, {-kFar, kFar, kFar, kFar, 3e38F}, {},
                        {PixelFormat::kGray, 3, 3, output.data()}));
  EXPECT_EQ(output, Bytes(9, 7));
}

TEST(Crop, NamesWhatIsWrong) {
  Bytes pixels(64);
  const ImageView good = ImageView::Contiguous(PixelFormat::kRgb, pixels.data(), 4, 4);
  std::vector<float> values(12);
  const Tensor tensor = TensorOf(values, {2, 2, 3});
  const auto crop = [](const ImageView& image, const Region& region, Tensor to) {
    return CropToTensor(image, region, {}, to);
  };
  const auto sized = [&](int32_t width, int32_t height, ptrdiff_t stride = 0) {
    return Validate(
        ImageView::Contiguous(PixelFormat::kI420, pixels.data(), width, height, stride));
  };
  EXPECT_OK(crop(good, {}, tensor));
  EXPECT_ERROR(sized(0, 4), "empty");
  EXPECT_ERROR(sized(4, -1), "empty");
  EXPECT_ERROR(sized(kMaxImageSide + 1, 1), "too large");
  EXPECT_ERROR(sized(20000, 20000), "too large");
  EXPECT_ERROR(sized(INT32_MAX, INT32_MAX), "too large");
  EXPECT_ERROR(sized(4, 4, 3), "plane 0 of the 4x4 I420 image: the row stride is 3");
  EXPECT_ERROR(sized(4, 4, PTRDIFF_MIN), "limit");
  EXPECT_ERROR(sized(4, 4, 1 << 30), "limit");
  EXPECT_ERROR(Validate(ImageView{PixelFormat::kNv12, 4, 4, {Plane{pixels.data()}}}), "plane 1");
  EXPECT_ERROR(Validate(ImageView{PixelFormat::kRgb, 4, 4, {Plane{pixels.data(), 0, 2}}}),
               "pixel stride must be at least 3");
  EXPECT_ERROR(Validate(MutableImage{PixelFormat::kNv12, 4, 4, pixels.data()}), "NV12");

  const ImageView texture = {.width = 4, .height = 4, .device = {DeviceKind::kGlTexture2D, 1}};
  EXPECT_OK(Validate(texture));
  EXPECT_ERROR(crop(texture, {}, tensor), "device buffer");

  EXPECT_ERROR(crop(good, {.width = 0}, tensor), "region is empty");
  EXPECT_ERROR(crop(good, {.center_x = 1e30F}, tensor), "out of range");
  EXPECT_ERROR(crop(good, {.rotation = std::numeric_limits<float>::quiet_NaN()}, tensor),
               "out of range");
  EXPECT_ERROR(crop(good, {}, TensorOf(values, {2, 3, 2})), "channels");
  EXPECT_ERROR(crop(good, {}, TensorOf(values, {3, 3, 3})), "108 bytes");
  EXPECT_ERROR(crop(good, {}, {DataType::kInt32, {2, 2, 3}, values.data(), 48}), "float32");
}

}  // namespace
}  // namespace lissom::vision
