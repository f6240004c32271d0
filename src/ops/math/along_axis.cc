// CUMSUM, ARG_MAX and ARG_MIN. Inputs: values, axis.

#include <functional>

#include "ops/common/indexing.h"
#include "ops/math/lanes.h"

namespace lissom::ops {
namespace {

// A shape seen as [outer, length, inner].
struct AxisSplit {
  int32_t outer;
  int32_t length;
  int32_t inner;
  LISSOM_FIELDS(outer, length, inner)
};

Result<int> SplitAtAxis(PrepareContext& context, AxisSplit& split) {
  LISSOM_TRY(context.CheckArity(2, 2, 1));
  const Shape& shape = context.input(0).shape;
  LISSOM_ASSIGN(const int axis, RequireAxis(context, 1, shape.rank()));
  split = {shape.elements() == 0 ? 0 : shape.Product(0, axis), shape[axis], StepOf(shape, axis)};
  return axis;
}

struct Cumsum {
  static constexpr TypeSet kTypes = TypeSet::Of<float, int32_t, int64_t>();

  struct Params {
    AxisSplit split;
    bool exclusive;
    bool reverse;
    LISSOM_FIELDS(split, exclusive, reverse)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(SplitAtAxis(context, params.split).status());
    const auto& options = OptionsOf<schema::CumsumOptions>(context.def());
    params.exclusive = options.exclusive();
    params.reverse = options.reverse();
    return context.SetOutput(0, context.input(0).type, context.input(0).shape);
  }

  template <typename T>
  static void Scan(const Params& params, const T* input, T* output) {
    const auto [outer, length, inner] = params.split;
    const int32_t step = params.reverse ? -inner : inner;
    for (int32_t block = 0; block < outer; ++block) {
      int32_t at = (block * length + (params.reverse ? length - 1 : 0)) * inner;
      for (int32_t i = at; i < at + inner; ++i) output[i] = params.exclusive ? T{} : input[i];
      for (int32_t position = 1; position < length; ++position, at += step) {
        const T* values = input + at + (params.exclusive ? 0 : step);
        for (int32_t i = 0; i < inner; ++i) {
          output[at + step + i] = kPlus(output[at + i], values[i]);
        }
      }
    }
  }

  static Status Run(const Params& params, RunContext& context) {
    WithType<float, int32_t, int64_t>(context.input(0).type, [&]<typename T>(T) {
      Scan(params, context.input(0).as<T>(), context.output(0).as<T>());
    });
    return OkStatus();
  }
};

// The first of equal extremes wins. The output is int32 or int64, as the model declares it.
template <typename IsBetter>
struct ArgExtreme {
  static constexpr TypeSet kTypes =
      TypeSet::Of<float, bool>() | kNarrowIntegerTypes | kWideIntegerTypes;
  using Params = AxisSplit;

  static Status Prepare(PrepareContext& context, Params& split) {
    LISSOM_ASSIGN(const int axis, SplitAtAxis(context, split));
    const Shape shape = RemoveAxis(context.input(0).shape, axis);
    LISSOM_ENSURE(split.length > 0 || shape.elements() == 0, "axis {} is empty", axis);
    const bool is_wide = context.output(0).type == DataType::kInt64;
    return context.SetOutput(0, is_wide ? DataType::kInt64 : DataType::kInt32, shape);
  }

  template <typename T>
  static int32_t Find(const void* data, int32_t first, const AxisSplit& split) {
    const T* values = static_cast<const T*>(data) + first;
    int32_t best_position = 0;
    T best = values[0];
    for (int32_t position = 1; position < split.length; ++position) {
      if (const T value = values[position * split.inner]; IsBetter()(value, best)) {
        best = value;
        best_position = position;
      }
    }
    return best_position;
  }

  static Status Run(const Params& split, RunContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.output(0);
    auto* find = &Find<uint8_t>;  // Serves for bools too.
    WithType<float, int8_t, int16_t, int32_t, int64_t>(input.type,
                                                       [&]<typename T>(T) { find = &Find<T>; });
    for (int32_t block = 0; block < split.outer; ++block) {
      for (int32_t i = 0; i < split.inner; ++i) {
        const int32_t position = find(input.data, block * split.length * split.inner + i, split);
        WithType<int32_t, int64_t>(output.type, [&]<typename T>(T) {
          output.as<T>()[block * split.inner + i] = position;
        });
      }
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kCumsum, Cumsum);
LISSOM_BUILTIN_OP(kArgMax, ArgExtreme<std::greater<>>);
LISSOM_BUILTIN_OP(kArgMin, ArgExtreme<std::less<>>);

}  // namespace lissom::ops
