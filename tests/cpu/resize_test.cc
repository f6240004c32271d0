// Packed weights that outlast a resize, against those of an interpreter that has just been made.

#include <gtest/gtest.h>

#include <cstring>

#include "cpu/random_graph.h"
#include "lissom/host/host_interpreter.h"
#include "support/status_checks.h"

namespace lissom::testing {
namespace {

using Bytes = std::vector<uint8_t>;

std::unique_ptr<HostInterpreter> Load(const Bytes& model, Precision precision = Precision::kFull) {
  auto interpreter =
      HostInterpreter::CreateUnprepared(*ModelFile::Borrow(model), {.precision = precision});
  EXPECT_OK(interpreter);
  return *std::move(interpreter);
}

Bytes RunAt(HostInterpreter& interpreter, const Shape& shape) {
  EXPECT_OK(interpreter.ResizeInput(0, shape));
  EXPECT_OK(interpreter.Prepare());
  Tensor& input = interpreter.input(0);
  for (int32_t at = 0; at < input.elements(); ++at) {
    if (input.type == DataType::kFloat32) {
      input.as<float>()[at] = static_cast<float>(at % 37) / 9 - 2;
    } else {
      input.as<uint8_t>()[at] = static_cast<uint8_t>(at * 37);
    }
  }
  EXPECT_OK(interpreter.Invoke());
  const Tensor& output = interpreter.output(0);
  return {output.as<uint8_t>(), output.as<uint8_t>() + output.bytes};
}

Bytes TwoLayers() {
  RandomGraph g(1, DataType::kFloat32);
  g.graph.outputs = {g.FullyConnected(g.FullyConnected(g.Input({1, 96}), 96, 200), 200, 80)};
  return BuildModel({g.graph});
}

TEST(CpuResize, GivesWhatANewInterpreterDoes) {
  for (uint32_t seed = 0; seed < SeedCount(24); ++seed) {
    SCOPED_TRACE(seed);
    RandomGraph g(seed, seed % 3 == 0 ? DataType::kInt8 : DataType::kFloat32);
    g.int8_weights = seed % 6 == 1;
    g.zero_weights = g.Pick({0, 0, 90});
    const Precision precision = g.Pick({Precision::kFull, Precision::kFast});
    const int32_t channels = AnyChannels(g);
    int32_t image =
        g.Conv(g.Input({1, 4, 4, channels}), {.outputs = 48, .taps = {3, g.Pick({1, 3})}});
    image = g.Conv(g.Conv(image, {.taps = {3, 3}}), {.outputs = 72});
    g.graph.outputs = {g.FullyConnected(image, 72, g.Between(1, 130))};
    const Bytes model = BuildModel({g.graph});
    const auto resized = Load(model, precision);
    for (int turn = 0; turn < 10; ++turn) {
      const Shape shape = {g.Between(1, 2), g.Pick({1, 1, 3, 9}), g.Pick({1, 1, 5, 40}), channels};
      ASSERT_TRUE(RunAt(*resized, shape) == RunAt(*Load(model, precision), shape)) << turn;
    }
  }
}

TEST(CpuResize, StopsReadingTheWeights) {
  Bytes model = TwoLayers();
  const auto interpreter = Load(model);
  const Bytes one = RunAt(*interpreter, {1, 96});
  const Bytes many = RunAt(*interpreter, {70, 96});
  RunAt(*interpreter, {1, 96});
  const Subgraph& graph = interpreter->main_graph();
  const Tensor& filter = graph.tensor(graph.node(0).inputs[1]);
  std::memset(filter.data, 0, filter.bytes);
  EXPECT_EQ(RunAt(*interpreter, {70, 96}), many);
  EXPECT_EQ(RunAt(*interpreter, {1, 96}), one);
  EXPECT_NE(RunAt(*Load(model), {1, 96}), one);
}

TEST(CpuResize, KeepsOneCopyOfTheWeightsAfterOneResize) {
  const Bytes model = TwoLayers();
  const auto resized = Load(model);
  const auto fresh = Load(model);
  RunAt(*resized, {1, 96});
  EXPECT_EQ(RunAt(*resized, {5, 96}), RunAt(*fresh, {5, 96}));
  EXPECT_EQ(resized->bytes_in_use(), fresh->bytes_in_use());
}

// Every weight is the number of rows.
TEST(CpuResize, FollowsWeightsThatDependOnTheShape) {
  GraphSpec graph;
  const int32_t input = graph.AddInput({1, 8});
  const int32_t shape = graph.AddNode(BuiltinOp::kShape, {input}, {}, DataType::kInt32);
  const int32_t rows = graph.AddNode(
      BuiltinOp::kGather, {shape, graph.AddConstant<int32_t>({}, {0})}, {}, DataType::kInt32);
  const int32_t weights = graph.AddNode(
      BuiltinOp::kFill, {graph.AddConstant<int32_t>({2}, {8, 8}), rows}, {}, DataType::kInt32);
  graph.outputs = {graph.AddNode(BuiltinOp::kFullyConnected,
                                 {input, graph.AddNode(BuiltinOp::kCast, {weights})})};
  const Bytes model = BuildModel({graph});
  const auto interpreter = Load(model);
  for (int32_t count = 2; count < 6; ++count) {
    RunAt(*interpreter, {count, 8});
    // The first row's inputs are -2, -2 + 1/9, ..., -2 + 7/9.
    EXPECT_NEAR(interpreter->output(0).as<float>()[0], count * (-16 + 28.0 / 9), 1e-4);
  }
}

}  // namespace
}  // namespace lissom::testing
