// Each shader against its portable op, on seeded random shapes.

#include <flatbuffers/flexbuffers.h>

#include "gpu/rig.h"

namespace lissom::testing {
namespace {

int32_t Channels(RandomGraph& g) { return g.OneIn(2) ? 4 * g.Between(1, 10) : g.Between(1, 22); }

int32_t AnyImage(RandomGraph& g, int32_t channels) {
  return g.Input({g.OneIn(4) ? 2 : 1, g.Between(1, 14), g.Between(1, 22), channels});
}

int32_t Reshape(RandomGraph& g, int32_t tensor, const Tensors& shape) {
  return g.Node(BuiltinOp::kReshape, {tensor, g.Ints(shape)}, shape);
}

int32_t Concatenate(RandomGraph& g, const Tensors& parts, int32_t axis) {
  Tensors shape = g.shape(parts[0]);
  shape[axis] = 0;
  for (const int32_t part : parts) shape[axis] += g.shape(part)[axis];
  return g.Node(BuiltinOp::kConcatenation, parts, shape,
                Options(schema::CreateConcatenationOptions, axis, {}));
}

int32_t Negate(RandomGraph& g, int32_t tensor) {
  return g.Node(BuiltinOp::kNeg, {tensor}, g.shape(tensor));
}

int32_t Custom(RandomGraph& g, const char* name, Tensors inputs, Tensors shape,
               std::vector<uint8_t> options = {}, int32_t version = 1) {
  const int32_t output = g.graph.AddCustomNode(name, std::move(inputs));
  g.graph.tensors[output].shape = std::move(shape);
  g.graph.nodes.back().custom_options = std::move(options);
  g.graph.nodes.back().version = version;
  return output;
}

// A C struct of int32 values, in which padding is 1 for SAME and 2 for VALID.
std::vector<uint8_t> RawOptions(Tensors values) {
  values.resize(10);
  const auto* bytes = reinterpret_cast<const uint8_t*>(values.data());
  return {bytes, bytes + values.size() * sizeof(int32_t)};
}

// The same shape with some axes collapsed to 1 and some leading ones dropped.
Tensors Collapsed(RandomGraph& g, Tensors shape) {
  for (int32_t& size : shape) size = g.OneIn(3) ? 1 : size;
  while (!shape.empty() && shape.front() == 1 && g.OneIn(2)) shape.erase(shape.begin());
  return shape;
}

Tensors AnyShape(RandomGraph& g, int32_t most_axes) {
  Tensors shape(g.Between(1, most_axes));
  for (int32_t& size : shape) size = g.Between(1, 5);
  shape.back() = Channels(g);
  return shape;
}

TEST_F(Gpu, Convolution) {
  ForGraphs(15, [](RandomGraph& g) {
    const int32_t image = AnyImage(g, Channels(g));
    RandomGraph::ConvSpec spec = g.AnyWindow(image);
    spec.outputs = Channels(g);
    return Tensors{g.Conv(image, spec)};
  });
}

// Large enough for tiles of several pixels and slices.
TEST_F(Gpu, TiledConvolution) {
  ForGraphs(9, [](RandomGraph& g) {
    int32_t image = g.Input({1, g.Between(25, 50), g.Between(35, 70), g.Between(1, 13)});
    RandomGraph::ConvSpec spec = {.outputs = g.Between(9, 45)};
    if (g.OneIn(2)) {
      image = g.Conv(image, {.taps = {3, 3}});
    } else {
      spec.taps[0] = g.Between(1, 3);
    }
    return Tensors{g.Conv(image, spec)};
  });
}

TEST_F(Gpu, DepthwiseConvolution) {
  ForGraphs(12, [](RandomGraph& g) {
    int32_t image = AnyImage(g, Channels(g));
    if (g.OneIn(3)) image = g.Pad(image, {0, 0, g.Between(0, 2), 1, g.Between(0, 3), 1, 0, 0});
    return Tensors{g.Conv(image, g.AnyWindow(image))};
  });
}

TEST_F(Gpu, TransposedConvolution) {
  ForGraphs(9, [](RandomGraph& g) { return Tensors{g.TransposeConv(AnyImage(g, Channels(g)))}; });
}

TEST_F(Gpu, FullyConnected) {
  ForGraphs(9, [](RandomGraph& g) {
    const int32_t depth = g.Between(1, 700);
    const int32_t input = g.Input(g.Pick<Tensors>({{1, depth}, {2, 3, depth}, {depth, 2}}));
    return Tensors{g.FullyConnected(input, depth, g.OneIn(2) ? Channels(g) : g.Between(250, 600))};
  });
}

TEST_F(Gpu, ResidualBlocksAreOneDispatch) {
  for (uint32_t seed = 0; seed < SeedCount(12) && !HasFailure(); ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    RandomGraph g(seed, DataType::kFloat32);
    if (seed % 3 == 2) g.precision = Precision::kFast;
    int32_t image = g.OneIn(3) ? g.Input({1, 2, 3, g.Between(60, 300)}) : AnyImage(g, Channels(g));
    const int32_t stride = g.Between(1, 2);
    const int32_t more = g.OneIn(2) ? 0 : g.Between(1, 9);
    int32_t main = g.Conv(
        image, {.taps = {3, 3}, .stride = {stride, stride}, .activation = g.AnyActivation()});
    if (g.OneIn(3)) main = g.Node(BuiltinOp::kHardSwish, {main}, g.shape(main));
    main = g.Conv(main, {.outputs = g.shape(image)[3] + more});
    if (stride == 2) {
      const int32_t taps = g.Between(2, 3);
      image = g.Pool(image, BuiltinOp::kMaxPool2d, {.taps = {taps, taps}, .stride = {2, 2}});
    }
    if (more != 0) image = g.Pad(image, {0, 0, 0, 0, 0, 0, 0, more});
    const Tensors shape = g.shape(main);
    int32_t result = g.Node(BuiltinOp::kAdd, {image, main}, shape);
    result = g.Node(BuiltinOp::kPrelu, {result, g.Constant({g.Pick({1, shape[3]})})}, shape);
    if (g.OneIn(2)) result = g.Node(BuiltinOp::kLogistic, {result}, shape);
    EXPECT_EQ(ExpectAgrees(g, {result}).dispatches, 1);
  }
}

TEST_F(Gpu, Pools) {
  ForGraphs(9, [](RandomGraph& g) {
    const int32_t image = Negate(g, AnyImage(g, Channels(g)));
    const int32_t large = g.Input({g.Between(1, 2), g.Between(2, 60), 40, Channels(g)});
    return Tensors{g.Pool(image, BuiltinOp::kMaxPool2d, g.AnyWindow(image)),
                   g.Pool(image, BuiltinOp::kAveragePool2d, g.AnyWindow(image)),
                   g.Node(BuiltinOp::kMean, {large, g.Ints({1, -2})}, {},
                          Options(schema::CreateReducerOptions, g.OneIn(2)))};
  });
}

TEST_F(Gpu, ArithmeticWithBroadcasts) {
  ForGraphs(9, [](RandomGraph& g) {
    const Tensors shape = AnyShape(g, 4);
    const auto binary = [&](BuiltinOp code, OptionsSpec options = {}) {
      Tensors operands = {g.Input(Collapsed(g, shape)), g.OneIn(3) ? g.Constant(Collapsed(g, shape))
                                                                   : g.Input(Collapsed(g, shape))};
      if (g.OneIn(2)) std::swap(operands[0], operands[1]);
      return g.Node(code, operands, {}, std::move(options));
    };
    return Tensors{
        binary(BuiltinOp::kAdd, Options(schema::CreateAddOptions, g.AnyActivation(), false)),
        binary(BuiltinOp::kSub, Options(schema::CreateSubOptions, g.AnyActivation(), false)),
        binary(BuiltinOp::kMul, Options(schema::CreateMulOptions, g.AnyActivation())),
        binary(BuiltinOp::kDiv),
        binary(BuiltinOp::kMinimum),
        binary(BuiltinOp::kMaximum),
        binary(BuiltinOp::kSquaredDifference),
        g.Node(BuiltinOp::kPrelu, {g.Input(shape), g.Constant(Collapsed(g, shape))}, {})};
  });
}

TEST_F(Gpu, UnaryFunctions) {
  ForGraphs(2, [](RandomGraph& g) {
    const int32_t input = g.Input(AnyShape(g, 3));
    const int32_t huge =
        g.Node(BuiltinOp::kMul, {input, g.graph.AddConstant<float>({}, {1e4})}, {});
    Tensors outputs = {
        g.Node(BuiltinOp::kLeakyRelu, {input}, {}, Options(schema::CreateLeakyReluOptions, 0.3F)),
        g.Node(BuiltinOp::kLogistic, {huge}, {}), g.Node(BuiltinOp::kTanh, {huge}, {})};
    for (const BuiltinOp code : {BuiltinOp::kRelu, BuiltinOp::kRelu6, BuiltinOp::kReluN1To1,
                                 BuiltinOp::kHardSwish, BuiltinOp::kLogistic, BuiltinOp::kTanh,
                                 BuiltinOp::kSquare, BuiltinOp::kSqrt, BuiltinOp::kRsqrt}) {
      outputs.push_back(g.Node(code, {input}, {}));
    }
    outputs.push_back(Negate(g, Negate(g, input)));
    return outputs;
  });
}

TEST_F(Gpu, SoftmaxAndChannelSums) {
  ForGraphs(5, [](RandomGraph& g) {
    const int32_t input = g.Input({g.Between(1, 70), g.Between(2, g.OneIn(2) ? 12 : 1100)});
    const OptionsSpec keeps = Options(schema::CreateReducerOptions, g.OneIn(2));
    return Tensors{g.Node(BuiltinOp::kSoftmax, {input}, {},
                          Options(schema::CreateSoftmaxOptions, g.Pick({1.F, 0.3F, 20.F}))),
                   g.Node(BuiltinOp::kMean, {input, g.Ints({-1})}, {}, keeps),
                   g.Node(BuiltinOp::kSum, {input, g.Ints({1})}, {}, keeps)};
  });
}

TEST_F(Gpu, ResizeAndPad) {
  ForGraphs(9, [](RandomGraph& g) {
    const int32_t image = Negate(g, AnyImage(g, Channels(g)));
    const int32_t mode = g.Between(0, 2);
    return Tensors{
        g.Node(BuiltinOp::kResizeBilinear, {image, g.Ints({g.Between(1, 30), g.Between(1, 30)})},
               {}, Options(schema::CreateResizeBilinearOptions, mode == 1, mode == 2)),
        g.Pad(image, {0, 0, g.Between(0, 2), g.Between(0, 2), g.Between(0, 2), g.Between(0, 2),
                      g.Pick({0, 0, 3, 4}), g.Between(0, 8)})};
  });
}

TEST_F(Gpu, SlicesAndTransposes) {
  ForGraphs(12, [](RandomGraph& g) {
    const Tensors shape = AnyShape(g, 5);
    const int32_t input = Negate(g, g.Input(shape));
    Tensors order(shape.size());
    Tensors begins;
    Tensors sizes;
    Tensors strides;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      order[axis] = static_cast<int32_t>(axis);
      std::swap(order[axis], order[g.Between(0, order[axis])]);
      begins.push_back(g.OneIn(2) ? 0 : g.Between(0, shape[axis] - 1));
      sizes.push_back(g.OneIn(2) ? -1 : g.Between(1, shape[axis] - begins[axis]));
      strides.push_back(g.Pick({1, 1, 1, 2, -1, -3}));
    }
    constexpr int32_t kToTheEnd = 31;
    return Tensors{
        g.Node(BuiltinOp::kTranspose, {input, g.Ints(order)}, {}),
        Negate(g, g.Node(BuiltinOp::kSlice, {input, g.Ints(begins), g.Ints(sizes)}, {})),
        g.Node(BuiltinOp::kStridedSlice, {input, g.Ints(begins), g.Ints(shape), g.Ints(strides)},
               {}, Options(schema::CreateStridedSliceOptions, 0, kToTheEnd, 0, 0, 0, false))};
  });
}

TEST_F(Gpu, SpaceAndDepth) {
  ForGraphs(4, [](RandomGraph& g) {
    const int32_t block = g.Between(2, 3);
    const int32_t image = AnyImage(g, block * block * g.Pick({1, 3, 4, 8}));
    const int32_t wide = g.Node(BuiltinOp::kDepthToSpace, {image}, {},
                                Options(schema::CreateDepthToSpaceOptions, block));
    return Tensors{wide, g.Node(BuiltinOp::kSpaceToDepth, {wide}, {},
                                Options(schema::CreateSpaceToDepthOptions, block))};
  });
}

// Parts are inputs, constants, repeated, outputs themselves, or concatenations.
TEST_F(Gpu, Concatenation) {
  ForGraphs(12, [](RandomGraph& g) {
    Tensors shape = {1, g.Between(1, 3), g.Between(1, 5), Channels(g)};
    const int32_t axis = g.Pick({0, 1, 1, 2, 3});
    const auto any_part = [&] {
      shape[axis] = axis == 3 ? Channels(g) : g.Between(1, 3);
      return g.OneIn(5)   ? g.Constant(shape)
             : g.OneIn(4) ? g.Input(shape)
                          : Negate(g, g.Input(shape));
    };
    const int32_t first = Negate(g, g.Input(shape));
    const int32_t inner = Concatenate(g, {first, any_part(), any_part()}, axis);
    const int32_t outer = Concatenate(g, {any_part(), inner, g.Pick({first, any_part()})}, axis);
    return Tensors{g.OneIn(2) ? outer : Negate(g, outer), g.Pick({first, inner})};
  });
}

TEST_F(Gpu, ReshapesAndJoinsOfResultsCostNoDispatch) {
  RandomGraph g(0, DataType::kFloat32);
  const int32_t image = g.Input({1, 3, 3, 4});
  const int32_t a = Reshape(g, g.Conv(image, {.outputs = 2}), {1, 18, 1});
  const int32_t b = Reshape(g, g.Conv(image, {.outputs = 8}), {1, 72, 1});
  EXPECT_EQ(ExpectAgrees(g, {Concatenate(g, {a, b}, 1)}).dispatches, 2);
}

TEST_F(Gpu, OutputsThatShareTheirValues) {
  RandomGraph g(0, DataType::kFloat32);
  g.precision = Precision::kFast;
  const int32_t input = g.Input({1, 3, 2, 4});
  const int32_t negated = Negate(g, input);
  const int32_t hidden = Reshape(g, g.Conv(input, {.outputs = 4}), {1, 2, 4, 3});
  ExpectAgrees(g,
               {Reshape(g, input, {24}), negated, Reshape(g, negated, {8, 3}), Negate(g, hidden)});
}

TEST_F(Gpu, MoreWorkGroupsThanOneAxisHolds) {
  RandomGraph g(0, DataType::kFloat32);
  // Their product has 4.2 million pixels, which is 66,000 groups.
  const int32_t input = g.Input({132000, 1, 1});
  const int32_t wide = g.Node(BuiltinOp::kMul, {input, g.Input({32, 1})}, {});
  ExpectAgrees(g, {g.Node(BuiltinOp::kSum, {wide, g.Ints({1})}, {},
                          Options(schema::CreateReducerOptions, false))});
}

TEST_F(Gpu, Convolution2DTransposeBias) {
  ForGraphs(6, [](RandomGraph& g) {
    const int32_t image = AnyImage(g, Channels(g));
    const int32_t outputs = Channels(g);
    const Tensors shape = {outputs, g.Between(2, 4), g.Between(2, 4), g.shape(image)[3]};
    return Tensors{Custom(g, "Convolution2DTransposeBias",
                          {image, g.Weights(shape, 0, 4 * shape[3]), g.Constant({outputs})}, {},
                          RawOptions({g.Between(1, 2), g.Between(1, 2), g.Between(1, 2)}))};
  });
}

TEST_F(Gpu, ArgmaxPoolingAndUnpooling) {
  ForGraphs(9, [](RandomGraph& g) {
    const int32_t image = g.Input({g.Between(1, 2), g.Between(3, 9), g.Between(3, 9), Channels(g)});
    const std::vector<uint8_t> options =
        RawOptions({g.Between(1, 2), g.Between(1, 3), g.Between(1, 3), g.Between(1, 3),
                    g.Between(2, 3), g.Between(0, 1)});
    const int32_t values = Custom(g, "MaxPoolingWithArgmax2D", {image}, {}, options);
    const int32_t indices = g.graph.AddTensor();
    g.graph.nodes.back().outputs.push_back(indices);
    return Tensors{Custom(g, "MaxUnpooling2D", {values, indices}, {}, options), indices};
  });
}

TEST_F(Gpu, Resampler) {
  ForGraphs(6, [](RandomGraph& g) {
    const int32_t image = Negate(g, AnyImage(g, Channels(g)));
    const int32_t warp = g.Input({g.shape(image)[0], g.Between(2, 9), g.Between(2, 9), 2});
    const int32_t spread = g.Node(BuiltinOp::kMul, {warp, g.graph.AddConstant<float>({}, {6})}, {});
    return Tensors{Custom(g, "Resampler", {image, spread}, {})};
  });
}

TEST_F(Gpu, AttentionCrops) {
  ForGraphs(6, [](RandomGraph& g) {
    const int32_t count = g.Between(4, 30);
    const int32_t width = g.Between(2, 12);
    const int32_t height = g.Between(2, 12);
    flexbuffers::Builder options;
    options.Map([&] {
      options.TypedVector("subset_idxs", [&] {
        for (int32_t index = g.Between(0, count - 3); index < count; ++index) options.Int(index);
      });
      options.Int("left_rotation_idx", g.Between(0, 1));
      options.Int("right_rotation_idx", g.Between(1, 3));
      options.Float("target_rotation_radians", static_cast<float>(g.Between(-3, 3)) / 2);
      options.Int("output_width", width);
      options.Int("output_height", height);
      options.Float("scale_x", 1.5F);
      options.Float("scale_y", 2);
    });
    options.Finish();
    const int32_t points = g.Node(
        BuiltinOp::kAdd, {g.Input({1, count, 3}), g.graph.AddConstant<float>({}, {2.5F})}, {});
    const int32_t matrix =
        Custom(g, "Landmarks2TransformMatrix", {points}, {}, options.GetBuffer(), 2);
    const int32_t features = Negate(g, g.Input({1, g.Between(4, 8), 7, Channels(g)}));
    return Tensors{
        matrix,
        Custom(g, "TransformTensorBilinear", {features, matrix}, {1, height, width, 1}, {}, 2),
        Custom(g, "TransformLandmarks", {g.Input({1, count, g.Between(2, 3)}), matrix}, {}, {}, 2)};
  });
}

TEST_F(Gpu, LeavesOtherOpsToTheCpu) {
  RandomGraph g(0, DataType::kFloat32);
  const int32_t first = g.Conv(g.Input({1, 6, 5, 3}), {.outputs = 6});
  const int32_t sine = g.Node(BuiltinOp::kSin, {first}, g.shape(first));
  const int32_t grouped = g.Conv(sine, {.outputs = 6, .groups = 2});
  const int32_t sum = g.Node(BuiltinOp::kAdd, {g.Conv(grouped, {.outputs = 6}), first}, {});
  EXPECT_EQ(ExpectAgrees(g, {sum, sine}, /*cpu_nodes=*/2).partitions, 2);
}

}  // namespace
}  // namespace lissom::testing
