// PAD, PADV2 and MIRROR_PAD. Input 1 holds a (before, after) pair for each axis.

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

// Sets the output's shape, and returns the paddings.
Result<IndexValues> PreparePadding(PrepareContext& context) {
  const Tensor& input = context.input(0);
  LISSOM_ASSIGN(const IndexValues paddings, RequireIndices(context, 1, 2 * input.rank()));
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t before = paddings[2 * axis];
    const int64_t after = paddings[2 * axis + 1];
    LISSOM_ENSURE(before >= 0 && before <= kMaxElements && after >= 0 && after <= kMaxElements,
                  "padding ({}, {}) of axis {} is out of range", before, after, axis);
    shape.Append(before + input.shape[axis] + after);
  }
  LISSOM_TRY(context.SetOutput(0, input.type, shape));
  return paddings;
}

StridedCopy InteriorCopy(const Shape& input, const IndexValues& paddings, const Shape& output) {
  StridedCopy copy(input, input, output);
  for (int axis = 0; axis < input.rank(); ++axis) {
    copy.to_offset += paddings[2 * axis] * StepOf(output, axis);
  }
  return copy;
}

// The optional third input is the value to pad with.
struct Pad {
  static constexpr TypeSet kTypes = kMovableTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(2, 3, 1));
    if (context.has_input(2)) LISSOM_TRY(CheckScalar(context, 2, context.input(0).type));
    return PreparePadding(context).status();
  }

  static Status Run(const Params&, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      if (context.has_input(2)) {
        writer.Fill(context.input(2));
      } else {
        writer.FillWithZeroPoint();
      }
      const Tensor& input = context.input(0);
      writer.Copy(input, InteriorCopy(input.shape, IndexValues(context.input(1)), writer.shape()));
    });
  }
};

struct MirrorPad {
  static constexpr TypeSet kTypes = kWholeByteTypes;

  struct Params {
    int32_t skipped;  // 1 when the edge itself is not repeated.
    LISSOM_FIELDS(skipped)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    const auto mode = OptionsOf<schema::MirrorPadOptions>(context.def()).mode();
    LISSOM_ENSURE(
        mode == schema::MirrorPadMode::REFLECT || mode == schema::MirrorPadMode::SYMMETRIC,
        "unknown mirror mode {}", static_cast<int>(mode));
    params.skipped = mode == schema::MirrorPadMode::REFLECT ? 1 : 0;
    LISSOM_ASSIGN(const IndexValues paddings, PreparePadding(context));
    const Shape& shape = context.input(0).shape;
    for (int32_t i = 0; i < paddings.size(); ++i) {
      LISSOM_ENSURE(paddings[i] == 0 || paddings[i] <= shape[i / 2] - params.skipped,
                    "axis {} of shape {} is too short to mirror {} values", i / 2, shape,
                    paddings[i]);
    }
    return OkStatus();
  }

  // Each axis, innermost first, mirrors whole slices that the axes after it have completed.
  static Status Run(const Params& params, RunContext& context) {
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      const Tensor& input = context.input(0);
      const Tensor& output = context.output(0);
      const IndexValues paddings(context.input(1));
      writer.Copy(input, InteriorCopy(input.shape, paddings, output.shape));
      for (int axis = input.rank() - 1; axis >= 0; --axis) {
        StridedCopy slices;
        int64_t origin = 0;
        for (int outer = 0; outer < axis; ++outer) {
          const int32_t step = StepOf(output.shape, outer);
          slices.AddAxis(input.shape[outer], step, step);
          origin += paddings[2 * outer] * step;
        }
        const int32_t step = StepOf(output.shape, axis);
        const auto mirror = [&](int64_t edge, int64_t direction, int64_t count) {
          StridedCopy copy = slices;
          copy.AddAxis(static_cast<int32_t>(count), -direction * step, direction * step);
          copy.AddAxis(step, 1, 1);
          copy.from_offset = origin + (edge - direction * params.skipped) * step;
          copy.to_offset = origin + (edge + direction) * step;
          writer.Copy(output, copy);
        };
        const int64_t before = paddings[2 * axis];
        mirror(before, -1, before);
        mirror(before + input.shape[axis] - 1, 1, paddings[2 * axis + 1]);
      }
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kPad, Pad);
LISSOM_BUILTIN_OP(kPadv2, Pad);
LISSOM_BUILTIN_OP(kMirrorPad, MirrorPad);

}  // namespace lissom::ops
