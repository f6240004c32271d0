#include <bit>

#include "backends/gles/layers/layers.h"

namespace lissom::gles {
namespace {

using passes::BinaryFunction;
using passes::Kind;
using passes::Operation;
using passes::UnaryFunction;

// A constant with one value, or one for each channel.
std::string ConstantText(Layer& layer, const Tensor& constant) {
  const std::span<const float> values = constant.values<float>();
  const auto [index, words] = layer.AddParameters(Slices(constant.elements()));
  for (size_t at = 0; at < values.size(); ++at) words[at] = std::bit_cast<uint32_t>(values[at]);
  return "Parameter(" + std::to_string(index) + (values.size() == 1 ? ").xxxx" : " + slice)");
}

std::string BinaryText(BinaryFunction function, const std::string& a, const std::string& b) {
  const auto text = [&](const char* name, const char* between) {
    return std::string(name).append("(").append(a).append(between).append(b).append(")");
  };
  switch (function) {
    case BinaryFunction::kAdd:
      return text("", " + ");
    case BinaryFunction::kSubtract:
      return text("", " - ");
    case BinaryFunction::kMultiply:
      return text("", " * ");
    case BinaryFunction::kDivide:
      return text("", " / ");
    case BinaryFunction::kMinimum:
      return text("min", ", ");
    case BinaryFunction::kMaximum:
      return text("max", ", ");
    case BinaryFunction::kSquaredDifference:
      return text("Square", " - ");
    case BinaryFunction::kPrelu:
      return text("Prelu", ", ");
  }
  return "";
}

const char* UnaryName(UnaryFunction function) {
  switch (function) {
    case UnaryFunction::kIdentity:
    case UnaryFunction::kLeakyRelu:  // Operation::leak covers it.
      return "";
    case UnaryFunction::kHardSwish:
      return "HardSwish";
    case UnaryFunction::kLogistic:
      return "Logistic";
    case UnaryFunction::kTanh:
      return "Tanh";
    case UnaryFunction::kNegate:
      return "- ";
    case UnaryFunction::kSquare:
      return "Square";
    case UnaryFunction::kSqrt:
      return "sqrt";
    case UnaryFunction::kRsqrt:
      return "inversesqrt";
  }
  return "";
}

// `other` is a binary operation's second operand.
std::string Apply(const Builder& builder, Layer& layer, const Operation& operation,
                  std::string value, const std::string& other) {
  const auto with_constant = [&](BinaryFunction function, int32_t tensor) {
    if (tensor == kNoTensor) return;
    value = BinaryText(function, value, ConstantText(layer, builder.tensor(tensor)));
  };
  if (operation.kind == Kind::kBinary) value = BinaryText(operation.binary, value, other);
  if (operation.kind == Kind::kUnary) value = UnaryName(operation.unary) + ("(" + value + ")");
  with_constant(BinaryFunction::kAdd, operation.bias);
  with_constant(BinaryFunction::kPrelu, operation.slopes);
  if (operation.leak) {
    value = BinaryText(BinaryFunction::kPrelu, value, "vec4(" + FloatText(*operation.leak) + ")");
  }
  return ClampText(std::move(value), operation.clamp);
}

}  // namespace

std::string ClampText(std::string value, ops::Clamp<float> clamp) {
  if (clamp.min != passes::kNoClamp.min) {
    value = BinaryText(BinaryFunction::kMaximum, value, FloatText(clamp.min));
  }
  if (clamp.max != passes::kNoClamp.max) {
    value = BinaryText(BinaryFunction::kMinimum, value, FloatText(clamp.max));
  }
  return value;
}

std::string FinishText(const Builder& builder, Layer& layer, const Stage& stage) {
  std::string value = Apply(builder, layer, stage.operation, "value", "other");
  for (const Operation& operation : stage.tail) {
    const std::string other = operation.kind == Kind::kBinary
                                  ? ConstantText(layer, builder.tensor(operation.second))
                                  : "";
    value = Apply(builder, layer, operation, std::move(value), other);
  }
  return value;
}

}  // namespace lissom::gles
