// CAST. Floats become integers by truncation, saturating at the type's limits, with NaN as the
// upper one. Integers wrap around. A complex number gives its real part.

#include "ops/math/lanes.h"

namespace lissom::ops {
namespace {

constexpr TypeSet kPackedTypes = {DataType::kInt4, DataType::kUInt4, DataType::kInt2};

DataType CastLane(DataType type) {
  return kPackedTypes.Contains(type) ? DataType::kInt32 : LaneType(type);
}

// Packed elements fill each byte from its low bits.
const void* Unpack(const Tensor& input, int32_t offset, int32_t count, void* buffer) {
  const int bits = BitsPerElement(input.type);
  const auto sign = static_cast<int32_t>(-IntegerLimits(input.type).min);
  for (int32_t i = 0; i < count; ++i) {
    const int64_t bit = int64_t{offset + i} * bits;
    const int32_t field = (input.as<uint8_t>()[bit / 8] >> (bit % 8)) & ((1 << bits) - 1);
    static_cast<int32_t*>(buffer)[i] = (field ^ sign) - sign;
  }
  return buffer;
}

void Pack(const void* lanes, int32_t count, Tensor& output, int32_t offset) {
  const int bits = BitsPerElement(output.type);
  for (int32_t i = 0; i < count; ++i) {
    const int64_t bit = int64_t{offset + i} * bits;
    uint8_t& byte = output.as<uint8_t>()[bit / 8];
    const int32_t field = static_cast<const int32_t*>(lanes)[i] & ((1 << bits) - 1);
    byte = static_cast<uint8_t>(bit % 8 == 0 ? field : byte | field << (bit % 8));
  }
}

template <typename From>
auto RealPart(From value) {
  if constexpr (std::is_arithmetic_v<From>) {
    return value;
  } else {
    return value.real;
  }
}

template <typename From, typename To>
void Convert(const void* lanes, int32_t count, DataType type, void* results) {
  const auto convert = [&](auto function) {
    const From* from = static_cast<const From*>(lanes);
    std::transform(from, from + count, static_cast<To*>(results),
                   [=](From value) { return function(RealPart(value)); });
  };
  using Real = decltype(RealPart(From{}));
  if constexpr (std::is_same_v<To, int32_t>) {
    if (type == DataType::kBool) return convert([](Real value) -> To { return value != 0; });
  }
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<Real>) {
    const auto low = static_cast<To>(IntegerLimits(type).min);
    const auto high = static_cast<To>(IntegerLimits(type).max);
    // `high` may round up as a Real, so it is tested for and never converted back.
    convert([=](Real value) {
      return value < static_cast<Real>(high)
                 ? static_cast<To>(std::max(value, static_cast<Real>(low)))
                 : high;
    });
  } else if constexpr (std::is_arithmetic_v<To>) {
    convert([](Real value) { return static_cast<To>(value); });
  } else {
    convert([](Real value) { return To{static_cast<float>(value), 0}; });
  }
}

struct Cast {
  static constexpr TypeSet kTypes =
      kNumberTypes | kPackedTypes | TypeSet::Of<bool, uint16_t, uint32_t, double, Complex<float>>();
  static constexpr uint8_t kFlags = kExpandsWeights;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    const DataType type = context.output(0).type;
    if (!kTypes.Contains(type)) return Unsupported("{} output is not supported", type);
    return context.SetOutput(0, type, context.input(0).shape);
  }

  static Status Run(const Params&, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.output(0);
    if (input.type == output.type) {
      CopyBytes(output.data, input.data, output.bytes);
      return OkStatus();
    }
    const auto with_lane = [](DataType type, auto function) {
      WithType<float, double, int32_t, int64_t, Complex<float>>(CastLane(type), function);
    };
    decltype(&Convert<float, float>) convert = nullptr;
    with_lane(input.type, [&]<typename From>(From) {
      with_lane(output.type, [&]<typename To>(To) { convert = Convert<From, To>; });
    });
    const auto load = kPackedTypes.Contains(input.type) ? Unpack : LoadLanes;
    const bool packs = kPackedTypes.Contains(output.type);
    LaneBlock from;
    LaneBlock to;
    for (int32_t done = 0, count = 0; done < input.elements(); done += count) {
      count = std::min(LaneBlock::kLanes, input.elements() - done);
      void* results = packs ? to.bytes : LanesFor(output, done, to.bytes);
      convert(load(input, done, count, from.bytes), count, output.type, results);
      (packs ? Pack : StoreLanes)(results, count, output, done);
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kCast, Cast);

}  // namespace lissom::ops
