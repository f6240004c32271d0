// The clamp that many ops apply to their result.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "lissom/base/result.h"
#include "lissom/ops/fields.h"

// Declared here so that kernels build without FlatBuffers.
namespace lissom::schema {
enum class FusedActivation : int8_t;
}

namespace lissom::ops {

template <typename T>
struct Clamp {
  T min;
  T max;
  LISSOM_FIELDS(min, max)

  // NaN passes through.
  T operator()(T value) const { return std::min(std::max(value, min), max); }
};

inline constexpr Clamp<float> kNoClamp = {-std::numeric_limits<float>::infinity(),
                                          std::numeric_limits<float>::infinity()};

// Fails for activations that are not clamps.
Result<Clamp<float>> FloatClamp(schema::FusedActivation activation);

}  // namespace lissom::ops
