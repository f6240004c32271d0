// Outputs that overlap their inputs, in the planner and in the int8 ops.

#include "lissom/micro/arena_interpreter.h"
#include "lissom/micro/tuned_ops.h"
#include "lissom/runtime/memory_planner.h"
#include "runtime/rig.h"

namespace lissom::testing {
namespace {

int Between(std::mt19937& random, int low, int high) {
  return low + static_cast<int>(random() % (high - low + 1));
}

TEST(Overlap, ThePlannerOverlapsOnlyAsAllowed) {
  std::mt19937 random(1);
  CountingAllocator allocator;
  int overlaps = 0;
  for (int round = 0; round < 300; ++round) {
    std::vector<BufferUse> buffers;
    for (int index = 0; index < 12; ++index) {
      const size_t bytes = Between(random, 1, 200);
      buffers.push_back({bytes, index, index + Between(random, 1, 3), 0, index - 1,
                         static_cast<size_t>(Between(random, 1, static_cast<int>(bytes)))});
    }
    ASSERT_OK(PlanMemory(buffers, 8, allocator));
    for (int b = 0; b < 12; ++b) {
      for (int a = 0; a < b; ++a) {
        const BufferUse& input = buffers[a];
        const BufferUse& output = buffers[b];
        if (input.last < output.first || input.offset >= output.offset + output.bytes ||
            output.offset >= input.offset + input.bytes) {
          continue;
        }
        ASSERT_TRUE(output.overwrites == a && output.offset + output.lead <= input.offset);
        ++overlaps;
      }
    }
  }
  EXPECT_GT(overlaps, 100);
}

// Convolutions and pools in a row, with shapes declared as a converter declares them.
GraphSpec RandomLayers(std::mt19937& random) {
  GraphSpec graph;
  const auto quantized = [&](int32_t tensor, float scale) {
    graph.tensors[tensor].scales = {scale};
    graph.tensors[tensor].zero_points = {0};
    return tensor;
  };
  std::vector<int32_t> shape = {1, Between(random, 8, 30), Between(random, 8, 12),
                                Between(random, 1, 6)};
  int32_t tensor = quantized(graph.AddInput(shape, DataType::kInt8), 1);
  for (int layer = 0; layer < 3; ++layer) {
    const int taps = Between(random, 1, std::min({4, shape[1], shape[2]}));
    const int stride = Between(random, 1, 2);
    const int kind = Between(random, 0, 2);
    const bool is_same = random() % 2 == 0;
    const int dilation = is_same && kind != 2 ? Between(random, 1, 3) : 1;
    const auto padding = is_same ? schema::Padding::SAME : schema::Padding::VALID;
    const auto weights = [&](const std::vector<int32_t>& filter) {
      std::vector<int8_t> values(Shape(Indices{filter}).elements());
      for (int8_t& value : values) value = static_cast<int8_t>(Between(random, -100, 100));
      return quantized(graph.AddConstant(filter, values), 0.01F / static_cast<float>(taps));
    };
    constexpr auto kNone = schema::FusedActivation::NONE;
    if (kind == 0) {
      const int32_t inputs = std::exchange(shape[3], Between(random, 1, 12));
      tensor = graph.AddNode(BuiltinOp::kConv2d, {tensor, weights({shape[3], taps, taps, inputs})},
                             Options(schema::CreateConv2DOptions, padding, stride, stride, kNone,
                                     dilation, dilation, schema::ElementType::INT32),
                             DataType::kInt8);
    } else if (kind == 1) {
      shape[3] *= Between(random, 1, 3);
      tensor =
          graph.AddNode(BuiltinOp::kDepthwiseConv2d, {tensor, weights({1, taps, taps, shape[3]})},
                        Options(schema::CreateDepthwiseConv2DOptions, padding, stride, stride, 1,
                                kNone, dilation, dilation),
                        DataType::kInt8);
    } else {
      tensor = graph.AddNode(
          BuiltinOp::kMaxPool2d, {tensor},
          Options(schema::CreatePool2DOptions, padding, stride, stride, taps, taps, kNone),
          DataType::kInt8);
    }
    for (const int axis : {1, 2}) shape[axis] = (shape[axis] - (is_same ? 1 : taps)) / stride + 1;
    graph.tensors[quantized(tensor, 1)].shape = shape;
  }
  graph.outputs = {tensor};
  return graph;
}

TEST(Overlap, LayersGiveThePortableResultsInLessMemory) {
  std::mt19937 random(2);
  OpResolver<3> tuned;
  for (const Op* op : {&micro::kConv2d, &micro::kDepthwiseConv2d, &micro::kMaxPool2d}) {
    ASSERT_OK(tuned.Add(*op));
  }
  std::vector<uint8_t> arena(1 << 17);
  int overlaps = 0;
  for (int round = 0; round < 200; ++round) {
    Rig rig(RandomLayers(random));
    ASSERT_OK(rig.Load());
    ASSERT_OK(rig.interpreter.Prepare());
    ArenaInterpreter compact(arena);
    ASSERT_OK(compact.Start(rig.file.model().bytes(), tuned));
    const auto input = rig.interpreter.input(0).values<int8_t>();
    for (int8_t& value : input) value = static_cast<int8_t>(random());
    std::ranges::copy(input, compact.input(0).as<int8_t>());
    ASSERT_OK(rig.interpreter.Invoke());
    ASSERT_OK(compact.Invoke());
    ASSERT_TRUE(std::ranges::equal(compact.output(0).values<int8_t>(),
                                   rig.interpreter.output(0).values<int8_t>()))
        << round;
    const Subgraph& graph = compact.main_graph();
    for (const int32_t node : graph.execution_order()) {
      const auto* read = graph.tensor(graph.node(node).inputs[0]).as<int8_t>();
      const Tensor& written = graph.tensor(graph.node(node).outputs[0]);
      overlaps +=
          read > written.as<int8_t>() && read < written.as<int8_t>() + written.bytes ? 1 : 0;
    }
  }
  EXPECT_GT(overlaps, 50);
}

}  // namespace
}  // namespace lissom::testing
