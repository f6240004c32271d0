// Builds seeded random graphs, and compares the CPU backend with the portable ops on them.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "lissom/base/checked_math.h"
#include "lissom/base/precision.h"
#include "support/model_builder.h"

namespace lissom::testing {

// Every function adds nodes and returns the tensor that they produce, with its shape recorded.
class RandomGraph {
 public:
  RandomGraph(uint32_t seed, DataType type) : random_(seed), type_(type) {}

  struct ConvSpec {
    int32_t outputs = 0;  // 0 makes it depthwise, with `multiplier`.
    int32_t multiplier = 1;
    int32_t groups = 1;
    int32_t taps[2] = {1, 1};
    int32_t stride[2] = {1, 1};
    int32_t dilation[2] = {1, 1};
    schema::Padding padding = schema::Padding::SAME;
    schema::FusedActivation activation = schema::FusedActivation::NONE;
  };

  int32_t Between(int32_t low, int32_t high);
  bool OneIn(int32_t count) { return Between(1, count) == 1; }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, static_cast<int32_t>(choices.size()) - 1)];
  }
  schema::FusedActivation AnyActivation();
  // A window that fits `image`, often a common one.
  ConvSpec AnyWindow(int32_t image);

  int32_t Input(std::vector<int32_t> shape);
  int32_t Constant(const std::vector<int32_t>& shape);
  // Scaled for sums of `depth` products.
  int32_t Weights(const std::vector<int32_t>& shape, int channel_axis, int32_t depth);
  int32_t Conv(int32_t image, const ConvSpec& spec);
  int32_t TransposeConv(int32_t image);
  int32_t FullyConnected(int32_t input, int32_t depth, int32_t outputs);
  int32_t Pool(int32_t image, BuiltinOp code, const ConvSpec& spec);
  int32_t Pad(int32_t image, const std::vector<int32_t>& amounts);
  // A node whose output has the given shape, and the graph's type.
  int32_t Node(BuiltinOp code, std::vector<int32_t> inputs, std::vector<int32_t> shape,
               OptionsSpec options = {});
  int32_t Ints(const std::vector<int32_t>& values);

  std::vector<int32_t> shape(int32_t tensor) const { return graph.tensors[tensor].shape; }
  DataType type() const { return type_; }

  // How later weights are made. Zeros are given as a percentage; int8 weights need a float graph.
  int32_t zero_weights = 0;
  bool int8_weights = false;
  Precision precision = Precision::kFull;

  // Runs it on every SIMD target, with one and with three threads.
  void ExpectBackendAgrees(std::vector<int32_t> outputs);

  GraphSpec graph;

 private:
  void Quantize(int32_t tensor, float scale);

  int32_t Bias(int32_t input, int32_t weights, int32_t channels);

  std::mt19937 random_;
  DataType type_;
};

// How many seeds a property test tries: more under `make test-all`.
uint32_t SeedCount(uint32_t usual);

template <typename Build>
void ForSeeds(uint32_t count, DataType type, Build build) {
  for (uint32_t seed = 0; seed < SeedCount(count) && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    RandomGraph graph(seed, type);
    graph.ExpectBackendAgrees(build(graph));
  }
}

using Tensors = std::vector<int32_t>;

inline int32_t AnyChannels(RandomGraph& g) {
  return g.OneIn(3) ? 8 * g.Between(1, 9) : g.Between(1, 50);
}

}  // namespace lissom::testing
