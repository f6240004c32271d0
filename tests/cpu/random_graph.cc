#include "cpu/random_graph.h"

#include <cmath>
#include <cstdlib>

#include "lissom/host/host_interpreter.h"
#include "simd/targets.h"
#include "support/status_checks.h"

namespace lissom::testing {
namespace {

using schema::FusedActivation;
using schema::Padding;

int32_t Count(const std::vector<int32_t>& shape) { return Shape(std::span(shape)).elements(); }

int32_t OutputSize(const RandomGraph::ConvSpec& spec, int axis, int32_t input) {
  const int32_t extent = (spec.taps[axis] - 1) * spec.dilation[axis] + 1;
  return DivideRoundingUp(spec.padding == Padding::SAME ? input : input - extent + 1,
                          spec.stride[axis]);
}

#if defined(__aarch64__)
// An fp16 sum has 11 bits, and each of a few hundred terms rounds it again.
constexpr float kFastTolerance = 1e-2F;
#else
// Operands keep about 10 bits at a depth of a few hundred, and sums are exact.
constexpr float kFastTolerance = 2e-3F;
#endif

using Outputs = std::vector<std::vector<uint8_t>>;

void Run(const ModelFile& file, const HostOptions& options, Outputs& outputs) {
  auto created = HostInterpreter::Create(file, options);
  ASSERT_OK(created);
  HostInterpreter& interpreter = **created;
  std::minstd_rand random(1);
  for (int index = 0; index < interpreter.input_count(); ++index) {
    Tensor& input = interpreter.input(index);
    for (int32_t at = 0; at < input.elements(); ++at) {
      if (input.type == DataType::kFloat32) {
        input.as<float>()[at] = static_cast<float>(random() % 4001) / 1000 - 2;
      } else if (input.type == DataType::kInt16) {
        input.as<int16_t>()[at] = static_cast<int16_t>(random() >> 8);
      } else {
        input.as<uint8_t>()[at] = static_cast<uint8_t>(random() >> 8);
      }
    }
  }
  ASSERT_OK(interpreter.Invoke());
  for (int index = 0; index < interpreter.output_count(); ++index) {
    const Tensor& output = interpreter.output(index);
    outputs.emplace_back(output.as<uint8_t>(), output.as<uint8_t>() + output.bytes);
  }
}

// Float sums are taken in another order, so they agree to a few units in the last place of the
// largest value.
void ExpectClose(const std::vector<uint8_t>& actual_bytes,
                 const std::vector<uint8_t>& expected_bytes, Precision precision) {
  ASSERT_EQ(actual_bytes.size(), expected_bytes.size());
  const auto* actual = reinterpret_cast<const float*>(actual_bytes.data());
  const auto* expected = reinterpret_cast<const float*>(expected_bytes.data());
  const size_t count = actual_bytes.size() / sizeof(float);

  const float tolerance = precision == Precision::kFull ? 1e-5F : kFastTolerance;
  float largest = 1;
  for (size_t at = 0; at < count; ++at) {
    if (std::isfinite(expected[at])) largest = std::max(largest, std::fabs(expected[at]));
  }
  for (size_t at = 0; at < count; ++at) {
    if (actual[at] == expected[at] || (std::isnan(actual[at]) && std::isnan(expected[at])))
      continue;
    ASSERT_NEAR(actual[at], expected[at], tolerance * largest) << "at element " << at;
  }
}

}  // namespace

uint32_t SeedCount(uint32_t usual) {
  return std::getenv("LISSOM_TEST_ALL") != nullptr ? 10 * usual : usual;
}

int32_t RandomGraph::Between(int32_t low, int32_t high) {
  return low + static_cast<int32_t>(random_() % static_cast<uint32_t>(high - low + 1));
}

FusedActivation RandomGraph::AnyActivation() {
  return Pick({FusedActivation::NONE, FusedActivation::NONE, FusedActivation::RELU,
               FusedActivation::RELU6, FusedActivation::RELU_N1_TO_1});
}

RandomGraph::ConvSpec RandomGraph::AnyWindow(int32_t image) {
  ConvSpec spec = {.activation = AnyActivation()};
  const bool is_common = !OneIn(3);
  bool fits = true;
  for (int axis = 0; axis < 2; ++axis) {
    const bool repeats = is_common && axis == 1;
    spec.taps[axis] = repeats ? spec.taps[0] : is_common ? Pick({1, 2, 3, 3, 5}) : Between(1, 6);
    spec.stride[axis] = repeats ? spec.stride[0] : Between(1, is_common ? 2 : 3);
    spec.dilation[axis] = repeats ? spec.dilation[0] : OneIn(4) ? Between(2, 4) : 1;
    fits &= (spec.taps[axis] - 1) * spec.dilation[axis] < shape(image)[1 + axis];
  }
  if (fits && OneIn(3)) spec.padding = Padding::VALID;
  return spec;
}

void RandomGraph::Quantize(int32_t tensor, float scale) {
  if (type_ == DataType::kFloat32) return;
  graph.tensors[tensor].scales = {scale * static_cast<float>(Between(70, 140)) / 100};
  if (type_ == DataType::kInt16) return;
  const int32_t zero_point = OneIn(4) ? 0 : Between(60, 200);
  graph.tensors[tensor].zero_points = {zero_point - (type_ == DataType::kInt8 ? 128 : 0)};
}

int32_t RandomGraph::Input(std::vector<int32_t> shape) {
  const int32_t tensor = graph.AddInput(std::move(shape), type_);
  Quantize(tensor, 0.02F);
  return tensor;
}

int32_t RandomGraph::Ints(const std::vector<int32_t>& values) {
  return graph.AddConstant<int32_t>({static_cast<int32_t>(values.size())}, values);
}

int32_t RandomGraph::Constant(const std::vector<int32_t>& shape) { return Weights(shape, -1, 1); }

int32_t RandomGraph::Weights(const std::vector<int32_t>& shape, int channel_axis, int32_t depth) {
  const float range = 1.5F / std::sqrt(static_cast<float>(depth));
  const bool is_mixed = int8_weights || type_ == DataType::kInt16;
  const DataType type = is_mixed && channel_axis >= 0 ? DataType::kInt8 : type_;
  if (type == DataType::kFloat32) {
    std::vector<float> values(Count(shape));
    for (float& value : values) {
      value = Between(1, 100) <= zero_weights
                  ? 0
                  : range * static_cast<float>(Between(-1000, 1000)) / 1000;
    }
    if (!OneIn(3)) return graph.AddConstant(shape, values);
    std::vector<Half> halves;
    halves.reserve(values.size());
    for (const float value : values) halves.push_back(ToHalf(value));
    return Node(BuiltinOp::kDequantize, {graph.AddConstant(shape, halves)}, shape);
  }
  std::vector<uint8_t> bytes(Count(shape));
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(Between(0, 255));
  const int32_t tensor = graph.AddConstant(shape, bytes);
  TensorSpec& spec = graph.tensors[tensor];
  spec.type = type;
  Quantize(tensor, range / 128);
  if (type == DataType::kInt8 && channel_axis >= 0) {
    spec.scales.resize(OneIn(4) ? 1 : shape[channel_axis]);
    // Now and then a channel's multiplier is above 1, or nearly 0.
    for (float& scale : spec.scales) {
      scale = type == type_ && OneIn(40) ? Pick({3.0F, 1e-9F})
                                         : range / static_cast<float>(Between(60, 400));
    }
    spec.zero_points.assign(spec.scales.size(), 0);
    spec.quantized_axis = channel_axis;
  }
  return tensor;
}

int32_t RandomGraph::Bias(int32_t input, int32_t weights, int32_t channels) {
  if (OneIn(5)) return kNoTensor;
  if (type_ == DataType::kFloat32) return Constant({channels});
  std::vector<int32_t> values(channels);
  for (int32_t& value : values) value = Between(-9000, 9000);
  const int32_t tensor =
      type_ == DataType::kInt16 && !OneIn(4)
          ? graph.AddConstant({channels}, std::vector<int64_t>(values.begin(), values.end()))
          : Ints(values);
  for (const float scale : graph.tensors[weights].scales) {
    graph.tensors[tensor].scales.push_back(scale * graph.tensors[input].scales[0]);
  }
  return tensor;
}

int32_t RandomGraph::Node(BuiltinOp code, std::vector<int32_t> inputs, std::vector<int32_t> shape,
                          OptionsSpec options) {
  const int32_t first = inputs[0];
  const int32_t tensor = graph.AddNode(code, std::move(inputs), std::move(options), type_);
  graph.tensors[tensor].shape = std::move(shape);
  Quantize(tensor, 0.03F);
  if (code == BuiltinOp::kPad || code == BuiltinOp::kReshape || code == BuiltinOp::kMaxPool2d ||
      code == BuiltinOp::kAveragePool2d) {
    graph.tensors[tensor].scales = graph.tensors[first].scales;
    graph.tensors[tensor].zero_points = graph.tensors[first].zero_points;
  }
  return tensor;
}

int32_t RandomGraph::Conv(int32_t image, const ConvSpec& spec) {
  const std::vector<int32_t> in = shape(image);
  const bool is_depthwise = spec.outputs == 0;
  const int32_t outputs = is_depthwise ? in[3] * spec.multiplier : spec.outputs;
  const int32_t taps = spec.taps[0] * spec.taps[1];
  const int32_t filter =
      is_depthwise
          ? Weights({1, spec.taps[0], spec.taps[1], outputs}, 3, taps)
          : Weights({outputs, spec.taps[0], spec.taps[1], in[3] / spec.groups}, 0, taps * in[3]);
  return Node(is_depthwise ? BuiltinOp::kDepthwiseConv2d : BuiltinOp::kConv2d,
              {image, filter, Bias(image, filter, outputs)},
              {in[0], OutputSize(spec, 0, in[1]), OutputSize(spec, 1, in[2]), outputs},
              is_depthwise ? Options(schema::CreateDepthwiseConv2DOptions, spec.padding,
                                     spec.stride[1], spec.stride[0], spec.multiplier,
                                     spec.activation, spec.dilation[1], spec.dilation[0])
                           : Options(schema::CreateConv2DOptions, spec.padding, spec.stride[1],
                                     spec.stride[0], spec.activation, spec.dilation[1],
                                     spec.dilation[0], {}));
}

int32_t RandomGraph::TransposeConv(int32_t image) {
  const std::vector<int32_t> in = shape(image);
  const int32_t most = in[2] == 1 ? 1 : 3;
  const int32_t stride[2] = {Between(1, 3), Between(1, most)};
  const int32_t taps[2] = {Between(1, 6), OneIn(2) ? stride[1] : Between(1, 2 * most - 1)};
  const Padding padding = Pick({Padding::SAME, Padding::VALID});
  std::vector<int32_t> out = {in[0], 0, 0, OneIn(3) ? 1 : Between(1, 40)};
  for (int axis = 0; axis < 2; ++axis) {
    out[1 + axis] = (in[1 + axis] - 1) * stride[axis] + Between(0, stride[axis] - 1) +
                    (padding == Padding::SAME ? 1 : taps[axis]);
  }
  const int32_t filter = Weights({out[3], taps[0], taps[1], in[3]}, 0, 4 * in[3]);
  return Node(BuiltinOp::kTransposeConv, {Ints(out), filter, image, Bias(image, filter, out[3])},
              out,
              Options(schema::CreateTransposeConvOptions, padding, stride[1], stride[0],
                      AnyActivation(), {}));
}

int32_t RandomGraph::FullyConnected(int32_t input, int32_t depth, int32_t outputs) {
  std::vector<int32_t> out = shape(input);
  const bool keeps_axes = out.back() == depth && OneIn(2);
  if (!keeps_axes) out = {Count(out) / depth, 0};
  out.back() = outputs;
  const int32_t filter = Weights({outputs, depth}, 0, depth);
  return Node(
      BuiltinOp::kFullyConnected, {input, filter, Bias(input, filter, outputs)}, out,
      Options(schema::CreateFullyConnectedOptions, AnyActivation(), {}, keeps_axes, false, {}));
}

int32_t RandomGraph::Pool(int32_t image, BuiltinOp code, const ConvSpec& spec) {
  const std::vector<int32_t> in = shape(image);
  ConvSpec plain = spec;
  plain.dilation[0] = plain.dilation[1] = 1;
  return Node(code, {image},
              {in[0], OutputSize(plain, 0, in[1]), OutputSize(plain, 1, in[2]), in[3]},
              Options(schema::CreatePool2DOptions, spec.padding, spec.stride[1], spec.stride[0],
                      spec.taps[1], spec.taps[0], spec.activation));
}

int32_t RandomGraph::Pad(int32_t image, const std::vector<int32_t>& amounts) {
  std::vector<int32_t> out = shape(image);
  for (size_t at = 0; at < amounts.size(); ++at) out[at / 2] += amounts[at];
  return Node(BuiltinOp::kPad, {image, graph.AddConstant<int32_t>({4, 2}, amounts)}, out);
}

void RandomGraph::ExpectBackendAgrees(std::vector<int32_t> outputs) {
  graph.outputs = std::move(outputs);
  const Result<ModelFile> file = ModelFile::Copy(BuildModel({graph}));
  ASSERT_OK(file);
  Outputs expected;
  ASSERT_NO_FATAL_FAILURE(Run(*file, {.use_cpu_backend = false}, expected));
  const simd::Target usual = simd::ActiveTarget();
  for (const simd::Target target : simd::SupportedTargets()) {
    if (target == simd::Target::kBaseline && usual != target) continue;  // It has no kernels.
    SCOPED_TRACE(simd::TargetName(target));
    simd::SetActiveTarget(target);
    Outputs alone;
    Outputs threaded;
    Run(*file, {.threads = 1, .precision = precision}, alone);
    Run(*file, {.threads = 3, .precision = precision}, threaded);
    simd::SetActiveTarget(usual);
    ASSERT_EQ(alone.size(), expected.size());
    ASSERT_TRUE(alone == threaded) << "the thread count changed the result";
    for (size_t index = 0; index < expected.size(); ++index) {
      if (graph.tensors[graph.outputs[index]].type == DataType::kFloat32) {
        ASSERT_NO_FATAL_FAILURE(ExpectClose(alone[index], expected[index], precision))
            << "output " << index;
      } else {
        ASSERT_TRUE(alone[index] == expected[index]) << "output " << index;
      }
    }
  }
}

}  // namespace lissom::testing
