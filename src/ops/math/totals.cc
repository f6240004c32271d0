#include "ops/math/totals.h"

#include <limits>

namespace lissom::ops {
namespace {

template <typename Lane, const auto& kCombine>
void Combine(const void* lanes, int32_t count, void* all_totals, int32_t to, int32_t step) {
  const Lane* values = static_cast<const Lane*>(lanes);
  Lane* totals = static_cast<Lane*>(all_totals) + to;
  if (step == 0) {
    Lane total = *totals;
    for (int32_t i = 0; i < count; ++i) total = kCombine(values[i], total);
    *totals = total;
  } else {
    [count](const Lane* __restrict from, Lane* __restrict into) {
      for (int32_t i = 0; i < count; ++i) into[i] = kCombine(from[i], into[i]);
    }(values, totals);
  }
}

template <typename Lane>
Lane Identity(Combiner combiner, DataType type) {
  if (combiner == Combiner::kAddition) return 0;
  if (combiner == Combiner::kMultiplication) return 1;
  if constexpr (std::is_integral_v<Lane>) {
    const Clamp<int64_t> limits = IntegerLimits(type);
    return static_cast<Lane>(combiner == Combiner::kMax ? limits.min : limits.max);
  } else {
    return (combiner == Combiner::kMax ? -1.0F : 1.0F) * std::numeric_limits<Lane>::max();
  }
}

}  // namespace

Status Totals::Prepare(PrepareContext& context, const Shape& shape) {
  const DataType type = context.input(0).type;
  LISSOM_TRY(context.SetOutput(0, type, shape));
  if (LaneType(type) == type) return OkStatus();
  return context
      .ReserveScratch<char>(int64_t{shape.elements()} * BitsPerElement(LaneType(type)) / 8)
      .status();
}

Totals::Totals(Combiner combiner, RunContext& context)
    : output_(context.output(0)), lanes_(LanesFor(output_, 0, context.scratch<void>(0))) {
  WithType<float, int32_t, int64_t>(LaneType(output_.type), [&]<typename Lane>(Lane) {
    static constexpr Kernel* kKernels[] = {Combine<Lane, kPlus>, Combine<Lane, kTimes>,
                                           Combine<Lane, kLarger>, Combine<Lane, kSmaller>};
    kernel_ = kKernels[static_cast<int>(combiner)];
    std::ranges::fill(lanes<Lane>(), Identity<Lane>(combiner, output_.type));
  });
}

void Totals::Add(const Tensor& values, int32_t from, int32_t count, int32_t to, int32_t step) {
  LaneBlock block;
  while (count > 0) {
    const int32_t taken = std::min(count, LaneBlock::kLanes);
    kernel_(LoadLanes(values, from, taken, block.bytes), taken, lanes_, to, step);
    from += taken;
    to += taken * step;
    count -= taken;
  }
}

}  // namespace lissom::ops
