#pragma once

#include <bit>
#include <cstdint>

namespace lissom {

// IEEE 754 binary16, for storage only.
struct Half {
  uint16_t bits;
};

// Exact. Free of branches, so that loops over it vectorise.
constexpr float ToFloat(Half half) {
  const uint32_t magnitude = half.bits & 0x7FFFU;
  const uint32_t rebiased = (magnitude << 13) + (112U << 23);
  const uint32_t is_special = magnitude >= 0x7C00U ? ~0U : 0U;
  const uint32_t is_subnormal = magnitude < 0x0400U ? ~0U : 0U;
  const float subnormal = static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F;
  const uint32_t bits = ((rebiased + (is_special & (112U << 23))) & ~is_subnormal) |
                        (std::bit_cast<uint32_t>(subnormal) & is_subnormal);
  return std::bit_cast<float>(bits | (uint32_t{half.bits} & 0x8000U) << 16);
}

// Rounds to nearest, ties to even.
constexpr Half ToHalf(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7FFFFFFFU;
  uint32_t result = 0;
  if (magnitude >= (143U << 23)) {
    result = magnitude > 0x7F800000U ? 0x7E00U : 0x7C00U;
  } else if (magnitude < (113U << 23)) {
    // Floats just above 0.5 are spaced like subnormal halves, so the addition does the rounding.
    result = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - (126U << 23);
  } else {
    result = (magnitude - (112U << 23) + 0xFFFU + ((magnitude >> 13) & 1U)) >> 13;
  }
  return {static_cast<uint16_t>(result | ((bits >> 16) & 0x8000U))};
}

}  // namespace lissom
