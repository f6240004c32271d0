// What the recurrent ops share. Each advances one batch entry by one time step at a time.
#pragma once

#include <cstdint>

#include "lissom/format/options.h"
#include "lissom/ops/context.h"
#include "lissom/ops/fields.h"

namespace lissom::ops {

// Any fused activation, also those that are not clamps.
struct Activation {
  schema::FusedActivation function;
  LISSOM_FIELDS(function)

  static Result<Activation> Make(schema::FusedActivation function);
  void Apply(float* values, int32_t count) const;
};

// Checks that an input is present with this type and shape.
Status CheckTensor(const PrepareContext& context, int input, DataType type, const Shape& shape);

// Checks that an input is a variable of this type that holds `width` values for each batch entry.
Status CheckState(PrepareContext& context, int input, DataType type, int32_t batches,
                  int64_t width);

// Checks that an input is float32, or 8-bit with one scale, and of this shape.
Status CheckRealWeights(const PrepareContext& context, int input, const Shape& shape);

// Element `index` of weights that passed CheckRealWeights.
inline float RealWeight(const Tensor& weights, int32_t index) {
  if (weights.type == DataType::kFloat32) return weights.as<float>()[index];
  return weights.quantization.scale() * static_cast<float>(weights.as<int8_t>()[index]);
}

// Multiplies float vectors by matrices that passed CheckRealWeights.
struct RealProducts {
  bool asymmetric_inputs;  // How a vector is quantised for 8-bit weights.
  int32_t scratch;
  LISSOM_FIELDS(asymmetric_inputs, scratch)

  static Result<RealProducts> Make(PrepareContext& context, bool asymmetric_inputs,
                                   int32_t longest_vector);
  // sums += weights * vector.
  void Add(RunContext& context, const Tensor& weights, const float* vector, float* sums) const;
};

}  // namespace lissom::ops
