// Division that no integer operands can make trap.
#pragma once

#include "ops/math/lanes.h"

namespace lissom::ops {

// Fails if input 1 holds an integer 0 that the op would divide by.
Status CheckDivisors(const RunContext& context);

// Rounds towards zero; the lowest integer over -1 wraps around.
inline constexpr auto kQuotient = []<typename T>(T a, T b) -> T {
  return std::is_integral_v<T> && b == -1 ? kNegate(a) : a / b;
};

}  // namespace lissom::ops
