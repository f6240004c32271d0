#pragma once

#include <bit>
#include <cstdint>

namespace lissom::ops {

// `condition ? a : b` in a form that compilers do not turn into a branch, so that loops vectorise.
inline float Choose(bool condition, float a, float b) {
  const uint32_t mask = condition ? ~uint32_t{0} : 0;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(a) & mask) |
                              (std::bit_cast<uint32_t>(b) & ~mask));
}

}  // namespace lissom::ops
