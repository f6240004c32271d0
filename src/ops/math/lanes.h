// Element-wise ops compute in a few wide "lane" types, so that each needs only a few loops. Narrow
// elements are widened and narrowed again a block at a time:
//
//   float16, bfloat16                -> float
//   bool, int8, uint8, int16, uint16 -> int32_t (a bool is 0 or 1)
//   uint32                           -> int64_t
//
// Every other type is its own lane.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "lissom/base/tensor.h"
#include "ops/common/activation.h"
#include "ops/common/define.h"

namespace lissom::ops {

inline constexpr TypeSet kFloatTypes = {DataType::kFloat32, DataType::kFloat16,
                                        DataType::kBFloat16};
inline constexpr TypeSet kBoolType = {DataType::kBool};
inline constexpr TypeSet kNarrowIntegerTypes = TypeSet::Of<int8_t, uint8_t, int16_t>();
inline constexpr TypeSet kWideIntegerTypes = TypeSet::Of<int32_t, int64_t>();
inline constexpr TypeSet kNumberTypes = kFloatTypes | kNarrowIntegerTypes | kWideIntegerTypes;

DataType LaneType(DataType type);

// The values that a bool or an integer type other than uint64 can hold.
Clamp<int64_t> IntegerLimits(DataType type);

// Stack space for one block of lanes of up to 8 bytes.
struct LaneBlock {
#ifdef LISSOM_FIRMWARE
  static constexpr int32_t kLanes = 32;
#else
  static constexpr int32_t kLanes = 256;
#endif
  alignas(16) unsigned char bytes[kLanes * 8];
};

// Reads `count` elements from `offset` as lanes: in place if they already are, else into `buffer`.
const void* LoadLanes(const Tensor& tensor, int32_t offset, int32_t count, void* buffer);
// Where to compute lanes that StoreLanes will put at `offset`: in place, or `buffer`.
void* LanesFor(Tensor& tensor, int32_t offset, void* buffer);
// Integers are truncated to the element's bits, and floats rounded to nearest.
void StoreLanes(const void* lanes, int32_t count, Tensor& tensor, int32_t offset);

// Applies the function object `function` to `count` lanes. A unary kernel ignores `b`.
using LaneKernel = void(const void* function, const void* a, const void* b, void* output,
                        int32_t count);

// Runs a kernel over a whole output, broadcasting the inputs to it. `b` may be null.
void MapLanes(LaneKernel* kernel, const void* function, const Tensor& a, const Tensor* b,
              Tensor& output);

namespace lanes_internal {

template <typename Lane, typename Function>
void Kernel(const void* function, const void* a, const void* b, void* output, int32_t count) {
  // A copy, which the stores cannot alias.
  const Function apply = *static_cast<const Function*>(function);
  const auto loop = [&]<typename Out>(Out* __restrict results, auto compute) {
    for (int32_t i = 0; i < count; ++i) results[i] = compute(i);
  };
  const auto compute = [&](int32_t i) {
    if constexpr (std::is_invocable_v<Function, Lane>) {
      return apply(static_cast<const Lane*>(a)[i]);
    } else {
      return apply(static_cast<const Lane*>(a)[i], static_cast<const Lane*>(b)[i]);
    }
  };
  using Out = decltype(compute(0));
  loop(static_cast<std::conditional_t<std::is_same_v<Out, bool>, int32_t, Out>*>(output), compute);
}

}  // namespace lanes_internal

// Sets output 0 to `function(input 0)` or `function(input 0, input 1)`, using the one of Lanes that
// is the inputs' lane type. The function returns the output's lane type, or bool.
template <typename... Lanes, typename Function>
Status MapElements(RunContext& context, const Function& function) {
  LaneKernel* kernel = nullptr;
  WithType<Lanes...>(LaneType(context.input(0).type), [&]<typename Lane>(Lane) {
    kernel = &lanes_internal::Kernel<Lane, Function>;
  });
  MapLanes(kernel, &function, context.input(0), context.optional_input(1), context.output(0));
  return OkStatus();
}

// One input, and an output of its shape and type.
Status PrepareUnary(PrepareContext& context);
// Two inputs of one type, and an output of their broadcast shape: of that type, or of `type`.
Status PrepareBinary(PrepareContext& context);
Status PrepareBinary(PrepareContext& context, DataType type);

// Arithmetic on lanes in which integers wrap around.
template <typename T>
constexpr auto Wrapping(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<T>>(value);
  } else {
    return value;
  }
}
inline constexpr auto kPlus = []<typename T>(T a, T b) { return T(Wrapping(a) + Wrapping(b)); };
inline constexpr auto kMinus = []<typename T>(T a, T b) { return T(Wrapping(a) - Wrapping(b)); };
inline constexpr auto kTimes = []<typename T>(T a, T b) { return T(Wrapping(a) * Wrapping(b)); };
inline constexpr auto kSquared = [](auto a) { return kTimes(a, a); };
inline constexpr auto kNegate = []<typename T>(T a) { return T(-Wrapping(a)); };
inline constexpr auto kLarger = []<typename T>(T a, T b) { return a > b ? a : b; };
inline constexpr auto kSmaller = []<typename T>(T a, T b) { return a < b ? a : b; };

}  // namespace lissom::ops
