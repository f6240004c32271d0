// REDUCE_WINDOW. Inputs: values, a starting value, and for each axis the window's size, stride and
// dilation. There is no padding.

#include "ops/common/indexing.h"
#include "ops/common/window.h"
#include "ops/math/totals.h"

namespace lissom::ops {
namespace {

Result<Combiner> CombinerOf(schema::ReduceWindowFunction function, DataType type) {
  using enum schema::ReduceWindowFunction;
  if (function == ADD) return Combiner::kAddition;
  if (function == MUL) return Combiner::kMultiplication;
  if (function == MAXIMUM || (function == ANY && type == DataType::kBool)) return Combiner::kMax;
  if (function == MINIMUM || (function == ALL && type == DataType::kBool)) return Combiner::kMin;
  return Unsupported("window function {} is not supported for {}", static_cast<int>(function),
                     type);
}

// The input offset of the `index`th point of a grid on the first `rank` axes.
int32_t GridOffset(int32_t index, const Shape& grid, const int32_t* steps, int rank) {
  int32_t offset = 0;
  for (int axis = rank - 1; axis >= 0; --axis) {
    offset += index % grid[axis] * steps[axis];
    index /= grid[axis];
  }
  return offset;
}

struct ReduceWindow {
  static constexpr TypeSet kTypes = kNumberTypes | TypeSet{DataType::kBool};

  struct Params {
    Shape window;
    // In input elements, from one window or tap to the next; 0 where there is only one.
    int32_t window_steps[kMaxRank];
    int32_t tap_steps[kMaxRank];
    int32_t moving_axes;  // Windows on the later axes are single elements, side by side.
    Combiner combiner;
    LISSOM_FIELDS(window, window_steps, tap_steps, moving_axes, combiner)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(5, 5, 1));
    const Tensor& input = context.input(0);
    LISSOM_TRY(CheckScalar(context, 1, input.type));
    const auto& options = OptionsOf<schema::ReduceWindowOptions>(context.def());
    LISSOM_ASSIGN(params.combiner, CombinerOf(options.reduce_function(), input.type));
    LISSOM_ASSIGN(const IndexValues sizes, RequireIndices(context, 2, input.rank()));
    LISSOM_ASSIGN(const IndexValues strides, RequireIndices(context, 3, input.rank()));
    LISSOM_ASSIGN(const IndexValues dilations, RequireIndices(context, 4, input.rank()));
    const auto narrow = [](int64_t value) {
      return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
    };
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      LISSOM_ASSIGN(const WindowAxis travel,
                    MakeWindowAxis(schema::Padding::VALID, input.shape[axis], narrow(sizes[axis]),
                                   narrow(strides[axis]), narrow(dilations[axis])));
      shape.Append(travel.output);
      params.window.Append(travel.output > 0 ? travel.taps : 1);
      const int32_t step = StepOf(input.shape, axis);
      if (travel.output > 1) params.window_steps[axis] = travel.stride * step;
      if (params.window[axis] > 1) params.tap_steps[axis] = travel.dilation * step;
      if (travel.output != travel.input) params.moving_axes = axis + 1;
    }
    return Totals::Prepare(context, shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    const Shape& shape = context.output(0).shape;
    const int rank = params.moving_axes;
    const int32_t depth = shape.Product(rank, shape.rank());
    // With no depth to work along, a row of adjacent taps is taken at once instead.
    const bool by_rows = depth == 1 && rank > 0 && params.tap_steps[rank - 1] == 1;
    const int32_t row = by_rows ? params.window[rank - 1] : 1;
    Totals totals(params.combiner, context);
    for (int32_t to = 0; to < shape.elements(); ++to) totals.Add(context.input(1), 0, 1, to, 0);
    for (int32_t to = 0; to < shape.elements(); to += depth) {
      LISSOM_TRY(context.services().CheckCancelled());
      const int32_t origin = GridOffset(to / depth, shape, params.window_steps, rank);
      for (int32_t tap = 0; tap < params.window.elements(); tap += row) {
        const int32_t from = origin + GridOffset(tap, params.window, params.tap_steps, rank);
        totals.Add(context.input(0), from, row * depth, to, by_rows ? 0 : 1);
      }
    }
    totals.Finish();
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kReduceWindow, ReduceWindow);

}  // namespace lissom::ops
