// Images, tensors made of them, and drawing.
#include <algorithm>
#include <numbers>

#include "lissom/vision/text.h"
#include "rig.h"

namespace lissom::calculators {
namespace {

// The first channel, with rows separated by "/".
std::string Pixels(const Packet& packet) {
  const auto& frame = packet.Get<ImageFrame>();
  std::string text;
  for (int y = 0; y < frame.Height(); ++y) {
    for (int x = 0; x < frame.Width(); ++x) {
      text += x > 0 ? " " : y > 0 ? "/" : "";
      text +=
          std::to_string(frame.PixelData()[y * frame.WidthStep() + x * frame.NumberOfChannels()]);
    }
  }
  return text;
}

Packet Sample() { return GrayOf(4, {10, 20, 30, 40, 50, 60, 70, 80}); }

TEST(Images, WrapTheCallersPixelsUntilTheLastPacketGoes) {
  uint8_t pixels[8] = {};
  bool released = false;
  {
    const Packet frame = MakePacket<ImageFrame>(ImageFormat::GRAY8, 3, 2, 4, pixels,
                                                [&](uint8_t*) { released = true; });
    const Packet image = Call{"ToImage", {{"IMAGE", frame}}, {"IMAGE"}}.Packets()[0];
    const Packet back = Call{"FromImage", {{"IMAGE", image}}, {"IMAGE_CPU"}}.Packets()[0];
    EXPECT_EQ(back.Get<ImageFrame>().PixelData(), pixels);
    EXPECT_FALSE(released);
  }
  EXPECT_TRUE(released);
}

TEST(Images, AreSeenUpright) {
  const Packet sample = Sample();
  vision::ImageView view = sample.Get<ImageFrame>().view();
  view.rotation = vision::Rotation::k90;
  const Packet turned = Of(Image(view, nullptr));
  EXPECT_EQ((Call{"ImageProperties", {{"IMAGE", turned}}, {"SIZE"}}.Text()), "[2,4]");
  EXPECT_EQ(Pixels(Call{"FromImage", {{"IMAGE", turned}}, {"IMAGE_CPU"}}.Packets()[0]),
            "50 10/60 20/70 30/80 40");
}

TEST(Images, ThatCannotBeReadAreRefusedWithTheCause) {
  Call call{
      "TfLiteConverter", {{"IMAGE", Of(ImageFrame(ImageFormat::VEC32F1, 2, 2))}}, {"TENSORS"}};
  EXPECT_TRUE(Has(call.Text(), "VEC32F1"));
  call.inputs[0].second =
      Of(Image({.width = 2, .height = 2, .device = {DeviceKind::kGlTexture2D, 1}}, nullptr));
  EXPECT_TRUE(Has(call.Text(), "GL context"));
}

TEST(BufferPool, ReusesOnlyWhatWasReleased) {
  BufferPool pool;
  Buffer first = pool.Acquire(100);
  const uint8_t* address = first.get();
  const Buffer second = pool.Acquire(100);
  EXPECT_NE(second.get(), address);
  first.reset();
  EXPECT_EQ(pool.Acquire(80).get(), address);
}

TEST(ImageCropping, CopiesTurnsAndPads) {
  const auto crop = [](const NormalizedRect& rect, const std::string& options = "") {
    return Pixels(
        Call{"ImageCropping", {{"IMAGE", Sample()}, {"NORM_RECT", Of(rect)}}, {"IMAGE"}, options}
            .Packets()[0]);
  };
  EXPECT_EQ(crop(RectOf(0.55F, 0.5F, 0.5F, 1)), "20 30/60 70");
  EXPECT_EQ(crop(RectOf(0.5F, 0.5F, 0.5F, 1, std::numbers::pi_v<float> / 2)), "30 70/20 60");
  EXPECT_EQ(crop(RectOf(0, 0.5F, 0.5F, 1)), "0 10/0 50");
  EXPECT_EQ(crop(RectOf(0, 0.5F, 0.5F, 1), "border_mode: BORDER_REPLICATE"), "10 10/50 50");
  EXPECT_EQ(crop(RectOf(0.5F, 0.5F, 1, 1), "output_max_width: 2"), "35 55");
  const Call huge{"ImageCropping", {{"IMAGE", Sample()}}, {"IMAGE"}, "width: 99999 height: 99999"};
  EXPECT_TRUE(Has(huge.Text(), "the output image"));
}

TEST(ImageTransformation, TurnsFlipsAndScales) {
  const auto transform = [](const std::string& options) {
    const std::vector<Packet> out =
        Call{"ImageTransformation", {{"IMAGE", Sample()}}, {"IMAGE", "LETTERBOX_PADDING"}, options}
            .Packets();
    return Pixels(out[0]) + " " + Text(out[1]);
  };
  EXPECT_EQ(transform("rotation_mode: ROTATION_90"), "40 80/30 70/20 60/10 50 [0,0,0,0]");
  EXPECT_EQ(transform("rotation_mode: ROTATION_90 flip_horizontally: true"),
            "80 40/70 30/60 20/50 10 [0,0,0,0]");
  EXPECT_EQ(transform("output_width: 1 output_height: 1"), "45 [0,0,0,0]");
  // A third of the width is one pixel and a third: (30 * 3 + 40) / 4 and so on, after the rows'
  // mean.
  EXPECT_EQ(transform("output_width: 3 output_height: 1"), "33 45 58 [0,0,0,0]");
  EXPECT_EQ(transform("output_width: 2 output_height: 1 interpolation_mode: NEAREST"),
            "60 80 [0,0,0,0]");
  EXPECT_EQ(transform("output_width: 2 output_height: 2 scale_mode: FILL_AND_CROP"),
            "20 30/60 70 [0,0,0,0]");
  const std::string fit = "output_width: 2 output_height: 3 scale_mode: FIT ";
  EXPECT_EQ(transform(fit + "padding_color { red: 9 green: 9 blue: 9 }"),
            "9 9/35 55/9 9 [0,0.3333,0,0.3333]");
  EXPECT_EQ(transform(fit + "constant_padding: false"), "35 55/35 55/35 55 [0,0.3333,0,0.3333]");
}

TEST(ImageToTensor, LetterboxesAndSaysHow) {
  Call call{"ImageToTensor",
            {{"IMAGE", GrayOf(2, {255, 51, 255, 51})}},
            {"TENSOR", "LETTERBOX_PADDING", "MATRIX"},
            "output_tensor_width: 4 output_tensor_height: 2 keep_aspect_ratio: true "
            "border_mode: BORDER_ZERO output_tensor_float_range { min: -1 max: 1 }"};
  EXPECT_EQ(call.Text(),
            "{type:float32,shape:[1,2,4,1],values:[-1,1,-0.6,-1,-1,1,-0.6,-1]} [0.25,0,0.25,0] "
            "[2,0,0,-0.5,0,1,0,0,0,0,2,0,0,0,0,1]");
  call.outputs = {"TENSORS"};
  call.options = "output_tensor_int_range { min: -128 max: 127 }";
  EXPECT_EQ(call.Text(), "[{type:int8,shape:[1,2,2,1],values:[127,-77,127,-77]}]");
  call.inputs.emplace_back("NORM_RECT", Of(NormalizedRect()));
  EXPECT_EQ(call.Text(), "-");
  call.options = "output_tensor_width: 4";
  EXPECT_TRUE(Has(call.Text(), "output_tensor_float_range"));
}

TEST(TfLiteConverter, NormalisesAsAsked) {
  const auto convert = [](const std::string& options) {
    return Call{"TfLiteConverter", {{"IMAGE", GrayOf(1, {0, 204})}}, {"TENSORS"}, options}.Text();
  };
  EXPECT_TRUE(Has(convert(""), "[-1,0.6]"));
  EXPECT_TRUE(Has(convert("zero_center: false flip_vertically: true"), "[0.8,0]"));
  EXPECT_TRUE(
      Has(convert("use_custom_normalization: true custom_div: 4 custom_sub: 1"), "[-1,50]"));
  EXPECT_TRUE(Has(convert("use_quantized_tensors: true"), "uint8,shape:[1,2,1,1],values:[0,204]"));
}

TEST(RenderData, DescribesDetections) {
  Detection detection = DetectionOf(0.876F, {-0.25F, 0.25F, 0.75F, 0.5F}, {0.5F, 0.5F});
  detection.add_label("Face");
  const std::string text =
      Call{"DetectionsToRenderData", {{"DETECTION", Of(detection)}}, {"RENDER_DATA"}}.Text();
  EXPECT_TRUE(Has(text, "display_text:Face,0.88,,left:0,baseline:0.3,font_height:0.045"));
  EXPECT_TRUE(Has(text, "rectangle:{left:0,top:0.25,right:0.5,bottom:0.75,normalized:true}"));
  EXPECT_TRUE(Has(text, "point:{x:0.5,y:0.5,normalized:true}"));
}

TEST(RenderData, DescribesVisibleLandmarksWithDepth) {
  NormalizedLandmarkList list = LandmarksOf({0, 0, 0, 1, 1, 1, 0.5F, 0.5F, 0.5F});
  list.mutable_landmark(2)->set_visibility(0.1F);
  const std::string text =
      Call{"LandmarksToRenderData",
           {{"NORM_LANDMARKS", Of(list)}},
           {"RENDER_DATA"},
           "landmark_connections: [0, 1, 1, 2, 0, 7, -1, 0] utilize_visibility: true "
           "visibility_threshold: 0.5"}
          .Text();
  EXPECT_TRUE(Has(text, "color1:{r:255,g:255,b:255},color2:{r:0,g:0,b:0}"));
  EXPECT_TRUE(Has(text, "point:{x:0,y:0,normalized:true},thickness:18,color:{r:255"));
  EXPECT_FALSE(Has(text, "0.5"));
}

TEST(RenderData, DescribesIrisesAndTheirDistance) {
  const Floats iris = {0.5F, 0.5F, 0, 0.6F, 0.5F, 0, 0.5F, 0.3F, 0, 0.4F, 0.5F, 0, 0.5F, 0.7F, 0};
  Floats both = iris;
  both.insert(both.end(), iris.begin(), iris.end());
  const std::string text = Call{"IrisToRenderData",
                                {{"IRIS", Of(LandmarksOf(both))},
                                 {"IMAGE_SIZE", SizeOf(200, 100)},
                                 {"LEFT_IRIS_DEPTH_MM", Of(423.0F)}},
                                {"RENDER_DATA"}}
                               .Text();
  EXPECT_TRUE(Has(text, "oval:{rectangle:{left:0.4,top:0.3,right:0.6,bottom:0.7"));
  EXPECT_TRUE(Has(text, "Left: 42 cm"));
}

TEST(AnnotationOverlay, DrawsOnACopyOrACanvas) {
  const Packet square = Call{"RectToRenderData",
                             {{"NORM_RECT", Of(RectOf(0.5F, 0.5F, 0.5F, 1))}},
                             {"RENDER_DATA"},
                             "filled: true color { r: 200 }"}
                            .Packets()[0];
  const Packet image = Sample();
  Call call{"AnnotationOverlay", {{"", square}, {"IMAGE", image}}, {"IMAGE"}};
  EXPECT_EQ(Pixels(call.Packets()[0]), "10 200 200 40/50 200 200 80");
  EXPECT_EQ(Pixels(image), Pixels(Sample()));
  call.inputs[0].second = Packet();
  EXPECT_EQ(Pixels(call.Packets()[0]), Pixels(image));
  call.inputs = {{"", square}};
  call.options = "canvas_width_px: 4 canvas_height_px: 1 canvas_color { r: 5 }";
  EXPECT_EQ(Pixels(call.Packets()[0]), "5 200 200 5");
}

TEST(Text, EveryCharacterHasAShapeOfItsOwn) {
  const auto draw = [](const std::string& text) {
    std::vector<uint8_t> pixels(32 * 32);
    vision::DrawText({vision::PixelFormat::kGray, 32, 32, pixels.data()}, text, {4, 22}, 18,
                     {{255, 255, 255}});
    return pixels;
  };
  std::map<std::vector<uint8_t>, char> shapes;
  for (char letter = ' '; letter <= '~'; ++letter) {
    EXPECT_EQ(shapes.emplace(draw({letter}), letter).first->second, letter);
  }
  EXPECT_EQ(draw("é"), draw("?"));
  EXPECT_EQ(vision::TextWidth("éa", 18), vision::TextWidth("ab", 18));
}

}  // namespace
}  // namespace lissom::calculators
