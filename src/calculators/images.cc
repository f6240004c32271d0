// Calculators from images to images.
#include <algorithm>
#include <cmath>
#include <optional>

#include "calculators/node_gpu.h"
#include "lissom/vision/crop.h"
#include "lissom/vision/resize.h"
#include "mediapipe/calculators/tensor_options.pb.h"

namespace lissom::calculators {
namespace {

int32_t RoundedSide(float length) { return std::max(1, WholePixels(std::round(length))); }

absl::StatusOr<ImageFrame> FrameLike(const vision::ImageView& image, vision::Size size,
                                     BufferPool& pool) {
  MP_RETURN_IF_ERROR(vision::ValidateSize(size).WithContext("the output image"));
  return ImageFrame(FrameFormatFor(image), size.width, size.height, pool);
}

// Cuts out a rectangle, at the image's own scale.
class ImageCroppingCalculator : public CalculatorBase {
  using Options = ImageCroppingCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    PacketTypeSet& inputs = cc->Inputs();
    MP_RETURN_IF_ERROR(NodeGpu::DeclareImageFilter(cc));
    Accept<Rect>(inputs, "RECT");
    Accept<NormalizedRect>(inputs, "NORM_RECT");
    if (inputs.HasTag("WIDTH") || inputs.HasTag("HEIGHT")) {
      inputs.Tag("WIDTH").Set<int>();
      inputs.Tag("HEIGHT").Set<int>();
    }
    const auto& options = cc->Options<Options>();
    const int sources = inputs.NumEntries("RECT") + inputs.NumEntries("NORM_RECT") +
                        inputs.NumEntries("WIDTH") + (options.has_width() && options.has_height()) +
                        (options.has_norm_width() && options.has_norm_height());
    LISSOM_REQUIRE(sources == 1,
                   "give the crop as exactly one of RECT, NORM_RECT, WIDTH and HEIGHT, `width` and "
                   "`height`, or `norm_width` and `norm_height`");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (AnyInputEmpty(cc)) return absl::OkStatus();
    const auto& options = cc->Options<Options>();
    MP_ASSIGN_OR_RETURN(const vision::ImageView image, ViewOf(ImageInput(cc)));
    const vision::Size size = image.upright_size();
    vision::Region region = RequestedRegion(cc, size);
    // As in MediaPipe, an empty rectangle means the whole image.
    if (!(region.width > 0 && region.height > 0)) region = {};
    const int width = RoundedSide(region.width * size.width);
    const int height = RoundedSide(region.height * size.height);
    region.width = static_cast<float>(width) / size.width;
    region.height = static_cast<float>(height) / size.height;
    if (region.rotation == 0) {
      // On whole pixels, the crop is an exact copy.
      const auto snap = [](float center, int length, int side) {
        return (std::floor(center * side - length / 2.0F + 0.5F) + length / 2.0F) / side;
      };
      region.center_x = snap(region.center_x, width, size.width);
      region.center_y = snap(region.center_y, height, size.height);
    }
    const auto fit = [](int limit, int side) {
      return limit > 0 && limit < side ? static_cast<float>(limit) / side : 1;
    };
    const float scale =
        std::min(fit(options.output_max_width(), width), fit(options.output_max_height(), height));
    const vision::Size target = {RoundedSide(width * scale), RoundedSide(height * scale)};
    const auto border = options.border_mode() == Options::BORDER_REPLICATE
                            ? vision::Border::kReplicate
                            : vision::Border::kZero;
    if (image.device) {
      MP_ASSIGN_OR_RETURN(Image crop, gpu_.Get(cc).CropToTexture(image, region, {border}, target));
      return gpu_.SendImage(cc, std::move(crop));
    }
    MP_ASSIGN_OR_RETURN(ImageFrame frame, FrameLike(image, target, pool_));
    MP_RETURN_IF_ERROR(vision::CropToImage(image, region, {border}, frame.mutable_view()));
    SendFrame(cc, std::move(frame));
    return absl::OkStatus();
  }

 private:
  static vision::Region RequestedRegion(CalculatorContext* cc, vision::Size size) {
    if (const auto* rect = Find<NormalizedRect>(cc->Inputs(), "NORM_RECT")) return RegionOf(*rect);
    if (const auto* rect = Find<Rect>(cc->Inputs(), "RECT")) {
      const vision::Region pixels = RegionOf(*rect);
      return {pixels.center_x / size.width, pixels.center_y / size.height,
              pixels.width / size.width, pixels.height / size.height, pixels.rotation};
    }
    const auto& options = cc->Options<Options>();
    int width = options.width();
    int height = options.height();
    Update(width, cc->Inputs(), "WIDTH");
    Update(height, cc->Inputs(), "HEIGHT");
    const bool relative = options.has_norm_width() && options.has_norm_height();
    return {options.has_norm_center_x() ? options.norm_center_x() : 0.5F,
            options.has_norm_center_y() ? options.norm_center_y() : 0.5F,
            relative ? options.norm_width() : static_cast<float>(width) / size.width,
            relative ? options.norm_height() : static_cast<float>(height) / size.height,
            options.rotation()};
  }

  BufferPool pool_;
  NodeGpu gpu_;
};
REGISTER_CALCULATOR(ImageCroppingCalculator);

// Turns an image by right angles, flips it, then scales it.
class ImageTransformationCalculator : public CalculatorBase {
  using Options = ImageTransformationCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    MP_RETURN_IF_ERROR(NodeGpu::DeclareImageFilter(cc));
    for (PacketTypeSet* ports : {&cc->Inputs(), &cc->InputSidePackets()}) {
      Accept<int>(*ports, "ROTATION_DEGREES");
      Accept<bool>(*ports, "FLIP_HORIZONTALLY");
      Accept<bool>(*ports, "FLIP_VERTICALLY");
    }
    Accept<ImageSize>(cc->Inputs(), "OUTPUT_DIMENSIONS");
    Accept<std::array<int, 2>>(cc->InputSidePackets(), "OUTPUT_DIMENSIONS");
    Accept<Padding>(cc->Outputs(), "LETTERBOX_PADDING");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    options_ = &cc->Options<Options>();
    std::array<int, 2> size = {options_->output_width(), options_->output_height()};
    Update(size, cc->InputSidePackets(), "OUTPUT_DIMENSIONS");
    size_ = {size[0], size[1]};
    degrees_ = 90 * std::max(0, options_->rotation_mode() - RotationMode::ROTATION_0);
    flips_.flip_horizontally = options_->flip_horizontally();
    flips_.flip_vertically = options_->flip_vertically();
    UpdateOrientation(cc->InputSidePackets());
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    UpdateOrientation(cc->Inputs());
    Update(size_, cc->Inputs(), "OUTPUT_DIMENSIONS");
    const Packet& input = ImageInput(cc);
    if (input.IsEmpty()) return absl::OkStatus();
    LISSOM_REQUIRE(degrees_ % 90 == 0, "the rotation must be a multiple of 90 degrees, not {}",
                   degrees_);
    MP_ASSIGN_OR_RETURN(const vision::ImageView image, ViewOf(input));
    vision::Size source = image.upright_size();
    if (degrees_ % 180 != 0) std::swap(source.width, source.height);
    const vision::Size target = size_ == ImageSize() ? source : SizeOf(size_);
    MP_RETURN_IF_ERROR(vision::ValidateSize(target).WithContext("the output image"));

    const float x_scale = static_cast<float>(target.width) / source.width;
    const float y_scale = static_cast<float>(target.height) / source.height;
    vision::Size content = target;
    Padding padding = {};
    if (options_->scale_mode() == ScaleMode::FIT) {
      const float scale = std::min(x_scale, y_scale);
      content = {RoundedSide(source.width * scale), RoundedSide(source.height * scale)};
      padding[0] = padding[2] = (1 - scale / x_scale) / 2;
      padding[1] = padding[3] = (1 - scale / y_scale) / 2;
    } else if (options_->scale_mode() == ScaleMode::FILL_AND_CROP) {
      const float scale = std::max(x_scale, y_scale);
      source = {RoundedSide(target.width / scale), RoundedSide(target.height / scale)};
    }
    Send(cc, "LETTERBOX_PADDING", padding);
    if (image.device) return ScaleTexture(cc, image, source, content, target);

    MP_ASSIGN_OR_RETURN(ImageFrame frame, FrameLike(image, target, output_pool_));
    const vision::Window window{(target.width - content.width) / 2,
                                (target.height - content.height) / 2, content};
    MP_RETURN_IF_ERROR(Scale(image, source, vision::PartOf(frame.mutable_view(), window)));
    if (content != target) vision::PadAround(frame.mutable_view(), window, PaddingColor());
    SendFrame(cc, std::move(frame));
    return absl::OkStatus();
  }

 private:
  template <typename Ports>
  void UpdateOrientation(const Ports& ports) {
    Update(degrees_, ports, "ROTATION_DEGREES");
    Update(flips_.flip_horizontally, ports, "FLIP_HORIZONTALLY");
    Update(flips_.flip_vertically, ports, "FLIP_VERTICALLY");
  }

  std::optional<vision::Color> PaddingColor() const {
    const Options::Color& color = options_->padding_color();
    if (!options_->constant_padding()) return std::nullopt;
    return ColorOf(color.red(), color.green(), color.blue());
  }

  // The middle `source` pixels of the turned image.
  vision::Region Middle(const vision::ImageView& image, vision::Size source) const {
    const vision::Size size = image.upright_size();
    return {.width = static_cast<float>(source.width) / size.width,
            .height = static_cast<float>(source.height) / size.height,
            .rotation = Radians(degrees_ % 360)};
  }

  // The padding is what lies outside the image.
  absl::Status ScaleTexture(CalculatorContext* cc, const vision::ImageView& image,
                            vision::Size source, vision::Size content, vision::Size target) {
    const std::optional<vision::Color> color = content != target ? PaddingColor() : std::nullopt;
    LISSOM_REQUIRE(options_->interpolation_mode() != Options::NEAREST &&
                       (!color || color->red + color->green + color->blue == 0),
                   "a texture cannot be scaled with NEAREST, or padded in any colour but black");
    vision::Region region = Middle(image, source);
    region.width *= static_cast<float>(target.width) / content.width;
    region.height *= static_cast<float>(target.height) / content.height;
    vision::CropOptions crop = flips_;
    if (color) crop.border = vision::Border::kZero;
    MP_ASSIGN_OR_RETURN(Image scaled, gpu_.Get(cc).CropToTexture(image, region, crop, target));
    return gpu_.SendImage(cc, std::move(scaled));
  }

  // Fills `output` with the middle `source` pixels of the turned image.
  absl::Status Scale(const vision::ImageView& image, vision::Size source,
                     const vision::MutableImage& output) {
    const vision::Size size = image.upright_size();
    const vision::Region region = Middle(image, source);
    const bool nearest = options_->interpolation_mode() == Options::NEAREST;
    if (!nearest && (source.width <= output.width || source.height <= output.height)) {
      return ToAbslStatus(vision::CropToImage(image, region, flips_, output));
    }
    const auto resampling = nearest ? vision::Resampling::kNearest : vision::Resampling::kArea;
    MP_ASSIGN_OR_RETURN(ImageFrame turned, FrameLike(image, source, scratch_pool_));
    const bool as_is = source == size && degrees_ % 360 == 0 && !flips_.flip_horizontally &&
                       !flips_.flip_vertically;
    MP_RETURN_IF_ERROR(
        as_is ? CopyUpright(image, turned)
              : ToAbslStatus(vision::CropToImage(image, region, flips_, turned.mutable_view())));
    return ToAbslStatus(vision::Resize(turned.mutable_view(), resampling, output));
  }

  const Options* options_ = nullptr;
  ImageSize size_;
  int degrees_ = 0;  // Anticlockwise.
  vision::CropOptions flips_;
  BufferPool output_pool_;
  BufferPool scratch_pool_;
  NodeGpu gpu_;
};
REGISTER_CALCULATOR(ImageTransformationCalculator);

// The base of nodes that make a model's input from an image.
class TensorMaker : public CalculatorBase {
 protected:
  // A texture or a GpuBuffer gives a tensor in a GL buffer, if models can run on the GPU.
  absl::StatusOr<Tensor> Crop(CalculatorContext* cc, const vision::ImageView& image,
                              const vision::Region& region, vision::Size size, int channels) {
    const Shape shape = {1, size.height, size.width, channels};
    if (!pattern_ || !std::ranges::equal(pattern_->shape().dims, shape)) {
      MP_RETURN_IF_ERROR(vision::ValidateSize(size).WithContext("the output tensor"));
      MP_RETURN_IF_ERROR(TensorBytes(type_, shape).status());
      pattern_.emplace(type_, std::vector<int>(shape.begin(), shape.end()),
                       Tensor::QuantizationParameters(), nullptr);
    }
    if ((image.device || ImageInput(cc).Holds<GpuBuffer>()) && type_ == DataType::kFloat32) {
      GpuResources& gpu = gpu_.Get(cc);
      if (gpu.runs_models()) {
        MP_ASSIGN_OR_RETURN(Tensor tensor, gpu.CropToBuffer(image, region, crop_, shape));
        return tensor;
      }
      gpu_.ReportFallback(cc, gpu.session().status());
    }
    Buffer buffer = pool_.Acquire(pattern_->bytes());
    lissom::Tensor view{type_, shape, buffer.get(), pattern_->bytes()};
    MP_RETURN_IF_ERROR(image.device ? gpu_.Get(cc).CropToTensor(image, region, crop_, view)
                                    : vision::CropToTensor(image, region, crop_, view));
    return pattern_->WithElements(std::move(buffer));
  }

  static void SendTensor(CalculatorContext* cc, Tensor tensor) {
    if (cc->Outputs().HasTag("TENSOR")) return Send(cc, "TENSOR", std::move(tensor));
    Tensors tensors;
    tensors.push_back(std::move(tensor));
    Send(cc, cc->Outputs().HasTag("TENSORS") ? "TENSORS" : "TENSORS_GPU", std::move(tensors));
  }

  template <typename Range>
  void SetRange(DataType type, const Range& range) {
    type_ = type;
    crop_.range_min = static_cast<float>(range.min());
    crop_.range_max = static_cast<float>(range.max());
  }

  DataType type_ = DataType::kFloat32;
  vision::CropOptions crop_;

 private:
  std::optional<Tensor> pattern_;
  BufferPool pool_;
  NodeGpu gpu_;
};

// Samples NORM_RECT, or the whole image, into a tensor. MATRIX maps the tensor back to the image.
class ImageToTensorCalculator : public TensorMaker {
  using Options = ImageToTensorCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    MP_RETURN_IF_ERROR(NodeGpu::DeclareImageInput(cc));
    Accept<NormalizedRect>(cc->Inputs(), "NORM_RECT");
    Accept<Tensors>(cc->Outputs(), "TENSORS");
    Accept<Tensor>(cc->Outputs(), "TENSOR");
    Accept<Matrix4>(cc->Outputs(), "MATRIX");
    Accept<Padding>(cc->Outputs(), "LETTERBOX_PADDING");
    MP_RETURN_IF_ERROR(RequireOneOf(cc->Outputs(), {"TENSORS", "TENSOR"}));
    const auto& options = cc->Options<Options>();
    const auto& real = options.output_tensor_float_range();
    const auto& int8 = options.output_tensor_int_range();
    const auto& uint8 = options.output_tensor_uint_range();
    LISSOM_REQUIRE(real.min() < real.max() ||
                       (-128 <= int8.min() && int8.min() < int8.max() && int8.max() <= 127) ||
                       (uint8.min() < uint8.max() && uint8.max() <= 255),
                   "set a `min` below a `max` in `output_tensor_float_range`, or within 8 bits in "
                   "`output_tensor_int_range` or `output_tensor_uint_range`");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<Options>();
    if (options.has_output_tensor_int_range()) {
      SetRange(DataType::kInt8, options.output_tensor_int_range());
    } else if (options.has_output_tensor_uint_range()) {
      SetRange(DataType::kUInt8, options.output_tensor_uint_range());
    } else {
      SetRange(DataType::kFloat32, options.output_tensor_float_range());
    }
    if (options.border_mode() == Options::BORDER_ZERO) crop_.border = vision::Border::kZero;
    size_ = {options.output_tensor_width(), options.output_tensor_height()};
    keep_aspect_ratio_ = options.keep_aspect_ratio();
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (AnyInputEmpty(cc)) return absl::OkStatus();
    const auto* rect = Find<NormalizedRect>(cc->Inputs(), "NORM_RECT");
    vision::Region region = rect ? RegionOf(*rect) : vision::Region();
    // DetectionsToRectsCalculator's way to say that nothing was found.
    if (region.width == 0 && region.height == 0) return absl::OkStatus();
    MP_ASSIGN_OR_RETURN(const vision::ImageView image, ViewOf(ImageInput(cc)));
    const vision::Size image_size = image.upright_size();
    const vision::Size size = {size_.width != 0 ? size_.width : image_size.width,
                               size_.height != 0 ? size_.height : image_size.height};
    vision::Letterbox padding;
    if (keep_aspect_ratio_) padding = vision::PadToAspect(region, image_size, size);
    const int channels = image.format == vision::PixelFormat::kGray ? 1 : 3;
    MP_ASSIGN_OR_RETURN(Tensor tensor, Crop(cc, image, region, size, channels));
    SendTensor(cc, std::move(tensor));
    if (cc->Outputs().NumEntries() == 1) return absl::OkStatus();
    const vision::Affine map = vision::RegionToImage(region, image_size);
    Send(cc, "MATRIX",
         Matrix4{map.xx, map.xy, 0, map.x0, map.yx, map.yy, 0, map.y0, 0, 0, region.width, 0, 0, 0,
                 0, 1});
    Send(cc, "LETTERBOX_PADDING",
         Padding{padding.left, padding.top, padding.right, padding.bottom});
    return absl::OkStatus();
  }

 private:
  vision::Size size_;
  bool keep_aspect_ratio_ = false;
};
REGISTER_CALCULATOR(ImageToTensorCalculator);

// Turns a whole image into a tensor of its size.
class TfLiteConverterCalculator : public TensorMaker {
  using Options = TfLiteConverterCalculatorOptions;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    MP_RETURN_IF_ERROR(NodeGpu::DeclareImageInput(cc));
    for (const char* tag : {"TENSORS", "TENSORS_GPU"}) Accept<Tensors>(cc->Outputs(), tag);
    MP_RETURN_IF_ERROR(RequireOneOf(cc->Outputs(), {"TENSORS", "TENSORS_GPU"}));
    const auto& options = cc->Options<Options>();
    const int channels = options.max_num_channels();
    LISSOM_REQUIRE(channels == 1 || channels == 3 || channels == 4,
                   "`max_num_channels` must be 1, 3 or 4, not {}", channels);
    LISSOM_REQUIRE(!options.row_major_matrix(), "`row_major_matrix` is not supported");
    LISSOM_REQUIRE(!options.use_custom_normalization() || options.custom_div() > 0,
                   "`use_custom_normalization` needs a positive `custom_div`");
    return DeclareSynchronous<Options>(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    const auto& options = cc->Options<Options>();
    if (options.use_quantized_tensors()) {
      type_ = DataType::kUInt8;
      crop_.range_max = 255;
    } else if (options.use_custom_normalization()) {
      crop_.range_min = -options.custom_sub();
      crop_.range_max = 255 / options.custom_div() - options.custom_sub();
    } else if (options.has_output_tensor_float_range()) {
      SetRange(DataType::kFloat32, options.output_tensor_float_range());
    } else if (options.zero_center()) {
      crop_.range_min = -1;
    }
    crop_.flip_vertically = options.flip_vertically();
    max_channels_ = options.max_num_channels();
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    MP_ASSIGN_OR_RETURN(const vision::ImageView image, ViewOf(ImageInput(cc)));
    const int channels =
        std::min(max_channels_, ImageFrame::NumberOfChannelsForFormat(FrameFormatFor(image)));
    MP_ASSIGN_OR_RETURN(Tensor tensor, Crop(cc, image, {}, image.upright_size(), channels));
    SendTensor(cc, std::move(tensor));
    return absl::OkStatus();
  }

 private:
  int max_channels_ = 3;
};
REGISTER_CALCULATOR(TfLiteConverterCalculator);

}  // namespace
}  // namespace lissom::calculators
