// Textures in graphs. tests/python/texture runs MediaPipe's face configs on the GPU.
#include <atomic>
#include <cmath>
#include <string>

#include "app.h"
#include "lissom/calculators/gpu_service.h"
#include "lissom/calculators/landmark.h"

#include "lissom/graph/calculator_graph.h"
#include "lissom/host/model_file.h"
#include "support/model_builder.h"
#include "support/paths.h"

namespace lissom::testing {
namespace {

using calculators::GlTextureFrame;
using calculators::GpuBuffer;
using calculators::GpuResources;
using calculators::Image;
using calculators::ImageFrame;
using Tensors = std::vector<calculators::Tensor>;

std::string Node(const std::string& name, const std::string& input, const std::string& output,
                 const std::string& options = "", const std::string& rest = "") {
  const std::string extension = "options { [mediapipe." + name + "Options.ext] {" + options + "} }";
  return "node { calculator: '" + name + "' input_stream: '" + input + "' output_stream: '" +
         output + "' " + (options.empty() ? "" : extension) + rest + " }\n";
}

std::string TextureSource() {
  return Node("GlTextureFrameCalculator", "TEXTURE:in", "IMAGE_GPU:image");
}

// Gives a 4x4 crop, doubled.
std::string Doubling(const std::string& inference_options) {
  return TextureSource() +
         Node("ImageToTensorCalculator", "IMAGE_GPU:image", "TENSORS:crop",
              "output_tensor_width: 4 output_tensor_height: 4 "
              "output_tensor_float_range { min: 0 max: 255 }") +
         Node("InferenceCalculator", "TENSORS:crop", "TENSORS:out", inference_options,
              "input_side_packet: 'MODEL:model'");
}

// A graph from "in" to "out", on two threads of its own.
class Flow {
 public:
  Flow(const std::string& nodes, const std::shared_ptr<GpuResources>& gpu,
       const PacketMap& side_packets = {}) {
    status_ = graph_.InitializeFromText("input_stream: 'in' " + nodes);
    graph_.SetNumThreads(2);
    graph_.SetWarningHandler([](const std::string& text) { ADD_FAILURE() << text; });
    status_.Update(graph_.SetServiceObject(calculators::kGpuService, gpu));
    status_.Update(graph_.ObserveOutputStream("out", [this](const Packet& packet) {
      output_ = packet;
      return absl::OkStatus();
    }));
    status_.Update(graph_.StartRun(side_packets));
  }

  template <typename T>
  Packet Run(T input) {
    status_.Update(graph_.AddPacketToInputStream(
        "in", MakePacket<T>(std::move(input)).At(Timestamp(++time_))));
    status_.Update(graph_.WaitUntilIdle());
    return std::exchange(output_, {});
  }
  Status status() const {
    return status_.ok() ? OkStatus() : InvalidArgument("{}", status_.ToString());
  }

 private:
  absl::Status status_;
  Packet output_;
  int64_t time_ = 0;
  CalculatorGraph graph_;
};

class GpuGraph : public ::testing::Test {
 protected:
  // The graph's threads are not in the application's context, so the texture needs a fence.
  vision::ImageView Fenced(vision::ImageView texture) {
    texture.texture.fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFlush();
    return texture;
  }

  static PacketMap DoublingModel() {
    GraphSpec graph;
    const int32_t input = graph.AddInput({1, 4, 4, 3});
    graph.outputs = {graph.AddNode(BuiltinOp::kAdd, {input, input})};
    const auto file = std::make_shared<std::vector<uint8_t>>(BuildModel({graph}));
    return {{"model", MakePacket<ModelFile>(*ModelFile::Borrow(*file, file))}};
  }

  void ExpectDoubled(const Packet& packet) const {
    ASSERT_FALSE(packet.IsEmpty());
    Floats expected;
    for (size_t i = 0; i < picture_.bytes.size(); ++i) {
      if (i % 4 != 3) expected.push_back(2.0F * picture_.bytes[i]);
    }
    const float* values = packet.Get<Tensors>().at(0).GetCpuReadView().buffer<float>();
    EXPECT_LE(MaxDifference({values, values + expected.size()}, expected), 0.01);
  }

  static Picture PictureOf(const Packet& frame) {
    if (frame.IsEmpty()) return {};
    Picture picture{frame.Get<ImageFrame>().Width(), frame.Get<ImageFrame>().Height()};
    EXPECT_OK(CropToImage(frame.Get<ImageFrame>().view(), {}, {}, picture.mutable_view()));
    return picture;
  }

  App app_;
  const Picture picture_ = Picture::Noise(4, 4);
  const vision::ImageView texture_ = Fenced(app_.ExternalTexture(picture_));
  const std::shared_ptr<GpuResources> gpu_ = *GpuResources::Create();
};

TEST_F(GpuGraph, RunsAModelWhereTheOptionsOrTheTensorsSay) {
  struct Case {
    const char* options;
    GpuUse use;
    bool on_gpu;
    int read_back_bytes;
  };
  for (const Case& each : {Case{"delegate { gpu {} }", GpuUse::kPreferred, true, 192},
                           Case{"", GpuUse::kPreferred, true, 192},
                           Case{"delegate { xnnpack {} }", GpuUse::kPreferred, false, 192},
                           Case{"", GpuUse::kOff, false, 64}}) {
    SCOPED_TRACE(each.options);
    Flow flow(Doubling(each.options), *GpuResources::Create({each.use}), DoublingModel());
    ExpectDoubled(flow.Run(GlTextureFrame(texture_)));
    GlSpy spy;
    ExpectDoubled(flow.Run(GlTextureFrame(texture_)));
    EXPECT_OK(flow.status());
    const GlSpy::Totals frame = spy.Take();
    EXPECT_EQ(frame.dispatches > 1, each.on_gpu);
    EXPECT_EQ(frame.bytes_to_gpu, 0);
    EXPECT_EQ(frame.bytes_to_cpu, each.read_back_bytes);
  }
}

TEST_F(GpuGraph, ReleasesEachTextureOnceWhenNoPacketHoldsIt) {
  std::atomic<int> releases = 0;
  const auto release = [&] { ++releases; };
  {
    Flow flow(Node("GlTextureFrameCalculator", "TEXTURE:in", "IMAGE_GPU:out"), gpu_);
    Packet held = flow.Run(GlTextureFrame(texture_, release));
    EXPECT_EQ(held.Get<GpuBuffer>().image().view().device.handle, texture_.device.handle);
    EXPECT_EQ(releases, 0);
    held = {};
    EXPECT_EQ(releases, 1);

    flow.Run(GlTextureFrame(picture_.view(), release));
    EXPECT_ERROR(flow.status(), "not a texture");
    flow.Run(GlTextureFrame(texture_, release));
  }
  EXPECT_EQ(releases, 3);
  EXPECT_ERROR(Flow(Doubling(""), nullptr, DoublingModel()).status(), "lissom.gpu");
}

TEST_F(GpuGraph, UploadsAndDownloadsEveryKindOfHostImage) {
  const Picture bytes = Picture::Noise(10, 6);
  Flow flow(Node("ImageFrameToGpuBufferCalculator", "in", "image") +
                Node("GpuBufferToImageFrameCalculator", "image", "out"),
            nullptr);
  using enum vision::PixelFormat;
  for (const vision::PixelFormat format : {kRgb, kRgba, kBgr, kGray, kNv21}) {
    for (const int stride : {0, 24, 28}) {
      vision::ImageView view =
          vision::ImageView::Contiguous(format, bytes.bytes.data(), 5, 3, stride);
      view.rotation = vision::Rotation::k90;
      Picture expected{3, 5};
      ASSERT_OK(CropToImage(view, {}, {}, expected.mutable_view()));
      GlSpy spy;
      EXPECT_EQ(MaxDifference(PictureOf(flow.Run(Image(view, nullptr))), expected), 0);
      EXPECT_GE(spy.Take().bytes_to_gpu, 5 * 3 * 3);
    }
  }
  EXPECT_OK(flow.status());
}

TEST_F(GpuGraph, ImageNodesGiveWhatTheyGiveOnTheCpu) {
  const Picture picture = Picture::Noise(12, 8);
  const std::pair<const char*, const char*> kNodes[] = {
      {"ImageCroppingCalculator", "norm_width: 0.7 norm_height: 1.2 rotation: 0.4"},
      {"ImageTransformationCalculator",
       "rotation_mode: ROTATION_90 flip_vertically: true output_width: 20 output_height: 25"},
      {"ImageTransformationCalculator", "scale_mode: FIT output_width: 12 output_height: 12"},
      {"ImageTransformationCalculator",
       "scale_mode: FILL_AND_CROP output_width: 8 output_height: 8"},
      {"AnnotationOverlayCalculator", ""}};
  for (const auto& [name, options] : kNodes) {
    SCOPED_TRACE(options);
    Flow on_cpu(Node(name, "IMAGE:in", "IMAGE:out", options), nullptr);
    Flow on_gpu(TextureSource() + Node(name, "IMAGE_GPU:image", "IMAGE_GPU:result", options) +
                    Node("GpuBufferToImageFrameCalculator", "result", "out"),
                gpu_);
    EXPECT_LE(MaxDifference(PictureOf(on_gpu.Run(GlTextureFrame(Fenced(app_.Texture(picture))))),
                            PictureOf(on_cpu.Run(Image(picture.view(), nullptr)))),
              1);
    EXPECT_OK(on_gpu.status());
  }
}

TEST_F(GpuGraph, FindsLandmarksWithNoPixelReachingTheCpu) {
  LISSOM_SKIP_WITHOUT_CORPUS();
  using Faces = std::vector<calculators::NormalizedLandmarkList>;
  const Picture portrait = Picture::Portrait();
  const GlTextureFrame frame(Fenced(app_.ExternalTexture(portrait)));
  Flow on_cpu(Node("FaceLandmarkFrontCpu", "IMAGE:in", "LANDMARKS:out"), nullptr);
  Flow on_gpu(TextureSource() + Node("FaceLandmarkFrontGpu", "IMAGE:image", "LANDMARKS:out"), gpu_);
  on_cpu.Run(Image(portrait.view(), nullptr));
  on_gpu.Run(frame);
  ASSERT_OK(on_gpu.status());
  GlSpy spy;
  const Faces expected = on_cpu.Run(Image(portrait.view(), nullptr)).Get<Faces>();
  const Faces found = on_gpu.Run(frame).Get<Faces>();
  for (int i = 0; i < 468; ++i) {
    EXPECT_NEAR(found.at(0).landmark(i).x(), expected.at(0).landmark(i).x(), 1e-4);
    EXPECT_NEAR(found.at(0).landmark(i).y(), expected.at(0).landmark(i).y(), 1e-4);
  }
  EXPECT_LE(spy.Take().bytes_to_cpu, 4 * (1404 + 1) + 512);
}

TEST_F(GpuGraph, FiveHundredCyclesLeakNothing) {
  const PacketMap model = DoublingModel();
  GlSpy spy;
  int resources = 0;
  int releases = 0;
  for (int cycle = 0; cycle < 500; ++cycle) {
    if (cycle == 1) resources = ProcessResources();
    Flow flow(Doubling("delegate { gpu {} }"), *GpuResources::Create(), model);
    ExpectDoubled(flow.Run(GlTextureFrame(texture_, [&] { ++releases; })));
    ASSERT_OK(flow.status());
  }
  const GlSpy::Totals totals = spy.Take();
  EXPECT_GE(totals.dispatches, 1000);
  EXPECT_EQ(totals.objects, 0);
  EXPECT_EQ(releases, 500);
  EXPECT_LE(ProcessResources(), resources + 2);  // A joined thread may still be listed.
}

}  // namespace
}  // namespace lissom::testing
