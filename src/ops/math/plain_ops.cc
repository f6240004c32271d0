// Element-wise ops that work on values as they are stored: rounding, extremes, powers, logic, bits.

#include <cmath>

#include "ops/math/plain_op.h"

namespace lissom::ops {
namespace {

constexpr TypeSet kRealTypes = kFloatTypes | TypeSet{DataType::kFloat64};
constexpr TypeSet kWideTypes = kFloatTypes | kWideIntegerTypes;
constexpr TypeSet kSignTypes = kRealTypes | kWideIntegerTypes;
constexpr TypeSet kBitTypes =
    kNarrowIntegerTypes | kWideIntegerTypes | TypeSet::Of<uint16_t, uint32_t>();

constexpr auto kRoundDown = [](float x) { return std::floor(x); };
constexpr auto kRoundUp = [](float x) { return std::ceil(x); };
constexpr auto kRoundToEven = [](float x) { return std::rint(x); };
constexpr auto kSignOf = []<typename T>(T x) { return static_cast<T>((x > 0) - (x < 0)); };
constexpr auto kAngle = [](auto y, auto x) { return std::atan2(y, x); };
constexpr auto kNot = [](int32_t x) { return x == 0; };
constexpr auto kAnd = [](int32_t a, int32_t b) { return a & b; };
constexpr auto kOr = [](int32_t a, int32_t b) { return a | b; };
constexpr auto kXor = [](auto a, auto b) { return a ^ b; };

// Shifts are limited to the element's width less one.
struct RightShift {
  static constexpr TypeSet kTypes = kBitTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) { return PrepareBinary(context); }
  static Status Run(const NoParams&, RunContext& context) {
    const int most = BitsPerElement(context.input(0).type) - 1;
    return MapElements<int32_t, int64_t>(
        context, [most]<typename T>(T a, T b) { return a >> std::clamp<T>(b, 0, most); });
  }
};

constexpr auto kPower = []<typename T>(T base, T exponent) -> T {
  if constexpr (std::is_integral_v<T>) {
    T result = 1;
    for (; exponent > 0; exponent /= 2, base = kSquared(base)) {
      if (exponent % 2 != 0) result = kTimes(result, base);
    }
    return result;
  } else {
    return std::pow(base, exponent);
  }
};

struct Pow : PlainOp<kWideTypes, kPower, float, int32_t, int64_t> {
  static Status Run(const NoParams& params, RunContext& context) {
    bool is_negative = false;
    WithType<int32_t, int64_t>(context.input(1).type, [&]<typename T>(T) {
      is_negative = std::ranges::any_of(context.input(1).values<T>(), [](T x) { return x < 0; });
    });
    LISSOM_ENSURE(!is_negative, "integers cannot be raised to a negative power");
    return PlainOp::Run(params, context);
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kFloor, PlainOp<kFloatTypes, kRoundDown, float>);
LISSOM_BUILTIN_OP(kCeil, PlainOp<kFloatTypes, kRoundUp, float>);
LISSOM_BUILTIN_OP(kRound, PlainOp<kFloatTypes, kRoundToEven, float>);
LISSOM_BUILTIN_OP(kSquare, PlainOp<kWideTypes, kSquared, float, int32_t, int64_t>);
LISSOM_BUILTIN_OP(kSign, PlainOp<kSignTypes, kSignOf, float, double, int32_t, int64_t>);
LISSOM_BUILTIN_OP(kMaximum, PlainOp<kNumberTypes, kLarger, float, int32_t, int64_t>);
LISSOM_BUILTIN_OP(kMinimum, PlainOp<kNumberTypes, kSmaller, float, int32_t, int64_t>);
LISSOM_BUILTIN_OP(kPow, Pow);
LISSOM_BUILTIN_OP(kAtan2, PlainOp<kRealTypes, kAngle, float, double>);
LISSOM_BUILTIN_OP(kLogicalNot, PlainOp<kBoolType, kNot, int32_t>);
LISSOM_BUILTIN_OP(kLogicalAnd, PlainOp<kBoolType, kAnd, int32_t>);
LISSOM_BUILTIN_OP(kLogicalOr, PlainOp<kBoolType, kOr, int32_t>);
LISSOM_BUILTIN_OP(kBitwiseXor, PlainOp<kBitTypes, kXor, int32_t, int64_t>);
LISSOM_BUILTIN_OP(kRightShift, RightShift);

}  // namespace lissom::ops
