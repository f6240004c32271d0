// TOPK_V2. Inputs: values, k. Outputs: the k largest along the last axis, largest first, and their
// positions as int16, int32 or int64.

#include "ops/common/indexing.h"
#include "ops/math/lanes.h"
#include "ops/math/ranking.h"

namespace lissom::ops {
namespace {

// Pushes the values of a row that may be among its top k. Once enough have been seen, most of the
// rest fall at one comparison.
void PushRow(const Tensor& input, int32_t first, int32_t length, int32_t k, Ranking& ranking) {
  LaneBlock block;
  bool has_bar = false;
  int64_t bar = 0;
  for (int32_t done = 0, count = 0; done < length; done += count) {
    if (ranking.size() / 2 >= k) {
      bar = ranking.Keep(k);
      has_bar = true;
    }
    count = std::min(LaneBlock::kLanes, length - done);
    const void* lanes = LoadLanes(input, first + done, count, block.bytes);
    WithType<float, int32_t, int64_t>(LaneType(input.type), [&]<typename Lane>(Lane) {
      for (int32_t i = 0; i < count; ++i) {
        const Lane value = static_cast<const Lane*>(lanes)[i];
        int64_t key = 0;
        if constexpr (std::is_integral_v<Lane>) {
          key = value;
        } else {
          key = RankKey(value);
        }
        if (key > bar || !has_bar) ranking.Push(key, done + i);
      }
    });
  }
}

struct TopK {
  static constexpr TypeSet kTypes = kNumberTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 2));
    LISSOM_ASSIGN(const IndexValues k, RequireIndices(context, 1, 1));
    Shape shape = context.input(0).shape;
    const int32_t length = shape.back();
    LISSOM_ENSURE(shape.rank() > 0 && k[0] >= 0 && k[0] <= length,
                  "cannot take the top {} along the last axis of {}", k[0], shape);
    const DataType index_type = context.output(1).type;
    LISSOM_ENSURE((kWideIntegerTypes.Contains(index_type) || index_type == DataType::kInt16) &&
                      length - 1 <= IntegerLimits(index_type).max,
                  "{} cannot hold positions along an axis of {}", index_type, length);
    shape.Set(shape.rank() - 1, k[0]);
    LISSOM_TRY(context.ReserveScratch<Ranking::Entry>(length).status());
    LISSOM_TRY(context.SetOutput(0, context.input(0).type, shape));
    return context.SetOutput(1, index_type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& values = context.output(0);
    Tensor& positions = context.output(1);
    const int32_t length = input.shape.back();
    const int32_t k = values.shape.back();
    const size_t bytes = BytesPerElement(input.type);
    for (int32_t from = 0, to = 0; to < values.elements(); from += length) {
      Ranking ranking(context.scratch<Ranking::Entry>(0));
      PushRow(input, from, length, k, ranking);
      for (const int32_t end = to + k; to < end; ++to) {
        const int32_t position = ranking.Pop();
        CopyBytes(values.as<char>() + to * bytes, input.as<char>() + (from + position) * bytes,
                  bytes);
        WithType<int16_t, int32_t, int64_t>(positions.type, [&]<typename T>(T) {
          positions.as<T>()[to] = static_cast<T>(position);
        });
      }
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kTopkV2, TopK);

}  // namespace lissom::ops
