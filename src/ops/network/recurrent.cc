#include "ops/network/recurrent.h"

#include <algorithm>
#include <cmath>

#include "ops/common/exponential.h"
#include "ops/network/arithmetic.h"
#include "ops/network/fully_connected.h"

namespace lissom::ops {

Result<Activation> Activation::Make(schema::FusedActivation function) {
  if (function != schema::FusedActivation::TANH && function != schema::FusedActivation::SIGN_BIT) {
    LISSOM_TRY(FloatClamp(function).status());
  }
  return Activation{function};
}

void Activation::Apply(float* values, int32_t count) const {
  const auto map = [=](auto apply) { std::transform(values, values + count, values, apply); };
  if (function == schema::FusedActivation::TANH) {
    map([](float x) { return FastTanh(x); });
  } else if (function == schema::FusedActivation::SIGN_BIT) {
    map([](float x) { return std::signbit(x) ? 1.0F : 0.0F; });
  } else {
    map(*FloatClamp(function));
  }
}

Status CheckTensor(const PrepareContext& context, int input, DataType type, const Shape& shape) {
  LISSOM_TRY(context.CheckInput(input, type));
  LISSOM_ENSURE(context.input(input).shape == shape, "input {} has shape {}, not {}", input,
                context.input(input).shape, shape);
  return OkStatus();
}

Status CheckState(PrepareContext& context, int input, DataType type, int32_t batches,
                  int64_t width) {
  LISSOM_TRY(context.RequireVariable(input));
  LISSOM_TRY(context.CheckInput(input, type));
  const Shape& shape = context.input(input).shape;
  LISSOM_ENSURE(shape.elements() == batches * width, "state {} does not hold {} by {} values",
                shape, batches, width);
  return OkStatus();
}

Status CheckRealWeights(const PrepareContext& context, int input, const Shape& shape) {
  LISSOM_ENSURE(context.has_input(input), "input {} is missing", input);
  const Tensor& weights = context.input(input);
  // The first dynamic-range models labelled their signed weights uint8.
  if (weights.type != DataType::kInt8 && weights.type != DataType::kUInt8) {
    return CheckTensor(context, input, DataType::kFloat32, shape);
  }
  LISSOM_TRY(CheckChannelQuantization(weights, kMaxRank));
  return CheckTensor(context, input, weights.type, shape);
}

Result<RealProducts> RealProducts::Make(PrepareContext& context, bool asymmetric_inputs,
                                        int32_t longest_vector) {
  LISSOM_ASSIGN(const int32_t scratch, context.ReserveScratch<int8_t>(longest_vector));
  return RealProducts{asymmetric_inputs, scratch};
}

void RealProducts::Add(RunContext& context, const Tensor& weights, const float* vector,
                       float* sums) const {
  const int32_t rows = weights.shape[0];
  const int32_t depth = weights.shape[1];
  if (weights.type == DataType::kFloat32) {
    FloatArithmetic::AddDots(vector, weights.as<float>(), depth, depth, rows, sums);
    return;
  }
  auto* stored = context.scratch<int8_t>(scratch);
  const DynamicRangeArithmetic arithmetic(QuantizeToFit(vector, depth, asymmetric_inputs, stored),
                                          weights.quantization, {sums, kNoClamp});
  FullyConnectedRows(arithmetic, weights.as<int8_t>(), depth, stored, {0, rows}, sums);
}

}  // namespace lissom::ops
