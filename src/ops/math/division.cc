// FLOOR_DIV and FLOOR_MOD, which round as Python does.

#include "ops/math/division.h"

#include <cmath>

#include "ops/math/plain_op.h"

namespace lissom::ops {
namespace {

// With the sign of `a`.
template <typename T>
T Remainder(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return b == -1 ? 0 : a % b;
  } else {
    return std::fmod(a, b);
  }
}

template <typename T>
bool OpposesSign(T remainder, T b) {
  return remainder != 0 && (remainder < 0) != (b < 0);
}

constexpr auto kFloorQuotient = []<typename T>(T a, T b) -> T {
  if constexpr (std::is_integral_v<T>) {
    return kQuotient(a, b) - (OpposesSign(Remainder(a, b), b) ? 1 : 0);
  } else {
    // In single precision a quotient just below an integer could round up to it.
    return static_cast<T>(std::floor(double{a} / b));
  }
};

constexpr auto kFloorRemainder = []<typename T>(T a, T b) -> T {
  const T remainder = Remainder(a, b);
  return OpposesSign(remainder, b) ? remainder + b : remainder;
};

template <const auto& kFunction>
struct Division : PlainOp<kNumberTypes, kFunction, float, int32_t, int64_t> {
  static Status Run(const NoParams& params, RunContext& context) {
    LISSOM_TRY(CheckDivisors(context));
    return Division::PlainOp::Run(params, context);
  }
};

}  // namespace

Status CheckDivisors(const RunContext& context) {
  bool has_zero = false;
  WithType<int8_t, uint8_t, int16_t, int32_t, int64_t>(context.input(1).type, [&]<typename T>(T) {
    const std::span<const T> divisors = context.input(1).values<T>();
    has_zero = std::ranges::find(divisors, T{}) != divisors.end();
  });
  LISSOM_ENSURE(!has_zero || context.output(0).elements() == 0, "integer division by zero");
  return OkStatus();
}

LISSOM_BUILTIN_OP(kFloorDiv, Division<kFloorQuotient>);
LISSOM_BUILTIN_OP(kFloorMod, Division<kFloorRemainder>);

}  // namespace lissom::ops
