#include "lissom/vision_gl/texture_cropper.h"

#include <algorithm>
#include <array>

#include "vision/crop_plan.h"
#include "vision/plane_layout.h"

namespace lissom::vision {
namespace {

using Vec4 = std::array<float, 4>;

constexpr char kShader[] =
#include "shaders/crop.comp.inc"
    ;
constexpr int32_t kGroupSide = 8;
// The most that three samples can have in a word. With 8, landmarks move by 0.1% of the eye
// distance.
constexpr int32_t kFineBits = 10;

// The shader's uniform locations.
enum Uniform : uint8_t { kToX, kToY, kToS, kToT, kRange, kLuma, kCrop };

size_t RgbaBytes(Size size) { return size_t{4} * size.width * size.height; }

Vec4 ToPosition(const CropAxis& axis, int32_t size) {
  return {static_cast<float>(axis.per_column), static_cast<float>(axis.per_row),
          static_cast<float>(axis.start), static_cast<float>(size - 1)};
}

// From a position to the texture coordinate s (0) or t (1).
Vec4 ToCoordinate(const ImageView& image, int coordinate) {
  constexpr std::array<float, 16> kTopRowFirst = {1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1};
  const std::array<float, 16> matrix = image.texture.matrix.value_or(kTopRowFirst);
  const double per_x = double{matrix[coordinate]} / image.width;
  const double per_y = -double{matrix[4 + coordinate]} / image.height;
  const double top_left = double{matrix[4 + coordinate]} + matrix[12 + coordinate];
  return {static_cast<float>(per_x), static_cast<float>(per_y),
          static_cast<float>(top_left + (per_x + per_y) / 2), 0};
}

void UnpackFine(const uint32_t* words, const CropOptions& options, std::span<float> rgb) {
  constexpr uint32_t kMask = (1 << kFineBits) - 1;
  const float offset = options.range_min;
  const float scale = (options.range_max - offset) / (255 << (kFineBits - 8));
  for (size_t i = 0; i < rgb.size(); i += 3, ++words) {
    rgb[i] = static_cast<float>(*words & kMask) * scale + offset;
    rgb[i + 1] = static_cast<float>(*words >> kFineBits & kMask) * scale + offset;
    rgb[i + 2] = static_cast<float>(*words >> 2 * kFineBits & kMask) * scale + offset;
  }
}

// Only a 2D texture tells its size, and a matrix may pick any part of it.
Status CheckSize(const gles::Api& gl, const ImageView& image) {
  Size size;
  gl.GetTexLevelParameteriv(gles::kTexture2d, 0, gles::kTextureWidth, &size.width);
  gl.GetTexLevelParameteriv(gles::kTexture2d, 0, gles::kTextureHeight, &size.height);
  LISSOM_ENSURE(size.width > 0, "texture {} has no pixels", image.device.handle);
  LISSOM_ENSURE(image.texture.matrix || (size == Size{image.width, image.height}),
                "texture {} is {}x{}, not {}x{}", image.device.handle, size.width, size.height,
                image.width, image.height);
  return OkStatus();
}

}  // namespace

Status TextureCropper::CropToTensor(const ImageView& image, const Region& region,
                                    const CropOptions& options, Tensor& tensor) {
  LISSOM_ASSIGN(const Size size, CropSizeOf(tensor, options));
  LISSOM_ASSIGN(const gles::Scope scope, gles::Scope::Enter(*context_));
  if (!tensor.device) {
    const bool is_fine = tensor.type == DataType::kFloat32 && tensor.shape.back() == 3;
    LISSOM_TRY(CropToPixels(scope, image, region, options, size, is_fine ? kFineBits : 8));
    LISSOM_ASSIGN(const ImageView crop, ReadPixels(scope, size));
    if (is_fine) {
      UnpackFine(host_pixels_.data(), options, tensor.values<float>());
      return OkStatus();
    }
    return vision::CropToTensor(
        crop, {}, {.range_min = options.range_min, .range_max = options.range_max}, tensor);
  }
  LISSOM_ENSURE(tensor.device.kind == DeviceKind::kGlBuffer && tensor.type == DataType::kFloat32,
                "a crop on the GPU is float32 in a GL buffer");
  LISSOM_ASSIGN(const size_t bytes, scope.BufferBytes(tensor.device.handle));
  LISSOM_ENSURE(bytes >= tensor.bytes, "the crop takes {} bytes, but GL buffer {} has {}",
                tensor.bytes, tensor.device.handle, bytes);
  return Run(scope, image, region, options, {tensor.device.handle, size, tensor.shape.back()});
}

Status TextureCropper::CropToImage(const ImageView& image, const Region& region,
                                   const CropOptions& options, const MutableImage& output) {
  LISSOM_TRY(Validate(output).WithContext("the crop's output"));
  const Size size = {output.width, output.height};
  LISSOM_ASSIGN(const gles::Scope scope, gles::Scope::Enter(*context_));
  LISSOM_TRY(CropToPixels(scope, image, region, options, size));
  if (output.format == PixelFormat::kRgba &&
      LayoutOf(output.view(), 0).row_stride == int64_t{4} * size.width) {
    return scope.Download(pixels_.name(), 0, output.data, RgbaBytes(size));
  }
  LISSOM_ASSIGN(const ImageView crop, ReadPixels(scope, size));
  return vision::CropToImage(crop, {}, {}, output);
}

Status TextureCropper::CropToTexture(const ImageView& image, const Region& region,
                                     const CropOptions& options, Texture& output) {
  LISSOM_ENSURE(output.format() == PixelFormat::kRgba, "the crop's texture must be RGBA");
  LISSOM_ASSIGN(const gles::Scope scope, gles::Scope::Enter(*context_));
  LISSOM_TRY(CropToPixels(scope, image, region, options, output.size()));
  output.CopyFrom(scope, pixels_);
  return OkStatus();
}

Status TextureCropper::CropToPixels(const gles::Scope& scope, const ImageView& image,
                                    const Region& region, const CropOptions& options, Size size,
                                    int32_t sample_bits) {
  if (!pixels_ || pixels_.bytes() < RgbaBytes(size)) {
    LISSOM_ASSIGN(pixels_, gles::Buffer::Create(scope, RgbaBytes(size), gles::kStreamRead));
  }
  return Run(scope, image, region, options, {pixels_.name(), size, 0, sample_bits});
}

Result<ImageView> TextureCropper::ReadPixels(const gles::Scope& scope, Size size) {
  host_pixels_.resize(std::max(host_pixels_.size(), RgbaBytes(size) / 4));
  LISSOM_TRY(scope.Download(pixels_.name(), 0, host_pixels_.data(), RgbaBytes(size)));
  return ImageView::Contiguous(PixelFormat::kRgba,
                               reinterpret_cast<const uint8_t*>(host_pixels_.data()), size.width,
                               size.height);
}

Status TextureCropper::Run(const gles::Scope& scope, const ImageView& image, const Region& region,
                           const CropOptions& options, const Target& target) {
  LISSOM_TRY(Validate(image));
  LISSOM_ENSURE(image.device, "the image is in host memory, not in a texture");
  LISSOM_TRY(Validate(region));
  const bool floats = target.float_channels != 0;
  LISSOM_TRY(UseProgram(scope, image.device.kind == DeviceKind::kGlTextureExternal, floats));
  const gles::TextureStateGuard guard(scope);
  LISSOM_TRY(BindImage(scope, image));

  const gles::Api& gl = scope.gl();
  const auto set = [&](Uniform location, const Vec4& value) {
    gl.Uniform4fv(location, 1, value.data());
  };
  const auto [x, y] = CropAxes(image, region, options, target.size);
  set(kToX, ToPosition(x, image.width));
  set(kToY, ToPosition(y, image.height));
  set(kToS, ToCoordinate(image, 0));
  set(kToT, ToCoordinate(image, 1));
  if (floats) {
    set(kRange, {options.range_max - options.range_min, options.range_min});
    set(kLuma, {kLumaWeights[0], kLumaWeights[1], kLumaWeights[2]});
  }
  const int32_t crop[] = {target.size.width, target.size.height,
                          floats ? target.float_channels : target.sample_bits,
                          options.border == Border::kZero};
  gl.Uniform4iv(kCrop, 1, crop);

  scope.BindBuffer(0, target.buffer);
  scope.Barrier();  // Earlier shaders may still be using the buffer.
  const auto groups = [](int32_t side) { return (side + kGroupSide - 1) / kGroupSide; };
  scope.Dispatch(groups(target.size.width), groups(target.size.height));
  return OkStatus();
}

Status TextureCropper::UseProgram(const gles::Scope& scope, bool external, bool floats) {
  gles::Program& program = programs_[external][floats];
  if (!program) {
    constexpr char kExtension[] = "GL_OES_EGL_image_external_essl3";
    if (external && !context_->driver().Has(kExtension)) {
      return Unsupported("{} cannot read external textures: it lacks {}",
                         context_->driver().renderer, kExtension);
    }
    gles::ShaderText text;
    text.Define("EXTERNAL", int64_t{external}).Define("FLOATS", int64_t{floats});
    text.Define("GROUP_SIDE", kGroupSide).Append(kShader);
    LISSOM_ASSIGN(program, gles::Program::Build(scope, text));
  }
  program.Use(scope);
  return OkStatus();
}

Status TextureCropper::BindImage(const gles::Scope& scope, const ImageView& image) {
  const gles::Api& gl = scope.gl();
  const gles::Name id = image.device.handle;
  LISSOM_ENSURE(gl.IsTexture(id),
                "there is no texture {} in Lissom's GL context or in those that share with it", id);
  // Another context's writes show only in a texture that is bound after the wait.
  if (image.texture.fence != nullptr) LISSOM_TRY(scope.WaitFor(image.texture.fence));
  const bool external = image.device.kind == DeviceKind::kGlTextureExternal;
  const gles::Enum target = external ? gles::kTextureExternal : gles::kTexture2d;
  gl.BindTexture(target, 0);
  gl.BindTexture(target, id);
  int32_t bound = 0;
  gl.GetIntegerv(external ? gles::kTextureBindingExternal : gles::kTextureBinding2d, &bound);
  if (bound == 0) {
    gl.GetError();  // The binding's, which the caller should not find.
    return InvalidArgument("texture {} is not a {}", id,
                           external ? "GL_TEXTURE_EXTERNAL_OES" : "GL_TEXTURE_2D");
  }
  if (!external) LISSOM_TRY(CheckSize(gl, image));

  // With a sampler, the texture's own parameters neither matter nor change.
  if (!sampler_) {
    sampler_ = gles::Object::Generate(scope, gles::ObjectKind::kSampler);
    gl.SamplerParameteri(sampler_.name(), gles::kTextureMinFilter, gles::kLinear);
    gl.SamplerParameteri(sampler_.name(), gles::kTextureWrapS, gles::kClampToEdge);
    gl.SamplerParameteri(sampler_.name(), gles::kTextureWrapT, gles::kClampToEdge);
  }
  gl.BindSampler(0, sampler_.name());
  return OkStatus();
}

}  // namespace lissom::vision
