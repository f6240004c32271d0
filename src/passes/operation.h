// The form in which backends see a graph: nodes with their options decoded, and fused.
#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "lissom/format/options.h"
#include "lissom/runtime/subgraph.h"
#include "ops/common/activation.h"
#include "ops/common/window.h"

namespace lissom::passes {

enum class Kind : uint8_t {
  kConv,  // Also fully connected, and depthwise with a multiplier.
  kDepthwise,
  kTransposeConv,
  kMatMul,  // Each row of `input` is a matrix, multiplied by the same row of `second`.
  kMaxPool,
  kAveragePool,  // Also a mean over inner axes.
  kResizeBilinear,
  kPad,  // With zeros.
  kReshape,
  kBinary,
  kUnary,
  kSoftmax,
  kChannelSum,  // Times `factor`, which makes it a mean.
  kConvert,     // QUANTIZE from floats, or DEQUANTIZE to them.
};

enum class BinaryFunction : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMinimum,
  kMaximum,
  kSquaredDifference,
  kPrelu,
};

enum class UnaryFunction : uint8_t {
  kIdentity,  // With a clamp, the ReLU family.
  kLeakyRelu,
  kHardSwish,
  kLogistic,
  kTanh,
  kNegate,
  kSquare,
  kSqrt,
  kRsqrt,
};

// Any shape seen as a batch of images: missing axes are 1 and extra leading ones are merged.
struct ImageShape {
  int32_t images = 1;
  int32_t height = 1;
  int32_t width = 1;
  int32_t channels = 1;

  static ImageShape Of(const Shape& shape);
  bool operator==(const ImageShape&) const = default;
};

// Where a filter keeps the weight for (output channel, y, x, input channel within the group).
struct FilterLayout {
  int32_t first = 0;
  int32_t output_step = 0;
  int32_t y_step = 0;
  int32_t x_step = 0;
  int32_t input_step = 1;
};

inline constexpr ops::Clamp<float> kNoClamp = {-std::numeric_limits<float>::infinity(),
                                               std::numeric_limits<float>::infinity()};

// One node, or several fused. Tensor indices are the graph's; kNoTensor where unused.
// A convolution computes clamp(prelu(filter * input + bias + second)).
struct Operation {
  Kind kind = Kind::kUnary;
  int32_t node = 0;  // The last node that it covers.
  std::string name;  // Their op names, joined by '+'.

  int32_t input = kNoTensor;
  // A binary function's right operand, or a convolution's residual. A residual with fewer
  // channels than the output counts as padded with zeros.
  int32_t second = kNoTensor;
  int32_t output = kNoTensor;
  // How the op sees them, which for a fully connected op or a mean is not ImageShape::Of.
  ImageShape input_shape;
  ImageShape output_shape;

  // Convolutions and pools. For kTransposeConv, the window of the convolution that it reverses,
  // so that its `input` sizes are this op's output's. For kPad, only `padding` is set.
  ops::Window window;
  int32_t filter = kNoTensor;
  FilterLayout filter_layout;
  int32_t groups = 1;
  bool is_matrix_product = false;  // Its pixels are rows, which may be unrelated samples.
  int32_t bias = kNoTensor;
  int32_t slopes = kNoTensor;  // A fused PReLU's constant: one value, or one per channel.

  BinaryFunction binary = BinaryFunction::kAdd;
  UnaryFunction unary = UnaryFunction::kIdentity;
  std::optional<float> leak;    // kLeakyRelu's slope, alone or fused.
  int32_t channel_padding = 0;  // kPad: channels added before the first.
  float factor = 1;             // kSoftmax's beta, or kChannelSum's.
  bool transposes_second = false;
  bool asymmetric_inputs = false;  // How int8 weights have their float inputs quantised.
  bool align_corners = false;
  bool half_pixel_centers = false;

  schema::FusedActivation activation = schema::FusedActivation::NONE;  // As in the file.
  ops::Clamp<float> clamp = kNoClamp;                                  // In real values.

  bool clamps() const { return clamp.min != kNoClamp.min || clamp.max != kNoClamp.max; }
};

// Describes a prepared node of fixed shape, whatever its types. Nothing for ops outside Kind,
// for empty tensors, and where weights, paddings or axes are not constant.
std::optional<Operation> Describe(const Subgraph& graph, int node);

// Merges paddings, residual additions and activations into the convolutions beside them, drops
// what no output needs, and orders the rest so that each branch of the graph is contiguous.
// `operations` is in a valid order; `outputs` are the tensors that must still be written.
std::vector<Operation> Fuse(const Subgraph& graph, std::vector<Operation> operations,
                            Indices outputs);

}  // namespace lissom::passes
