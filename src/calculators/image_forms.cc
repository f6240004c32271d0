// Calculators between the forms of an image: ImageFrame, Image, GpuBuffer and GlTextureFrame. Also
// NodeGpu, which other nodes use for the same.
#include <utility>

#include "calculators/node_gpu.h"

namespace lissom::calculators {

absl::Status NodeGpu::DeclareImageInput(CalculatorContract* cc) {
  Declare(cc);
  Accept<ImageFrame, Image>(cc->Inputs(), "IMAGE");
  Accept<GpuBuffer>(cc->Inputs(), "IMAGE_GPU");
  return RequireOneOf(cc->Inputs(), {"IMAGE", "IMAGE_GPU"});
}

absl::Status NodeGpu::DeclareImageFilter(CalculatorContract* cc) {
  if (cc->Inputs().HasTag("IMAGE_GPU")) {
    cc->Outputs().Tag("IMAGE_GPU").Set<GpuBuffer>();
  } else {
    cc->Outputs().Tag("IMAGE").Set<ImageFrame>();
  }
  return DeclareImageInput(cc);
}

GpuResources& NodeGpu::Get(const CalculatorContext* cc) {
  if (resources_ == nullptr) {
    const ServiceBinding<GpuResources> service = cc->Service(kGpuService);
    resources_ =
        service.IsAvailable() ? service.GetObject().shared_from_this() : GpuResources::Default();
  }
  return *resources_;
}

void NodeGpu::ReportFallback(const CalculatorContext* cc, const Status& cause) {
  if (cause.ok() || std::exchange(has_warned_, true)) return;
  cc->Warn(cause.WithContext("runs on the CPU").message());
}

GpuOptions NodeGpu::OptionsForModels(const CalculatorContext* cc, bool wants_gpu) {
  if (!wants_gpu) {
    return {.context = cc->Service(kGpuService).IsAvailable() ? Get(cc).context() : nullptr};
  }
  ReportFallback(cc, Get(cc).session().status());
  return Get(cc).session().options();
}

absl::StatusOr<Image> NodeGpu::OnHost(const CalculatorContext* cc, const Image& image) {
  if (!image.UsesGpu()) return image;
  MP_ASSIGN_OR_RETURN(std::shared_ptr<const ImageFrame> frame, Get(cc).Download(image));
  return Image(std::move(frame));
}

absl::Status NodeGpu::SendImage(CalculatorContext* cc, Image image) {
  if (cc->Outputs().HasTag("IMAGE_GPU")) {
    Send(cc, "IMAGE_GPU", GpuBuffer(std::move(image)));
    return absl::OkStatus();
  }
  MP_ASSIGN_OR_RETURN(std::shared_ptr<const ImageFrame> frame, Get(cc).Download(image));
  cc->Outputs().Tag("IMAGE").AddPacket(SharePacket(std::move(frame)).At(cc->InputTimestamp()));
  return absl::OkStatus();
}

const Packet& ImageInput(const CalculatorContext* cc) {
  return cc->Inputs().Tag(cc->Inputs().HasTag("IMAGE") ? "IMAGE" : "IMAGE_GPU").Value();
}

void SendFrame(CalculatorContext* cc, ImageFrame frame) {
  if (cc->Outputs().HasTag("IMAGE")) return Send(cc, "IMAGE", std::move(frame));
  Send(cc, "IMAGE_GPU", GpuBuffer(Image(std::make_shared<ImageFrame>(std::move(frame)))));
}

namespace {

// The base of nodes with one image input.
class ImageAdapter : public CalculatorBase {
 protected:
  static absl::Status DeclareTaggedInput(CalculatorContract* cc) {
    cc->SetTimestampOffset(0);
    Accept<ImageFrame, Image, GpuBuffer>(cc->Inputs(), "IMAGE");
    Accept<ImageFrame, Image>(cc->Inputs(), "IMAGE_CPU");
    Accept<GpuBuffer>(cc->Inputs(), "IMAGE_GPU");
    return RequireOneOf(cc->Inputs(), {"IMAGE", "IMAGE_CPU", "IMAGE_GPU"});
  }
  static const Packet& Input(CalculatorContext* cc) { return cc->Inputs().begin()->Value(); }
  static void Output(CalculatorContext* cc, std::string_view tag, Packet packet) {
    cc->Outputs().Tag(tag).AddPacket(std::move(packet).At(cc->InputTimestamp()));
  }

  // Copies only an image that was not made from a frame.
  absl::Status OutputFrame(CalculatorContext* cc, std::string_view tag) {
    Packet packet = Input(cc);
    if (!packet.Holds<ImageFrame>()) {
      MP_ASSIGN_OR_RETURN(const Image image, gpu_.OnHost(cc, ImageOf(packet)));
      packet = SharePacket(image.GetImageFrameSharedPtr());
      LISSOM_REQUIRE(!packet.IsEmpty(), "{}", vision::Validate(image.view()).message());
    }
    Output(cc, tag, std::move(packet));
    return absl::OkStatus();
  }

  // With no usable GPU, the buffer shares the input's pixels.
  absl::Status OutputGpuBuffer(CalculatorContext* cc, std::string_view tag) {
    Image image = ImageOf(Input(cc));
    if (GpuResources& gpu = gpu_.Get(cc); gpu.context() != nullptr) {
      MP_RETURN_IF_ERROR(ViewOf(Input(cc)).status());
      MP_ASSIGN_OR_RETURN(image, gpu.Upload(image));
    } else {
      gpu_.ReportFallback(cc, gpu.session().status());
    }
    Send(cc, tag, GpuBuffer(std::move(image)));
    return absl::OkStatus();
  }

 private:
  NodeGpu gpu_;
};

// Shares the pixels.
class ToImageCalculator : public ImageAdapter {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Outputs().Tag("IMAGE").Set<Image>();
    return DeclareTaggedInput(cc);
  }

  absl::Status Process(CalculatorContext* cc) override {
    const Packet& input = Input(cc);
    Output(cc, "IMAGE", input.Holds<Image>() ? input : MakePacket<Image>(ImageOf(input)));
    return absl::OkStatus();
  }
};
REGISTER_CALCULATOR(ToImageCalculator);

class FromImageCalculator : public ImageAdapter {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    NodeGpu::Declare(cc);
    Accept<ImageFrame>(cc->Outputs(), "IMAGE_CPU");
    Accept<GpuBuffer>(cc->Outputs(), "IMAGE_GPU");
    Accept<bool>(cc->Outputs(), "SOURCE_ON_GPU");
    MP_RETURN_IF_ERROR(RequireOneOf(cc->Outputs(), {"IMAGE_CPU", "IMAGE_GPU"}));
    return DeclareTaggedInput(cc);
  }

  absl::Status Process(CalculatorContext* cc) override {
    Send(cc, "SOURCE_ON_GPU", !Input(cc).Holds<ImageFrame>() && ImageOf(Input(cc)).UsesGpu());
    return cc->Outputs().HasTag("IMAGE_CPU") ? OutputFrame(cc, "IMAGE_CPU")
                                             : OutputGpuBuffer(cc, "IMAGE_GPU");
  }
};
REGISTER_CALCULATOR(FromImageCalculator);

class ImagePropertiesCalculator : public ImageAdapter {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Outputs().Tag("SIZE").Set<ImageSize>();
    return DeclareTaggedInput(cc);
  }

  absl::Status Process(CalculatorContext* cc) override {
    const vision::Size size = UncheckedViewOf(Input(cc)).upright_size();
    Output(cc, "SIZE", MakePacket<ImageSize>(size.width, size.height));
    return absl::OkStatus();
  }
};
REGISTER_CALCULATOR(ImagePropertiesCalculator);

class ImageFrameToGpuBufferCalculator : public ImageAdapter {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    NodeGpu::Declare(cc);
    cc->Inputs().Index(0).SetOneOf<ImageFrame, Image>();
    cc->Outputs().Index(0).Set<GpuBuffer>();
    cc->SetTimestampOffset(0);
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override { return OutputGpuBuffer(cc, ""); }
};
REGISTER_CALCULATOR(ImageFrameToGpuBufferCalculator);

class GpuBufferToImageFrameCalculator : public ImageAdapter {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    NodeGpu::Declare(cc);
    cc->Inputs().Index(0).SetOneOf<GpuBuffer, ImageFrame>();
    cc->Outputs().Index(0).Set<ImageFrame>();
    cc->SetTimestampOffset(0);
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override { return OutputFrame(cc, ""); }
};
REGISTER_CALCULATOR(GpuBufferToImageFrameCalculator);

// Lets the application's texture into the graph, without copying it.
class GlTextureFrameCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->UseService(kGpuService);  // The default context would not see the texture.
    cc->Inputs().Tag("TEXTURE").Set<GlTextureFrame>();
    cc->Outputs().Tag("IMAGE_GPU").Set<GpuBuffer>();
    cc->SetTimestampOffset(0);
    return absl::OkStatus();
  }

  absl::Status Open(CalculatorContext* cc) override {
    gpu_ = cc->Service(kGpuService).GetObject().shared_from_this();
    return ToAbslStatus(gpu_->RequireContext());
  }

  absl::Status Process(CalculatorContext* cc) override {
    const Image& frame = cc->Inputs().Tag("TEXTURE").Get<GlTextureFrame>().image();
    LISSOM_REQUIRE(frame.UsesGpu(), "the frame is not a texture");
    MP_RETURN_IF_ERROR(vision::Validate(frame.view()));
    // Holds back the frame's release while the GPU may be reading it.
    const std::shared_ptr<const void> loan(nullptr,
                                           [gpu = gpu_, frame](auto) { gpu->WaitForCrops(); });
    Send(cc, "IMAGE_GPU", GpuBuffer(Image(frame.view(), loan)));
    return absl::OkStatus();
  }

 private:
  std::shared_ptr<GpuResources> gpu_;
};
REGISTER_CALCULATOR(GlTextureFrameCalculator);

}  // namespace
}  // namespace lissom::calculators
