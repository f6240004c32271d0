#include "ops/math/quantized_arithmetic.h"

#include "ops/math/lanes.h"

namespace lissom::ops {
namespace {

// Puts both operands on twice the larger scale, with `left_shift` bits of fraction.
Result<QuantizedSum> MakeSum(const Tensor& a, const Tensor& b, const Tensor& output,
                             schema::FusedActivation activation, int left_shift, bool is_squared) {
  LISSOM_ASSIGN(const Affine first, ElementAffine(a));
  LISSOM_ASSIGN(const Affine second, ElementAffine(b));
  LISSOM_ASSIGN(const Affine result, ElementAffine(output));
  LISSOM_ASSIGN(const Clamp<int32_t> clamp, QuantizedClamp(activation, output));
  const double shared = 2.0 * std::max(first.scale, second.scale);
  const double unit = shared / (1 << left_shift);
  return QuantizedSum{
      {first.zero_point, left_shift, MakeMultiplier(first.scale / shared)},
      {second.zero_point, left_shift, MakeMultiplier(second.scale / shared)},
      {MakeMultiplier((is_squared ? unit * unit : unit) / result.scale), result.zero_point, clamp}};
}

}  // namespace

bool IsQuantized(const Tensor& tensor) {
  return kNarrowIntegerTypes.Contains(tensor.type) && tensor.quantization.scale_count > 0;
}

Result<Affine> ElementAffine(const Tensor& tensor) {
  LISSOM_ENSURE(tensor.type != DataType::kInt16 || tensor.quantization.zero_point() == 0,
                "an int16 tensor's zero point must be 0, not {}", tensor.quantization.zero_point());
  return AffineOf(tensor);
}

Result<QuantizedSum> MakeQuantizedSum(const Tensor& a, const Tensor& b, const Tensor& output,
                                      schema::FusedActivation activation) {
  return MakeSum(a, b, output, activation, a.type == DataType::kInt16 ? 15 : 20, false);
}

Result<QuantizedSum> MakeQuantizedSquaredDifference(const Tensor& a, const Tensor& b,
                                                    const Tensor& output) {
  return MakeSum(a, b, output, schema::FusedActivation::NONE, a.type == DataType::kInt16 ? 0 : 7,
                 true);
}

Result<QuantizedProduct> MakeQuantizedProduct(const Tensor& a, const Tensor& b,
                                              const Tensor& output,
                                              schema::FusedActivation activation) {
  LISSOM_ASSIGN(const Affine first, ElementAffine(a));
  LISSOM_ASSIGN(const Affine second, ElementAffine(b));
  LISSOM_ASSIGN(const Affine result, ElementAffine(output));
  LISSOM_ASSIGN(const Clamp<int32_t> clamp, QuantizedClamp(activation, output));
  return QuantizedProduct{first.zero_point,
                          second.zero_point,
                          {MakeMultiplier(double{first.scale} * second.scale / result.scale),
                           result.zero_point, clamp}};
}

}  // namespace lissom::ops
