// SEGMENT_SUM and the UNSORTED_SEGMENT ops. Inputs: values; a segment id for each slice along their
// leading axes; and, if unsorted, the number of segments. Slices with a negative id are dropped.

#include "ops/common/indexing.h"
#include "ops/math/totals.h"

namespace lissom::ops {
namespace {

Status PrepareSegments(PrepareContext& context, int64_t segments) {
  const Shape& values = context.input(0).shape;
  const Shape& ids = context.input(1).shape;
  LISSOM_ENSURE(ids.rank() <= values.rank() && std::equal(ids.begin(), ids.end(), values.begin()),
                "segment ids {} do not match the leading axes of {}", ids, values);
  Shape shape = {segments};
  AppendAxes(shape, values, ids.rank(), values.rank());
  return Totals::Prepare(context, shape);
}

Status RunSegments(Combiner combiner, RunContext& context) {
  const IndexValues ids(context.input(1));
  const Shape& shape = context.output(0).shape;
  const int32_t slice = StepOf(shape, 0);
  Totals totals(combiner, context);
  for (int32_t i = 0; i < ids.size(); ++i) {
    LISSOM_ENSURE(ids[i] < shape[0], "segment id {} is out of range (there are {})", ids[i],
                  shape[0]);
    if (ids[i] < 0) continue;
    totals.Add(context.input(0), i * slice, slice, static_cast<int32_t>(ids[i]) * slice, 1);
  }
  totals.Finish();
  return OkStatus();
}

template <Combiner kCombiner>
struct UnsortedSegments {
  static constexpr TypeSet kTypes = kFloatTypes | kWideIntegerTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(3, 3, 1));
    LISSOM_TRY(CheckIndices(context, 1));
    LISSOM_ASSIGN(const IndexValues segments, RequireIndices(context, 2, 1));
    return PrepareSegments(context, segments[0]);
  }
  static Status Run(const Params&, RunContext& context) { return RunSegments(kCombiner, context); }
};

struct SegmentSum : UnsortedSegments<Combiner::kAddition> {
  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_ASSIGN(const IndexValues ids, RequireIndices(context, 1));
    int64_t last = -1;
    for (int32_t i = 0; i < ids.size(); ++i) {
      LISSOM_ENSURE(ids[i] >= std::max<int64_t>(last, 0) && ids[i] < kMaxElements,
                    "segment id {} is out of range or out of order", ids[i]);
      last = ids[i];
    }
    return PrepareSegments(context, last + 1);
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kSegmentSum, SegmentSum);
LISSOM_BUILTIN_OP(kUnsortedSegmentSum, UnsortedSegments<Combiner::kAddition>);
LISSOM_BUILTIN_OP(kUnsortedSegmentProd, UnsortedSegments<Combiner::kMultiplication>);
LISSOM_BUILTIN_OP(kUnsortedSegmentMax, UnsortedSegments<Combiner::kMax>);
LISSOM_BUILTIN_OP(kUnsortedSegmentMin, UnsortedSegments<Combiner::kMin>);

}  // namespace lissom::ops
