// STRIDED_SLICE: Python's x[begin:end:stride, index, None, ...]. Inputs: tensor, begin, end and
// strides, with one entry for each subscript.

#include "ops/tensor/strided_slice.h"

#include <algorithm>

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

constexpr AxisRule kWholeAxis = {-1, false, false, false};

struct Selection {
  int64_t first;
  int64_t stride;
  int32_t count;
};

// Reads only the bounds that the rule has.
Selection Select(const StridedSliceParams& params, const SliceInputs& inputs, int axis) {
  const AxisRule& rule = params.rules[axis];
  const int32_t size = inputs[0]->shape[axis];
  if (rule.entry == -1) return {0, 1, size};
  const auto entry_of = [&](int input) {
    return std::clamp(IndexValues(*inputs[input])[rule.entry], -2 * kMaxElements, 2 * kMaxElements);
  };
  const auto position = [&](int64_t index) { return index < 0 ? index + size : index; };
  const int64_t stride = entry_of(3);
  const int64_t low = stride > 0 ? 0 : -1;
  const int64_t high = low + size;
  int64_t first = stride > 0 ? low : high;
  if (rule.has_begin) first = std::clamp(position(entry_of(1)), low, high);
  if (rule.is_index) return {first, 1, 1};
  int64_t end = stride > 0 ? high : low;
  if (rule.has_end) {
    end = std::clamp(params.end_is_offset ? first + entry_of(2) : position(entry_of(2)), low, high);
  }
  const int64_t distance = std::max<int64_t>(stride > 0 ? end - first : first - end, 0);
  return {first, stride,
          static_cast<int32_t>(DivideRoundingUp(distance, stride > 0 ? stride : -stride))};
}

SliceInputs InputsOf(const NodeTensors& node) {
  return {&node.input(0), &node.input(1), &node.input(2), &node.input(3)};
}

struct StridedSlice {
  static constexpr TypeSet kTypes = kMovableTypes;
  static constexpr int kMaxEntries = 31;

  using Params = StridedSliceParams;

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(4, 4, 1));
    const Tensor& input = context.input(0);
    const int32_t entries = context.input(1).elements();
    LISSOM_ENSURE(entries <= kMaxEntries, "has {} subscripts, takes at most {}", entries,
                  kMaxEntries);
    LISSOM_TRY(CheckIndices(context, 1));
    LISSOM_TRY(CheckIndices(context, 2, entries));
    LISSOM_ASSIGN(const IndexValues strides, RequireIndices(context, 3, entries));
    const auto& options = OptionsOf<schema::StridedSliceOptions>(context.def());
    params.end_is_offset = options.offset();
    const auto has = [](int32_t mask, int entry) { return ((mask >> entry) & 1) != 0; };

    int unnamed_axes = input.rank();
    for (int entry = 0; entry < entries; ++entry) {
      if (!has(options.ellipsis_mask() | options.new_axis_mask(), entry)) --unnamed_axes;
    }
    LISSOM_ENSURE(unnamed_axes >= 0, "has too many subscripts for shape {}", input.shape);

    std::ranges::fill(params.rules, kWholeAxis);
    Shape shape;
    int axis = 0;
    for (int entry = 0; entry < entries; ++entry) {
      if (has(options.ellipsis_mask(), entry)) {
        for (; unnamed_axes > 0; --unnamed_axes) shape.Append(input.shape[axis++]);
        continue;
      }
      if (has(options.new_axis_mask(), entry)) {
        shape.Append(1);
        continue;
      }
      LISSOM_ENSURE(strides[entry] != 0, "stride {} is zero", entry);
      AxisRule& rule = params.rules[axis];
      rule = {static_cast<int8_t>(entry), !has(options.begin_mask(), entry),
              !has(options.end_mask(), entry), has(options.shrink_axis_mask(), entry)};
      // An index leaves the shape alone, so x[i] with a computed i still has a fixed one.
      if (!rule.is_index) {
        if (rule.has_begin) LISSOM_TRY(context.RequireValue(1));
        if (rule.has_end) LISSOM_TRY(context.RequireValue(2));
        shape.Append(Select(params, InputsOf(context), axis).count);
      }
      ++axis;
    }
    AppendAxes(shape, input.shape, axis, input.rank());
    return context.SetOutput(0, input.type, shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    StridedCopy copy;
    LISSOM_TRY(params.Plan(InputsOf(context), context.output(0).elements(), copy));
    return CopyToOutput(context, 0, context.input(0), copy);
  }
};

}  // namespace

Status StridedSliceParams::Plan(const SliceInputs& inputs, int32_t elements,
                                StridedCopy& copy) const {
  const Shape& shape = inputs[0]->shape;
  int32_t to_step = elements;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const auto [first, stride, count] = Select(*this, inputs, axis);
    LISSOM_ENSURE(count == 0 || (first >= 0 && first < shape[axis]),
                  "the index is out of range for axis {} of shape {}", axis, shape);
    const int32_t step = StepOf(shape, axis);
    if (count != 0) to_step /= count;
    copy.AddAxis(count, stride * step, to_step);
    copy.from_offset += first * step;
  }
  return OkStatus();
}

LISSOM_BUILTIN_OP(kStridedSlice, StridedSlice);

}  // namespace lissom::ops
