// WHERE and UNIQUE, whose output sizes depend on the values.

#include <algorithm>
#include <bit>
#include <cmath>

#include "ops/common/define.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

constexpr TypeSet kSearchTypes =
    TypeSet::Of<float, bool, int8_t, uint8_t, int16_t, int32_t, uint32_t, int64_t>();

// A number that is the same for equal elements, and 0 for zero. No two NaNs are equal.
uint64_t KeyOf(const Tensor& tensor, int32_t index) {
  switch (tensor.type) {
    case DataType::kFloat32: {
      const float value = tensor.as<float>()[index];
      if (std::isnan(value)) return (uint64_t{1} << 32) + static_cast<uint64_t>(index);
      return value == 0 ? 0 : std::bit_cast<uint32_t>(value);
    }
    case DataType::kBool:
      return tensor.as<uint8_t>()[index] != 0 ? 1 : 0;
    case DataType::kInt16:
      return tensor.as<uint16_t>()[index];
    case DataType::kInt32:
    case DataType::kUInt32:
      return tensor.as<uint32_t>()[index];
    case DataType::kInt64:
      return tensor.as<uint64_t>()[index];
    default:
      return tensor.as<uint8_t>()[index];
  }
}

// The coordinates of the elements that are not zero, one row each.
struct Where {
  static constexpr TypeSet kTypes = kSearchTypes;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    LISSOM_TRY(context.RequireValue(0));
    const Tensor& input = context.input(0);
    const int32_t size = input.elements();
    int32_t found = 0;
    for (int32_t index = 0; index < size; ++index) found += KeyOf(input, index) != 0 ? 1 : 0;
    return context.SetOutput(0, DataType::kInt64, {found, input.rank()});
  }

  static Status Run(const Params&, RunContext& context) {
    const Tensor& input = context.input(0);
    const int32_t size = input.elements();
    auto* row = context.output(0).as<int64_t>();
    for (int32_t index = 0; index < size; ++index) {
      if (KeyOf(input, index) == 0) continue;
      int32_t rest = index;
      for (int axis = input.rank() - 1; axis >= 0; --axis) {
        row[axis] = rest % input.shape[axis];
        rest /= input.shape[axis];
      }
      row += input.rank();
    }
    return OkStatus();
  }
};

// Outputs: the distinct values in order of appearance, and where each input is among them.
struct Unique {
  static constexpr TypeSet kTypes = kSearchTypes;

  struct Entry {
    uint64_t key;
    int32_t index;
  };

  struct Params {
    int32_t entries;
    LISSOM_FIELDS(entries)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 2));
    const Tensor& input = context.input(0);
    LISSOM_TRY(context.CheckInput(0, input.type, 1));
    LISSOM_ASSIGN(params.entries, context.ReserveScratch<Entry>(input.elements()));
    LISSOM_TRY(context.SetOutput(0, input.type, {0}));
    context.DeferOutput(0);
    return SetIndexOutput(context, 1, input.shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& input = context.input(0);
    const int32_t size = input.elements();
    Entry* entries = context.scratch<Entry>(params.entries);
    for (int32_t i = 0; i < size; ++i) entries[i] = {KeyOf(input, i), i};
    std::sort(entries, entries + size, [](const Entry& a, const Entry& b) {
      return a.key != b.key ? a.key < b.key : a.index < b.index;
    });

    // At first each position holds the index at which its value first appears.
    Tensor& positions = context.output(1);
    int32_t distinct = 0;
    int32_t first = 0;
    for (int32_t i = 0; i < size; ++i) {
      if (i == 0 || entries[i].key != entries[i - 1].key) {
        first = entries[i].index;
        ++distinct;
      }
      SetIndex(positions, entries[i].index, first);
    }

    LISSOM_TRY(context.services().AllocateOutput(0, {distinct}, 0));
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      const IndexValues stored(positions);
      int32_t written = 0;
      for (int32_t i = 0; i < size; ++i) {
        const auto source = static_cast<int32_t>(stored[i]);
        if (source == i) writer.Copy(input, i, written, 1);
        SetIndex(positions, i, source == i ? written++ : stored[source]);
      }
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kWhere, Where);
LISSOM_BUILTIN_OP(kUnique, Unique);

}  // namespace lissom::ops
