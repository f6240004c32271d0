// The kernels for whole tensors against their portable ops, on seeded random shapes.

#include <gtest/gtest.h>

#include <cmath>

#include "cpu/random_graph.h"

namespace lissom::testing {
namespace {

TEST(CpuNodes, Transposes) {
  ForSeeds(80, DataType::kFloat32, [](RandomGraph& g) {
    Tensors shape(g.Between(2, 4));
    for (int32_t& size : shape)
      size = g.Pick({1, 3, 4, 7, g.Between(16, shape.size() > 3 ? 20 : 50)});
    int32_t tensor = g.Input(shape);
    for (int count = g.Between(1, 3); count > 0; --count) {
      Tensors order(shape.size());
      for (int32_t axis = 0; axis < std::ssize(order); ++axis) {
        order[axis] = axis;
        std::swap(order[axis], order[g.Between(0, axis)]);
      }
      tensor = g.Node(BuiltinOp::kTranspose, {tensor, g.Ints(order)}, {});
    }
    return Tensors{tensor};
  });
}

// Two nodes, of which the second starts from the state that the first leaves.
Tensors AnyLstm(RandomGraph& g, int32_t most_steps) {
  const bool time_major = g.OneIn(2);
  const bool is_integer = g.type() == DataType::kInt8;
  const int32_t depth = g.Between(1, 30);
  const int32_t cells = g.Between(1, g.OneIn(4) ? 140 : 40);
  const int32_t steps = g.Between(1, most_steps);
  const int32_t batches = g.OneIn(2) ? 1 : g.Between(1, most_steps);
  Tensors inputs(24, kNoTensor);
  inputs[0] = g.Input(time_major ? Tensors{steps, batches, depth} : Tensors{batches, steps, depth});
  const auto matrix = [&](int32_t columns) {
    const int32_t tensor = g.Weights({cells, columns}, 0, columns);
    TensorSpec& spec = g.graph.tensors[tensor];
    if (!spec.scales.empty()) spec.scales.resize(1);
    spec.zero_points.resize(spec.scales.size());
    return tensor;
  };
  for (int gate = 0; gate < 4; ++gate) {
    inputs[1 + gate] = matrix(depth);
    inputs[5 + gate] = matrix(cells);
    Tensors bias(cells);
    for (int32_t& value : bias) value = g.Between(-9000, 9000);
    inputs[12 + gate] = is_integer ? g.Ints(bias) : g.Constant({cells});
  }
  for (const int state : {18, 19}) {
    inputs[state] = g.graph.AddTensor({batches, cells},
                                      is_integer && state == 19 ? DataType::kInt16 : g.type());
    TensorSpec& spec = g.graph.tensors.back();
    spec.is_variable = true;
    if (!is_integer) continue;
    spec.scales = {state == 19 ? std::ldexp(1.F, -g.Between(0, 15)) : 1.F / 128};
    spec.zero_points = {state == 19 ? 0 : g.Between(-9, 9)};
  }
  const OptionsSpec options =
      Options(schema::CreateUnidirectionalSequenceLSTMOptions, schema::FusedActivation::TANH,
              g.Pick({0.F, 0.4F}), 0, time_major, g.OneIn(2), false);
  return Tensors{g.Node(BuiltinOp::kUnidirectionalSequenceLstm, inputs, {}, options),
                 g.Node(BuiltinOp::kUnidirectionalSequenceLstm, inputs, {}, options)};
}

TEST(CpuNodes, SequenceLstm) {
  for (const DataType type : {DataType::kFloat32, DataType::kInt8}) {
    ForSeeds(30, type, [](RandomGraph& g) { return AnyLstm(g, 6); });
  }
}

// It has few steps, since a state that differs in its last bit may be quantised differently.
TEST(CpuNodes, SequenceLstmWithDynamicRangeWeights) {
  ForSeeds(10, DataType::kFloat32, [](RandomGraph& g) {
    g.int8_weights = true;
    return AnyLstm(g, 1);
  });
}

// Now and then large enough for threads.
Tensors AnyShape(RandomGraph& g) {
  Tensors shape(g.Between(1, 4));
  for (int32_t& size : shape) size = g.Pick({1, 2, 4, 6});
  shape.back() = 2 * (g.OneIn(5) ? g.Between(500, 3000) : AnyChannels(g));
  return shape;
}

TEST(CpuNodes, JoinsSplitsAndSlices) {
  ForSeeds(100, DataType::kFloat32, [](RandomGraph& g) {
    const Tensors shape = AnyShape(g);
    const auto rank = static_cast<int32_t>(shape.size());
    Tensors begin;
    Tensors sizes;
    Tensors end;
    Tensors strides;
    for (const int32_t size : shape) {
      begin.push_back(g.OneIn(2) ? 0 : g.Between(0, size - 1));
      end.push_back(g.OneIn(2) ? size : g.Between(begin.back() + 1, size));
      sizes.push_back(end.back() - begin.back());
      strides.push_back(g.OneIn(6) ? 2 : 1);
    }
    const int32_t axis = g.Between(0, rank - 1);
    const Tensors parts = {g.Input(shape), g.Constant(shape), g.Input(shape)};
    const int32_t joined = g.Node(BuiltinOp::kConcatenation, {parts[0], parts[1]}, {},
                                  Options(schema::CreateConcatenationOptions, axis, {}));
    const int32_t packed =
        g.Node(BuiltinOp::kPack, parts, {}, Options(schema::CreatePackOptions, 3, axis));
    Tensors outputs = {
        g.Node(BuiltinOp::kSlice, {joined, g.Ints(begin), g.Ints(sizes)}, {}),
        g.Node(BuiltinOp::kStridedSlice, {joined, g.Ints(begin), g.Ints(end), g.Ints(strides)}, {},
               Options(schema::CreateStridedSliceOptions, 0, 0, 0, 0, g.Between(0, 1), false))};
    // Only each node's last output is read.
    const auto separate = [&](BuiltinOp code, Tensors inputs, int count, OptionsSpec options) {
      g.Node(code, std::move(inputs), {}, std::move(options));
      while (--count > 0) g.graph.nodes.back().outputs.push_back(g.graph.AddTensor());
      outputs.push_back(g.graph.nodes.back().outputs.back());
    };
    separate(BuiltinOp::kSplit, {g.Ints({axis}), joined}, 2, {});
    separate(BuiltinOp::kSplitV, {joined, g.Ints({1, -1}), g.Ints({axis})}, 2, {});
    separate(BuiltinOp::kUnpack, {packed}, 3, Options(schema::CreateUnpackOptions, 3, axis));
    return outputs;
  });
}

TEST(CpuNodes, Gather) {
  ForSeeds(40, DataType::kFloat32, [](RandomGraph& g) {
    const Tensors shape = {g.Between(1, 2), g.Between(1, 30), AnyChannels(g)};
    const int32_t axis = g.Between(0, 1);
    Tensors indices(g.Pick({1, 5, 2000}));
    for (int32_t& index : indices) index = g.Between(0, shape[axis] - 1);
    return Tensors{g.Node(BuiltinOp::kGather, {g.Input(shape), g.Ints(indices)}, {},
                          Options(schema::CreateGatherOptions, axis - 3 * g.Between(0, 1), 0))};
  });
}

TEST(CpuNodes, Curves) {
  ForSeeds(40, DataType::kFloat32, [](RandomGraph& g) {
    // The largest factor makes infinities, and the smallest, subnormal numbers.
    const float factor = g.Pick({1.F, 9.F, 50.F, 3e38F, 1e-39F});
    const int32_t input = g.Input(AnyShape(g));
    const int32_t scaled =
        g.Node(BuiltinOp::kMul, {input, g.graph.AddConstant<float>({}, {factor})}, {});
    Tensors outputs = {
        g.Node(BuiltinOp::kL2Normalization, {input}, {}),
        g.Node(BuiltinOp::kGelu, {scaled}, {}, Options(schema::CreateGeluOptions, g.OneIn(2)))};
    for (const BuiltinOp code :
         {BuiltinOp::kAbs, BuiltinOp::kElu, BuiltinOp::kExp, BuiltinOp::kLog}) {
      outputs.push_back(g.Node(code, {scaled}, {}));
    }
    return outputs;
  });
}

TEST(CpuNodes, Spectra) {
  ForSeeds(40, DataType::kFloat32, [](RandomGraph& g) {
    const int32_t length = 1 << g.Between(2, 9);
    const int32_t frames =
        g.Input({g.Between(1, 50), 1, g.OneIn(2) ? length : g.Between(1, 2 * length)});
    const int32_t bins = g.graph.AddNode(BuiltinOp::kRfft2d, {frames, g.Ints({1, length})}, {},
                                         DataType::kComplex64);
    return Tensors{g.Node(BuiltinOp::kReal, {bins}, {}), g.Node(BuiltinOp::kImag, {bins}, {}),
                   g.Node(BuiltinOp::kComplexAbs, {bins}, {})};
  });
}

}  // namespace
}  // namespace lissom::testing
