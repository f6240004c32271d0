// SELECT and SELECT_V2. Inputs: condition, values where it holds, values where it does not.

#include <bit>

#include "ops/common/broadcast.h"
#include "ops/math/lanes.h"

namespace lissom::ops {
namespace {

// Moves elements as bits, so one loop serves every type of a size.
template <size_t kBytes>
void SelectRuns(BroadcastWalk run, RunContext& context) {
  const auto* conditions = context.input(0).as<uint8_t>();
  const char* const values[] = {context.input(2).as<char>(), context.input(1).as<char>()};
  char* output = context.output(0).as<char>();
  const int32_t condition_step = run.step(0);
  const int32_t steps[] = {run.step(2), run.step(1)};
  for (; !run.done(); run.Next()) {
    const uint8_t* condition = conditions + run.offset(0);
    const int32_t offsets[] = {run.offset(2), run.offset(1)};
    // Indexing by the condition avoids a branch that would be hard to predict.
    for (int32_t i = 0, length = run.length(); i < length; ++i, output += kBytes) {
      const bool holds = condition[i * condition_step] != 0;
      std::memcpy(output, values[holds] + (offsets[holds] + i * steps[holds]) * kBytes, kBytes);
    }
  }
}

// Only SELECT_V2 broadcasts. SELECT's condition is a scalar, one for each row, or one each.
template <bool kBroadcasts>
struct Select {
  static constexpr TypeSet kTypes =
      kNumberTypes | TypeSet::Of<bool, uint16_t, uint32_t, uint64_t, double, Complex<float>>();
  static constexpr int kTypedInput = 1;

  struct Params {
    Shape condition;  // As it broadcasts to the output.
    LISSOM_FIELDS(condition)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(3, 3, 1));
    const Tensor& values = context.input(1);
    LISSOM_TRY(context.CheckInput(0, DataType::kBool));
    LISSOM_TRY(context.CheckInput(2, values.type));
    Shape& condition = params.condition = context.input(0).shape;
    if (!kBroadcasts && condition.rank() == 1) {
      while (condition.rank() < values.rank()) condition.Append(1);
    }
    LISSOM_ASSIGN(Shape shape, BroadcastShapes(values.shape, context.input(2).shape));
    LISSOM_ASSIGN(shape, BroadcastShapes(shape, condition));
    return context.SetOutput(0, values.type, shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& output = context.output(0);
    static constexpr decltype(&SelectRuns<1>) kBySize[] = {SelectRuns<1>, SelectRuns<2>,
                                                           SelectRuns<4>, SelectRuns<8>};
    kBySize[std::countr_zero(BytesPerElement(output.type))](
        {output.shape, {&params.condition, &context.input(1).shape, &context.input(2).shape}},
        context);
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kSelect, Select<false>);
LISSOM_BUILTIN_OP(kSelectV2, Select<true>);

}  // namespace lissom::ops
