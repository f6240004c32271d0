#include "ops/math/lanes.h"

#include <bit>
#include <cmath>

#include "ops/common/broadcast.h"

namespace lissom::ops {
namespace {

// Calls `function(Stored{}, widen, narrow)` if the type is not its own lane.
template <typename Function>
bool WithNarrowType(DataType type, Function function) {
  const auto integer = [&]<typename Stored, typename Lane>(Stored, Lane) {
    function(
        Stored{}, [](Stored value) { return Lane{value}; },
        [](Lane lane) { return static_cast<Stored>(lane); });
  };
  switch (type) {
    case DataType::kFloat16:
      function(
          Half{}, [](Half value) { return ToFloat(value); },
          [](float lane) { return ToHalf(lane); });
      return true;
    case DataType::kBFloat16:
      function(
          uint16_t{}, [](uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); },
          [](float lane) {
            const auto bits = std::bit_cast<uint32_t>(lane);
            const uint32_t rounded = bits + 0x7FFFU + ((bits >> 16) & 1U);
            return static_cast<uint16_t>((std::isnan(lane) ? bits | 0x400000U : rounded) >> 16);
          });
      return true;
    case DataType::kBool:
      function(
          uint8_t{}, [](uint8_t value) { return static_cast<int32_t>(value != 0); },
          [](int32_t lane) { return static_cast<uint8_t>(lane != 0); });
      return true;
    case DataType::kUInt32:
      integer(uint32_t{}, int64_t{});
      return true;
    default:
      return WithType<int8_t, uint8_t, int16_t, uint16_t>(
          type, [&](auto stored) { integer(stored, int32_t{}); });
  }
}

template <typename From, typename To, typename Convert>
void ConvertAll(const From* __restrict from, int32_t count, To* __restrict to, Convert convert) {
  for (int32_t i = 0; i < count; ++i) to[i] = convert(from[i]);
}

// One input of MapLanes, with what is fixed over a whole walk worked out once.
class LaneReader {
 public:
  LaneReader(const Tensor& tensor, bool repeats)
      : tensor_(tensor),
        repeats_(repeats),
        is_lane_(LaneType(tensor.type) == tensor.type),
        lane_bytes_(BytesPerElement(LaneType(tensor.type))) {}

  bool in_place() const { return is_lane_ && !repeats_; }

  // `count` lanes, from `done` lanes into the run that starts at `offset`.
  const void* Read(int32_t offset, int32_t done, int32_t count) {
    if (in_place()) return tensor_.as<char>() + (offset + done) * lane_bytes_;
    if (!repeats_) return LoadLanes(tensor_, offset + done, count, block_.bytes);
    // The first block of a run is its longest, and serves for the others.
    if (done == 0) {
      const void* lane = LoadLanes(tensor_, offset, 1, block_.bytes);
      lane_bytes_ == 4 ? Repeat<4>(lane, count) : Repeat<8>(lane, count);
    }
    return block_.bytes;
  }

 private:
  template <size_t kBytes>
  void Repeat(const void* lane, int32_t count) {
    unsigned char value[kBytes];
    std::memcpy(value, lane, kBytes);
    for (int32_t i = 0; i < count; ++i) std::memcpy(block_.bytes + i * kBytes, value, kBytes);
  }

  const Tensor& tensor_;
  bool repeats_;
  bool is_lane_;
  size_t lane_bytes_;
  LaneBlock block_;
};

}  // namespace

DataType LaneType(DataType type) {
  WithNarrowType(
      type, [&](auto stored, auto widen, auto) { type = kDataTypeOf<decltype(widen(stored))>; });
  return type;
}

Clamp<int64_t> IntegerLimits(DataType type) {
  constexpr TypeSet kUnsigned =
      TypeSet::Of<uint8_t, uint16_t, uint32_t>() | TypeSet{DataType::kUInt4};
  if (type == DataType::kBool) return {0, 1};
  const int64_t signed_max = INT64_MAX >> (64 - BitsPerElement(type));
  if (kUnsigned.Contains(type)) return {0, 2 * signed_max + 1};
  return {-signed_max - 1, signed_max};
}

const void* LoadLanes(const Tensor& tensor, int32_t offset, int32_t count, void* buffer) {
  const bool widened = WithNarrowType(tensor.type, [&]<typename T>(T stored, auto widen, auto) {
    ConvertAll(tensor.as<T>() + offset, count, static_cast<decltype(widen(stored))*>(buffer),
               widen);
  });
  return widened ? buffer : tensor.as<char>() + offset * BytesPerElement(tensor.type);
}

void* LanesFor(Tensor& tensor, int32_t offset, void* buffer) {
  if (LaneType(tensor.type) != tensor.type) return buffer;
  return tensor.as<char>() + offset * BytesPerElement(tensor.type);
}

void StoreLanes(const void* lanes, int32_t count, Tensor& tensor, int32_t offset) {
  WithNarrowType(tensor.type, [&]<typename T>(T stored, auto widen, auto narrow) {
    ConvertAll(static_cast<const decltype(widen(stored))*>(lanes), count, tensor.as<T>() + offset,
               narrow);
  });
}

void MapLanes(LaneKernel* kernel, const void* function, const Tensor& a, const Tensor* b,
              Tensor& output) {
  BroadcastWalk run(output.shape, {&a.shape, b != nullptr ? &b->shape : &a.shape});
  LaneReader first(a, run.repeats(0));
  LaneReader second(b != nullptr ? *b : a, run.repeats(1));
  LaneBlock results;
  const bool narrows = LaneType(output.type) != output.type;
  const size_t output_bytes = BytesPerElement(output.type);
  const bool whole_runs = first.in_place() && second.in_place() && !narrows;
  const int32_t block = whole_runs ? run.length() : LaneBlock::kLanes;
  for (; !run.done(); run.Next()) {
    for (int32_t done = 0, count = 0; done < run.length(); done += count) {
      count = std::min(block, run.length() - done);
      const int32_t position = run.position() + done;
      kernel(function, first.Read(run.offset(0), done, count),
             b != nullptr ? second.Read(run.offset(1), done, count) : nullptr,
             narrows ? results.bytes : output.as<unsigned char>() + position * output_bytes, count);
      if (narrows) StoreLanes(results.bytes, count, output, position);
    }
  }
}

Status PrepareUnary(PrepareContext& context) {
  LISSOM_TRY(context.CheckArity(1, 1, 1));
  return context.SetOutput(0, context.input(0).type, context.input(0).shape);
}

Status PrepareBinary(PrepareContext& context) {
  LISSOM_TRY(context.CheckArity(2, 2, 1));
  return PrepareBinary(context, context.input(0).type);
}

Status PrepareBinary(PrepareContext& context, DataType type) {
  LISSOM_TRY(context.CheckArity(2, 2, 1));
  LISSOM_TRY(context.CheckInput(1, context.input(0).type));
  LISSOM_ASSIGN(const Shape shape, BroadcastShapes(context.input(0).shape, context.input(1).shape));
  return context.SetOutput(0, type, shape);
}

}  // namespace lissom::ops
