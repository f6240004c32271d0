// FILL, ZEROS_LIKE, ONE_HOT and RANGE: tensors made from a few values.

#include <algorithm>
#include <cmath>

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

// Inputs: shape, value.
struct Fill {
  static constexpr TypeSet kTypes = kMovableTypes;
  static constexpr int kTypedInput = 1;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(CheckScalar(context, 1, context.input(1).type));
    LISSOM_ASSIGN(const Shape shape, RequireShape(context, 0));
    return context.SetOutput(0, context.input(1).type, shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) { writer.Fill(context.input(1)); });
  }
};

struct ZerosLike {
  static constexpr TypeSet kTypes = kWholeByteTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    return context.SetOutput(0, context.input(0).type, context.input(0).shape);
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [](ElementWriter& writer) { writer.Clear(); });
  }
};

// Inputs: indices, depth, on value, off value. An index out of range turns nothing on.
struct OneHot {
  static constexpr TypeSet kTypes = kMovableTypes;
  static constexpr int kTypedInput = 2;

  struct Params {
    int32_t axis;
    LISSOM_FIELDS(axis)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(4, 4, 1));
    const DataType type = context.input(2).type;
    LISSOM_TRY(CheckIndices(context, 0));
    LISSOM_TRY(CheckScalar(context, 2, type));
    LISSOM_TRY(CheckScalar(context, 3, type));
    const Shape& indices = context.input(0).shape;
    const int32_t axis = OptionsOf<schema::OneHotOptions>(context.def()).axis();
    LISSOM_ASSIGN(params.axis, NormalizeAxis(axis, indices.rank() + 1));
    LISSOM_ASSIGN(const IndexValues depth, RequireIndices(context, 1, 1));
    return context.SetOutput(0, type, InsertAxis(indices, params.axis, depth[0]));
  }

  static Status Run(const Params& params, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      const IndexValues indices(context.input(0));
      const int32_t depth = writer.shape()[params.axis];
      const int32_t step = StepOf(writer.shape(), params.axis);
      writer.Fill(context.input(3));
      for (int32_t i = 0; i < indices.size(); ++i) {
        if (indices[i] < 0 || indices[i] >= depth) continue;
        const int32_t row = i / step * depth + static_cast<int32_t>(indices[i]);
        writer.Copy(context.input(2), 0, row * step + i % step, 1);
      }
    });
  }
};

// Inputs: start, limit, step.
struct Range {
  static constexpr TypeSet kTypes = TypeSet::Of<float, int32_t, int64_t>();
  using Params = NoParams;

  // A length past kMaxElements is cut short, to one that is still too large for a shape.
  template <typename T>
  static Result<int64_t> Length(T start, T limit, T step) {
    LISSOM_ENSURE((step > 0 && start <= limit) || (step < 0 && start >= limit),
                  "steps of {} do not lead from {} to {}", step, start, limit);
    if constexpr (std::is_floating_point_v<T>) {
      const T length = std::ceil((limit - start) / step);
      return length < static_cast<T>(kMaxElements) ? static_cast<int64_t>(length)
                                                   : kMaxElements + 1;
    } else {
      const auto distance = [](T a, T b) {
        return static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b));
      };
      return static_cast<int64_t>(std::min<uint64_t>(
          DivideRoundingUp(distance(start, limit), distance(step, 0)), kMaxElements + 1));
    }
  }

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(3, 3, 1));
    const DataType type = context.input(0).type;
    for (int input = 0; input < 3; ++input) {
      LISSOM_TRY(CheckScalar(context, input, type));
      LISSOM_TRY(context.RequireValue(input));
    }
    const auto real = [&](int input) { return *context.input(input).as<float>(); };
    const auto integer = [&](int input) { return IndexValues(context.input(input))[0]; };
    LISSOM_ASSIGN(const int64_t length, type == DataType::kFloat32
                                            ? Length(real(0), real(1), real(2))
                                            : Length(integer(0), integer(1), integer(2)));
    return context.SetOutput(0, type, {length});
  }

  // Floats are summed one step at a time, so that they round as LiteRT's do.
  static Status Run(const Params&, RunContext& context) {
    WithType<float, int32_t, int64_t>(context.input(0).type, [&]<typename T>(T) {
      const std::span<T> values = context.output(0).values<T>();
      const T step = *context.input(2).as<T>();
      T value = *context.input(0).as<T>();
      for (size_t i = 0; i < values.size(); ++i) {
        if (i != 0) value += step;
        values[i] = value;
      }
    });
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kFill, Fill);
LISSOM_BUILTIN_OP(kZerosLike, ZerosLike);
LISSOM_BUILTIN_OP(kOneHot, OneHot);
LISSOM_BUILTIN_OP(kRange, Range);

}  // namespace lissom::ops
