#include "lissom/calculators/inference.h"

#include "rig.h"
#include "support/model_builder.h"

namespace lissom::calculators {
namespace {

using testing::GraphSpec;

// A custom op.
struct Triple {
  struct Params {};
  static Status Prepare(PrepareContext& context, Params& /*params*/) {
    return context.SetOutput(0, DataType::kFloat32, context.input(0).shape);
  }
  static Status Run(const Params& /*params*/, RunContext& context) {
    const float* input = context.input(0).as<float>();
    for (float& value : context.output(0).values<float>()) value = 3 * *input++;
    return OkStatus();
  }
};

Packet BlobOf(const GraphSpec& spec) {
  const std::vector<uint8_t> bytes = testing::BuildModel({spec});
  return Of(std::string(bytes.begin(), bytes.end()));
}

// Gives a - b, and a itself.
Packet Difference() {
  GraphSpec spec;
  const int32_t a = spec.AddInput({2});
  const int32_t b = spec.AddInput({2});
  spec.outputs = {spec.AddNode(BuiltinOp::kSub, {a, b}), a};
  return BlobOf(spec);
}

std::string Config(const std::string& rest = "") {
  return R"(
    node {
      calculator: 'TfLiteModelCalculator'
      input_side_packet: 'MODEL_BLOB:blob' output_side_packet: 'MODEL:model' }
    node {
      name: 'net' calculator: 'InferenceCalculator' input_side_packet: 'MODEL:model'
      input_stream: 'TENSORS:in' output_stream: 'TENSORS:out' )" +
         rest + " }";
}

// The values of the tensors in the rig's `index`-th output packet.
std::vector<Floats> Values(Rig& rig, size_t index) {
  EXPECT_EQ(rig.Error(), "");
  std::vector<Floats> values;
  for (const Tensor& tensor : rig.Packets("out").at(index).Get<std::vector<Tensor>>()) {
    const float* data = tensor.GetCpuReadView().buffer<float>();
    values.emplace_back(data, data + tensor.shape().num_elements());
  }
  return values;
}

TEST(Inference, LeavesEarlierResultsAlone) {
  Rig rig({"in"}, Config(), {"out"});
  rig.Start({{"blob", Difference()}}).Add("in", 0, TensorsOf({{5, 7}, {1, 2}}));
  rig.Add("in", 1, TensorsOf({{0, 1}, {1, 3}}));
  EXPECT_EQ(Values(rig, 0), (std::vector<Floats>{{4, 5}, {5, 7}}));
  EXPECT_EQ(Values(rig, 1), (std::vector<Floats>{{-1, -2}, {0, 1}}));
  EXPECT_TRUE(Has(rig.Add("in", 2, TensorsOf({{0, 1}, {1}})).Error(), "input 1 is float32 [2]"));
}

TEST(Inference, ReordersAndResizes) {
  Rig rig({"in"}, Config(R"(options { [mediapipe.InferenceCalculatorOptions.ext] {
    input_output_config {
      input_tensor_indices_map { model_tensor_indices: [1, 0] }
      output_tensor_indices_map { model_tensor_indices: [1, 0] } } } })"),
          {"out"});
  std::vector<Tensor> tensors;
  for (const float first : {1.0F, 8.0F}) {
    tensors.emplace_back(Tensor::ElementType::kFloat32, Tensor::Shape({3}, true));
    tensors.back().GetCpuWriteView().buffer<float>()[0] = first;
  }
  rig.Start({{"blob", Difference()}}).Add("in", 0, Of(tensors));
  EXPECT_EQ(Values(rig, 0), (std::vector<Floats>{{8, 0, 0}, {7, 0, 0}}));
}

TEST(Inference, TakesCustomOpsFromTheService) {
  GraphSpec spec;
  spec.outputs = {spec.AddCustomNode("Triple", {spec.AddInput({1})})};
  const PacketMap side = {{"blob", BlobOf(spec)}};
  EXPECT_TRUE(Has(Rig({"in"}, Config(), {}).Start(side).Error(), "Triple"));

  Rig rig({"in"}, Config(), {"out"});
  const auto settings = std::make_shared<InferenceSettings>();
  settings->resolver.AddCustom<Triple>("Triple");
  ASSERT_TRUE(rig.graph().SetServiceObject(kInferenceService, settings).ok());
  rig.Start(side).Add("in", 0, TensorsOf({{2}}));
  EXPECT_EQ(Values(rig, 0), std::vector<Floats>{{6}});
}

struct DecliningBackend final : Backend {
  bool Supports(const Subgraph& /*graph*/, int /*node*/) override {
    asked = true;
    return false;
  }
  Result<BackendKernel*> Compile(Subgraph& /*graph*/, const Partition& /*partition*/) override {
    return Unsupported("declined");
  }
  bool asked = false;
};

TEST(Inference, SaysWhenADelegateIsMissing) {
  const std::string config = Config(
      "options { [mediapipe.TfLiteInferenceCalculatorOptions.ext] { delegate { nnapi {} } } }");
  Rig plain({"in"}, config, {"out"});
  plain.Start({{"blob", Difference()}}).Add("in", 0, TensorsOf({{5, 7}, {1, 2}}));
  EXPECT_EQ(Values(plain, 0)[0], (Floats{4, 5}));
  EXPECT_EQ(plain.warnings(), Names{"net: runs on the CPU: there is no NNAPI delegate"});

  const auto backend = std::make_shared<DecliningBackend>();
  const auto settings = std::make_shared<InferenceSettings>();
  settings->make_backend = [&](const InferenceRequest& request) {
    return request.device == InferenceRequest::Device::kNnapi ? backend : nullptr;
  };
  int delegated_nodes = 0;
  settings->apply_delegate = [&](const InferenceRequest& /*request*/, Interpreter& interpreter) {
    delegated_nodes = interpreter.main_graph().node_count();
    return false;
  };
  Rig served({"in"}, config, {});
  ASSERT_TRUE(served.graph().SetServiceObject(kInferenceService, settings).ok());
  EXPECT_EQ(served.Start({{"blob", Difference()}}).Error(), "");
  EXPECT_TRUE(backend->asked);
  EXPECT_EQ(delegated_nodes, 1);
  EXPECT_EQ(served.warnings(), Names());
}

TEST(Inference, FindsAnInstalledModelByItsUpstreamPath) {
  Call call{"TfLiteInference",
            {{"TENSOR", Of(TensorOf({1, 64, 64, 3}, {}))}},
            {"TENSOR:0", "TENSOR:1"},
            "model_path: 'mediapipe/modules/iris_landmark/iris_landmark.tflite'"};
  EXPECT_EQ(call.Packets()[1].Get<Tensor>().shape().dims, (std::vector{1, 15}));
  call.inputs[0].second = Of(
      Tensor(Tensor::ElementType::kFloat32, {1, 64, 64, 3}, {DeviceKind::kGlBuffer, 1}, nullptr));
  EXPECT_TRUE(Has(call.Text(), "GL "));
  call.options = "model_path: 'no/such.tflite'";
  EXPECT_TRUE(Has(call.Text(), "no/such.tflite"));
}

TEST(Inference, FastPrecisionStaysCloseToFull) {
  Floats pixels(64 * 64 * 3);
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<float>(i % 97) / 97;
  const auto iris = [&](Precision precision) {
    Rig rig({"in"}, R"(node {
      calculator: 'InferenceCalculator' input_stream: 'TENSORS:in' output_stream: 'TENSORS:out'
      options { [mediapipe.InferenceCalculatorOptions.ext] { model_path: 'iris_landmark.tflite' } }
    })",
            {"out"});
    const auto settings = std::make_shared<InferenceSettings>();
    settings->precision = precision;
    EXPECT_TRUE(rig.graph().SetServiceObject(kInferenceService, settings).ok());
    return Values(rig.Start().Add("in", 0, TensorsOf({pixels})), 0).at(1);
  };
  const Floats full = iris(Precision::kFull);
  const Floats fast = iris(Precision::kFast);
  ASSERT_EQ(full.size(), 15U);
  for (size_t i = 0; i < full.size(); ++i) EXPECT_NEAR(fast[i], full[i], 0.25);  // Of 64 pixels.
}

TEST(Inference, RefusesBytesThatAreNoModel) {
  Rig rig({"in"}, Config(), {});
  EXPECT_TRUE(Has(rig.Start({{"blob", Of(std::string("text"))}}).Error(), "MODEL_BLOB"));
}

}  // namespace
}  // namespace lissom::calculators
