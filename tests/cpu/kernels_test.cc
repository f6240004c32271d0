// Each fast kernel against its portable op, on seeded random shapes.

#include <gtest/gtest.h>

#include "cpu/random_graph.h"

namespace lissom::testing {
namespace {

int32_t AnyImage(RandomGraph& g, int32_t channels) {
  return g.Input(
      {g.OneIn(5) ? 2 : 1, g.Between(1, 14), g.OneIn(8) ? 1 : g.Between(1, 22), channels});
}

// The same shape with some axes collapsed to 1 and some leading ones dropped.
Tensors AnyBroadcastOf(RandomGraph& g, Tensors shape) {
  if (g.OneIn(3)) return shape;
  for (int32_t& size : shape) size = g.OneIn(2) ? 1 : size;
  while (!shape.empty() && shape.front() == 1 && g.OneIn(2)) shape.erase(shape.begin());
  return shape;
}

class EachType : public ::testing::TestWithParam<DataType> {};
INSTANTIATE_TEST_SUITE_P(Cpu, EachType,
                         ::testing::Values(DataType::kFloat32, DataType::kInt8, DataType::kUInt8),
                         [](const auto& test) { return DataTypeName(test.param); });

TEST_P(EachType, Convolution) {
  ForSeeds(80, GetParam(), [](RandomGraph& g) {
    const int32_t groups = g.OneIn(4) ? g.Between(2, 4) : 1;
    const int32_t image = AnyImage(g, groups * DivideRoundingUp(AnyChannels(g), groups));
    RandomGraph::ConvSpec spec = g.AnyWindow(image);
    spec.groups = groups;
    spec.outputs = groups * AnyChannels(g);
    return Tensors{g.Conv(image, spec)};
  });
}

TEST_P(EachType, ConvolutionOfLongRows) {
  ForSeeds(30, GetParam(), [](RandomGraph& g) {
    const int32_t image = g.Input({1, g.Between(1, 9), g.Between(130, 400), g.Between(1, 9)});
    RandomGraph::ConvSpec spec = g.AnyWindow(image);
    spec.outputs = g.Between(1, 20);
    return Tensors{g.Conv(image, spec)};
  });
}

TEST_P(EachType, DepthwiseConvolution) {
  ForSeeds(200, GetParam(), [](RandomGraph& g) {
    int32_t image = AnyImage(g, AnyChannels(g));
    if (g.OneIn(4)) {
      image = g.Pad(image, {0, 0, g.Between(0, 2), g.Between(0, 2), g.Between(0, 3), 1, 0, 0});
    }
    RandomGraph::ConvSpec spec = g.AnyWindow(image);
    spec.multiplier = g.OneIn(6) ? g.Between(2, 9) : 1;
    return Tensors{g.Conv(image, spec)};
  });
}

TEST_P(EachType, TransposedConvolution) {
  ForSeeds(60, GetParam(),
           [](RandomGraph& g) { return Tensors{g.TransposeConv(AnyImage(g, g.Between(1, 20)))}; });
}

TEST_P(EachType, FullyConnected) {
  ForSeeds(60, GetParam(), [](RandomGraph& g) {
    const int32_t depth = g.Between(1, 300);
    const int32_t rows = g.Pick({1, 1, 3, 7, 200});
    const int32_t input =
        g.Input(g.Pick<Tensors>({{rows, depth}, {2, rows, depth}, {rows, depth, 2}}));
    return Tensors{g.FullyConnected(input, depth, g.Between(1, rows > 7 ? 30 : 400))};
  });
}

TEST_P(EachType, LayersOfOnePixel) {
  ForSeeds(30, GetParam(), [](RandomGraph& g) {
    g.int8_weights = g.type() == DataType::kFloat32 && g.OneIn(4);
    const int32_t depth = g.Between(1, 150);
    int32_t pixel = g.Input({g.OneIn(4) ? 2 : 1, 1, g.Between(1, 3), depth});
    // After a ReLU, many inputs are zero.
    if (g.type() == DataType::kFloat32) pixel = g.Node(BuiltinOp::kRelu, {pixel}, g.shape(pixel));
    return Tensors{g.Conv(pixel, {.outputs = g.Between(60, 200),
                                  .taps = {1, g.shape(pixel)[2]},
                                  .padding = schema::Padding::VALID,
                                  .activation = g.AnyActivation()})};
  });
}

TEST(Cpu, FunctionsOfBytes) {
  for (const DataType type : {DataType::kInt8, DataType::kUInt8}) {
    ForSeeds(15, type, [&](RandomGraph& g) {
      const int32_t image = g.Conv(AnyImage(g, 3), {.outputs = AnyChannels(g)});
      const int32_t logistic = g.Node(BuiltinOp::kLogistic, {image}, {});
      g.graph.tensors[logistic].scales = {1.F / 256};
      g.graph.tensors[logistic].zero_points = {type == DataType::kInt8 ? -128 : 0};
      const int32_t flipped = g.Node(BuiltinOp::kQuantize, {image}, {});
      g.graph.tensors[flipped].type = type == DataType::kInt8 ? DataType::kUInt8 : DataType::kInt8;
      g.graph.tensors[flipped].zero_points = {g.Between(0, 127)};
      return Tensors{logistic,
                     flipped,
                     g.Node(BuiltinOp::kHardSwish, {image}, {}),
                     g.Node(BuiltinOp::kRelu6, {image}, {}),
                     g.Node(BuiltinOp::kQuantize, {image}, {}),
                     g.Node(BuiltinOp::kLeakyRelu, {image}, {},
                            Options(schema::CreateLeakyReluOptions, 0.3F))};
    });
  }
}

TEST_P(EachType, Pools) {
  ForSeeds(80, GetParam(), [](RandomGraph& g) {
    const int32_t image = AnyImage(g, AnyChannels(g));
    const Tensors in = g.shape(image);
    return Tensors{g.Pool(image, BuiltinOp::kMaxPool2d, g.AnyWindow(image)),
                   g.Pool(image, BuiltinOp::kAveragePool2d, g.AnyWindow(image)),
                   g.Node(BuiltinOp::kMean, {image, g.Ints({1, -2})}, {in[0], in[3]},
                          Options(schema::CreateReducerOptions, g.OneIn(2)))};
  });
}

TEST_P(EachType, Arithmetic) {
  ForSeeds(150, GetParam(), [](RandomGraph& g) {
    Tensors shape(g.Between(1, 5));
    for (int32_t& size : shape) size = g.Between(1, 5);
    shape.back() = AnyChannels(g);
    const auto operand = [&] {
      return g.OneIn(3) ? g.Constant(AnyBroadcastOf(g, shape)) : g.Input(AnyBroadcastOf(g, shape));
    };
    const auto binary = [&](BuiltinOp code, OptionsSpec options = {}) {
      Tensors operands = {g.Input(AnyBroadcastOf(g, shape)), operand()};
      if (g.OneIn(2)) std::swap(operands[0], operands[1]);
      return g.Node(code, operands, {}, std::move(options));
    };
    Tensors outputs = {
        binary(BuiltinOp::kAdd, Options(schema::CreateAddOptions, g.AnyActivation(), false)),
        binary(BuiltinOp::kSub, Options(schema::CreateSubOptions, g.AnyActivation(), false)),
        binary(BuiltinOp::kMul, Options(schema::CreateMulOptions, g.AnyActivation()))};
    if (g.type() != DataType::kFloat32) return outputs;
    for (const BuiltinOp code : {BuiltinOp::kDiv, BuiltinOp::kMinimum, BuiltinOp::kMaximum,
                                 BuiltinOp::kSquaredDifference}) {
      outputs.push_back(binary(code));
    }
    outputs.push_back(g.Node(BuiltinOp::kPrelu, {g.Input(shape), operand()}, {}));
    return outputs;
  });
}

TEST(Cpu, DynamicRangeWeights) {
  ForSeeds(50, DataType::kFloat32, [](RandomGraph& g) {
    g.int8_weights = true;
    const int32_t image = AnyImage(g, AnyChannels(g));
    RandomGraph::ConvSpec dense = g.AnyWindow(image);
    dense.outputs = AnyChannels(g);
    return Tensors{g.Conv(image, dense), g.Conv(image, g.AnyWindow(image)), g.TransposeConv(image),
                   g.FullyConnected(image, g.shape(image)[3], AnyChannels(g))};
  });
}

TEST(Cpu, Int16Activations) {
  ForSeeds(50, DataType::kInt16, [](RandomGraph& g) {
    const int32_t image = AnyImage(g, g.Between(1, 30));
    RandomGraph::ConvSpec dense = g.AnyWindow(image);
    dense.outputs = AnyChannels(g);
    const int32_t first = g.Conv(image, dense);
    return Tensors{g.Conv(first, g.AnyWindow(first)), g.TransposeConv(image),
                   g.FullyConnected(image, g.shape(image)[3], AnyChannels(g))};
  });
}

// A 1x1 convolution large enough for the kernels that must repay a change of form.
Tensors WidePointwise(RandomGraph& g) {
  const int32_t image = g.Input({1, g.Between(5, 14), g.Between(9, 40), 2 * g.Between(20, 110)});
  int32_t result = g.Conv(image, {.outputs = g.Between(30, 90), .activation = g.AnyActivation()});
  const Tensors shape = g.shape(result);
  if (g.OneIn(2)) result = g.Node(BuiltinOp::kAdd, {result, g.Input(shape)}, shape);
  if (g.OneIn(2)) result = g.Node(BuiltinOp::kPrelu, {result, g.Constant({shape[3]})}, shape);
  return {result};
}

TEST(Cpu, SparseWeights) {
  ForSeeds(25, DataType::kFloat32, [](RandomGraph& g) {
    g.zero_weights = g.Pick({80, 90, 100});
    return WidePointwise(g);
  });
}

TEST(Cpu, FastPrecision) {
  ForSeeds(25, DataType::kFloat32, [](RandomGraph& g) {
    g.precision = Precision::kFast;
    Tensors outputs = WidePointwise(g);
    const int32_t depth = 2 * g.Between(20, 150);
    outputs.push_back(
        g.FullyConnected(g.Input({g.Between(1, 20), depth}), depth, g.Between(20, 99)));
    return outputs;
  });
}

// Equal inputs and equal weights give the largest sum that their scales allow.
TEST(Cpu, FastPrecisionHasRoomForTheLargestSum) {
  constexpr int32_t kDepth = 64;
  for (const float size : {1e-24F, 1e-17F, 1.0F, 1e24F}) {
    SCOPED_TRACE(size);
    RandomGraph g(0, DataType::kFloat32);
    g.precision = Precision::kFast;
    const Tensors shape = {8, kDepth};
    const auto filled = [&](int32_t rows, float value) {
      return g.graph.AddConstant<float>({rows, kDepth}, std::vector(rows * size_t{kDepth}, value));
    };
    const int32_t threes = g.Node(BuiltinOp::kMaximum, {g.Input(shape), filled(1, 3)}, shape);
    const int32_t input = g.Node(BuiltinOp::kMul, {threes, filled(1, size)}, shape);
    g.ExpectBackendAgrees(
        {g.Node(BuiltinOp::kFullyConnected, {input, filled(kDepth, 1 / size)}, shape)});
  }
}

TEST(Cpu, FastPrecisionWithWindows) {
  ForSeeds(25, DataType::kFloat32, [](RandomGraph& g) {
    g.precision = Precision::kFast;
    const int32_t image = g.Input({1, g.Between(1, 12), g.Between(130, 330), g.Pick({1, 3, 3, 8})});
    RandomGraph::ConvSpec spec = g.AnyWindow(image);
    spec.outputs = g.Between(12, 44);
    return Tensors{g.Conv(image, spec)};
  });
}

TEST(Cpu, MatrixProducts) {
  ForSeeds(60, DataType::kFloat32, [](RandomGraph& g) {
    const Tensors batches = {g.Between(1, 3), g.Between(1, 4)};
    const int32_t depth = AnyChannels(g);
    const bool is_transposed = g.OneIn(2);
    Tensors left = AnyBroadcastOf(g, batches);
    Tensors right = AnyBroadcastOf(g, batches);
    left.insert(left.end(), {g.Between(1, 30), depth});
    right.insert(right.end(), {depth, AnyChannels(g)});
    if (is_transposed) std::swap(right.back(), right[right.size() - 2]);
    return Tensors{g.Node(BuiltinOp::kBatchMatmul,
                          {g.Input(left), g.OneIn(2) ? g.Input(right) : g.Constant(right)}, {},
                          Options(schema::CreateBatchMatMulOptions, false, is_transposed, false))};
  });
}

TEST(Cpu, SoftmaxAndReductions) {
  ForSeeds(80, DataType::kFloat32, [](RandomGraph& g) {
    Tensors shape(g.Between(1, 5));
    Tensors axes;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = g.Pick({1, 1, 2, 5, axis + 1 == shape.size() ? AnyChannels(g) : 3});
      if (g.OneIn(2)) axes.push_back(static_cast<int32_t>(g.OneIn(2) ? axis : axis - shape.size()));
    }
    const int32_t input = g.Input(shape);
    const OptionsSpec keeps = Options(schema::CreateReducerOptions, g.OneIn(2));
    return Tensors{g.Node(BuiltinOp::kSoftmax, {input}, {},
                          Options(schema::CreateSoftmaxOptions, g.Pick({1.F, 0.3F, 90.F}))),
                   g.Node(BuiltinOp::kMean, {input, g.Ints(axes)}, {}, keeps),
                   g.Node(BuiltinOp::kSum, {input, g.Ints(axes)}, {}, keeps)};
  });
}

TEST(Cpu, QuantizeAndDequantize) {
  for (const DataType type : {DataType::kInt8, DataType::kUInt8}) {
    ForSeeds(20, type, [](RandomGraph& g) {
      const Tensors shape = {g.Between(1, 5), AnyChannels(g)};
      const int32_t quantized = g.Node(BuiltinOp::kQuantize, {g.graph.AddInput(shape)}, shape);
      // Inputs are thousandths, so this scale makes many ties.
      g.graph.tensors[quantized].scales = {g.Pick({0.002F, 0.0173F})};
      return Tensors{quantized, g.graph.AddNode(BuiltinOp::kDequantize, {g.Input(shape)})};
    });
  }
}

TEST(Cpu, UnaryFunctions) {
  ForSeeds(30, DataType::kFloat32, [](RandomGraph& g) {
    const int32_t input = g.Input({g.Between(1, 3), g.Between(1, 9), AnyChannels(g)});
    const int32_t scaled = g.Node(
        BuiltinOp::kMul, {input, g.graph.AddConstant<float>({}, {g.Pick({1.F, 9.F, 1e6F})})}, {});
    Tensors outputs = {
        g.Node(BuiltinOp::kLeakyRelu, {scaled}, {}, Options(schema::CreateLeakyReluOptions, 0.3F))};
    for (const BuiltinOp code :
         {BuiltinOp::kRelu, BuiltinOp::kRelu6, BuiltinOp::kReluN1To1, BuiltinOp::kHardSwish,
          BuiltinOp::kLogistic, BuiltinOp::kTanh, BuiltinOp::kNeg, BuiltinOp::kSquare,
          BuiltinOp::kSqrt, BuiltinOp::kRsqrt}) {
      outputs.push_back(g.Node(code, {scaled}, {}));
    }
    return outputs;
  });
}

TEST(Cpu, ResizeBilinear) {
  ForSeeds(50, DataType::kFloat32, [](RandomGraph& g) {
    const int32_t mode = g.Between(0, 2);
    return Tensors{
        g.Node(BuiltinOp::kResizeBilinear,
               {AnyImage(g, AnyChannels(g)), g.Ints({g.Between(1, 30), g.Between(1, 30)})}, {},
               Options(schema::CreateResizeBilinearOptions, mode == 1, mode == 2))};
  });
}

// A depthwise-separable block with a pooled, channel-padded shortcut, as in the face models.
int32_t ResidualBlock(RandomGraph& g, int32_t image) {
  const int32_t stride = g.OneIn(4) ? 2 : 1;
  const int32_t taps = g.Pick({3, 3, 5});
  const int32_t more = g.OneIn(2) ? 0 : g.Between(1, 9);
  int32_t main = image;
  if (g.OneIn(3))
    main = g.Conv(main, {.outputs = g.Between(8, 48), .activation = g.AnyActivation()});
  main = g.Conv(main, {.taps = {taps, taps}, .stride = {stride, stride}});
  main = g.Conv(main, {.outputs = g.shape(image)[3] + more});
  if (stride == 2) image = g.Pool(image, BuiltinOp::kMaxPool2d, {.taps = {2, 2}, .stride = {2, 2}});
  if (more != 0) image = g.Pad(image, {0, 0, 0, 0, 0, 0, 0, more});
  const Tensors shape = g.shape(main);
  const int32_t sum =
      g.Node(BuiltinOp::kAdd, g.OneIn(2) ? Tensors{main, image} : Tensors{image, main}, shape);
  if (g.type() != DataType::kFloat32) return sum;
  if (g.OneIn(2)) return g.Node(BuiltinOp::kPrelu, {sum, g.Constant({1, 1, shape[3]})}, shape);
  return g.Node(g.Pick({BuiltinOp::kRelu, BuiltinOp::kHardSwish, BuiltinOp::kLogistic}), {sum},
                shape);
}

int32_t AnyStage(RandomGraph& g, int32_t image) {
  const Tensors in = g.shape(image);
  switch (g.Between(0, 9)) {
    case 0: {
      RandomGraph::ConvSpec spec = g.AnyWindow(image);
      spec.outputs = g.Between(1, 12);
      return g.Conv(image, spec);
    }
    case 1:
      return g.Conv(image, g.AnyWindow(image));
    case 2:
      return in[1] * in[2] < 900 ? g.TransposeConv(image) : image;
    case 3: {
      const Tensors out = {in[0], in[2], in[1], in[3]};
      return g.Node(BuiltinOp::kReshape, {image, g.Ints(out)}, out);
    }
    case 4: {
      // Squeeze and excitation.
      const int32_t mean = g.Node(BuiltinOp::kMean, {image, g.Ints({1, 2})}, {in[0], 1, 1, in[3]},
                                  Options(schema::CreateReducerOptions, true));
      return g.Node(BuiltinOp::kMul, {image, g.Conv(mean, {.outputs = in[3]})}, in);
    }
    case 5: {
      const Tensors out = {in[0], g.Between(20, 70), g.Between(20, 70), in[3]};
      if (g.type() != DataType::kFloat32) return image;
      return g.Node(BuiltinOp::kResizeBilinear, {image, g.Ints({out[1], out[2]})}, out);
    }
    default:
      return ResidualBlock(g, image);
  }
}

// Images large enough that layers run interleaved through rings, and that threads divide them.
TEST_P(EachType, ChainsOfLayers) {
  ForSeeds(GetParam() == DataType::kFloat32 ? 40 : 12, GetParam(), [](RandomGraph& g) {
    int32_t image =
        g.Input({g.OneIn(8) ? 2 : 1, g.Between(30, 90), g.Between(20, 70), g.Between(3, 26)});
    Tensors outputs;
    for (int stage = g.Between(2, 5); stage > 0; --stage) {
      if (g.OneIn(6)) outputs.push_back(image);
      image = AnyStage(g, image);
    }
    outputs.push_back(image);
    return outputs;
  });
}

}  // namespace
}  // namespace lissom::testing
