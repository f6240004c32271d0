// The HASHTABLE ops. A table keeps its keys sorted, so no choice of keys makes it slow.

#include <algorithm>
#include <numeric>

#include "lissom/base/string_tensor.h"
#include "ops/common/element_writer.h"
#include "ops/common/indexing.h"
#include "ops/control/handle.h"

namespace lissom::ops {
namespace {

constexpr Resource::Kind kKind = Resource::Kind::kTable;

// Orders two keys of the same type.
std::strong_ordering CompareKeys(const Tensor& a, int32_t i, const Tensor& b, int32_t j) {
  if (a.type == DataType::kString) return StringAt(a, i) <=> StringAt(b, j);
  return IndexValues(a)[i] <=> IndexValues(b)[j];
}

Result<Resource*> FindTable(RunContext& context) {
  return context.services().resources().Get(*context.input(0).as<int32_t>(), kKind);
}

struct Hashtable : HandleOp {
  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(0, 0, 1));
    const int32_t number = OptionsOf<schema::HashtableOptions>(context.def()).table_id();
    LISSOM_ASSIGN(params.resource,
                  context.services().resources().FindOrAdd({kKind, number, {}, {}}));
    return context.SetOutput(0, DataType::kResource, {1});
  }
};

// Inputs: table, keys, values.
struct KeyedOp {
  static constexpr TypeSet kTypes = {DataType::kInt32, DataType::kInt64, DataType::kString};
  static constexpr int kTypedInput = 1;
  static constexpr uint8_t kFlags = kStateful;
  using Params = NoParams;

  static Status Check(const PrepareContext& context, int outputs) {
    LISSOM_TRY(context.CheckArity(3, 3, outputs));
    if (!kMovableTypes.Contains(context.input(2).type)) {
      return Unsupported("{} values are not supported", context.input(2).type);
    }
    return CheckScalar(context, 0, DataType::kResource);
  }
};

// Only a table's first import counts, and of equal keys the first.
struct HashtableImport : KeyedOp {
  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(Check(context, 0));
    LISSOM_ENSURE(context.input(1).shape == context.input(2).shape,
                  "keys {} and values {} differ in shape", context.input(1).shape,
                  context.input(2).shape);
    return OkStatus();
  }

  static Status Run(const Params&, RunContext& context) {
    LISSOM_ASSIGN(Resource * table, FindTable(context));
    if (table->initialized) return OkStatus();
    const Tensor& keys = context.input(1);
    const Tensor& values = context.input(2);
    if (keys.type == DataType::kString) LISSOM_TRY(CheckStrings(keys));
    if (values.type == DataType::kString) LISSOM_TRY(CheckStrings(values));
    Allocator& allocator = context.services().allocator();
    const Shape shape = {keys.elements()};
    LISSOM_ASSIGN(const size_t bytes, TensorBytes(DataType::kInt32, shape));
    LISSOM_TRY(table->order.Allocate(allocator, DataType::kInt32, shape, bytes));
    LISSOM_TRY(table->keys.CopyFrom(allocator, keys));
    LISSOM_TRY(table->values.CopyFrom(allocator, values));

    const std::span<int32_t> order = table->order.view.values<int32_t>();
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](int32_t i, int32_t j) {
      const std::strong_ordering ordering = CompareKeys(keys, i, keys, j);
      return std::is_eq(ordering) ? i < j : std::is_lt(ordering);
    });
    const auto end = std::unique(order.begin(), order.end(), [&](int32_t i, int32_t j) {
      return std::is_eq(CompareKeys(keys, i, keys, j));
    });
    table->order.view.shape = {end - order.begin()};
    table->initialized = true;
    return OkStatus();
  }
};

// The first value of input 2 stands for the keys that are missing.
struct HashtableFind : KeyedOp {
  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(Check(context, 1));
    LISSOM_ENSURE(context.input(2).elements() > 0, "the default value is empty");
    return context.SetOutput(0, context.input(2).type, context.input(1).shape);
  }

  static Status Run(const Params&, RunContext& context) {
    LISSOM_ASSIGN(const Resource* table, FindTable(context));
    LISSOM_ENSURE(table->initialized, "the table is read before it is filled");
    const Tensor& keys = table->keys.view;
    const Tensor& values = table->values.view;
    const Tensor& wanted = context.input(1);
    const Tensor& fallback = context.input(2);
    LISSOM_ENSURE(keys.type == wanted.type && values.type == fallback.type,
                  "the table maps {} to {}, not {} to {}", keys.type, values.type, wanted.type,
                  fallback.type);
    if (wanted.type == DataType::kString) LISSOM_TRY(CheckStrings(wanted));
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      const std::span<const int32_t> order = table->order.view.values<int32_t>();
      for (int32_t i = 0; i < wanted.elements(); ++i) {
        const auto compare = [&](int32_t row) { return CompareKeys(keys, row, wanted, i); };
        const auto found = std::ranges::partition_point(
            order, [&](int32_t row) { return std::is_lt(compare(row)); });
        if (found != order.end() && std::is_eq(compare(*found))) {
          writer.Copy(values, *found, i, 1);
        } else {
          writer.Copy(fallback, 0, i, 1);
        }
      }
    });
  }
};

struct HashtableSize {
  static constexpr TypeSet kTypes = {DataType::kResource};
  static constexpr uint8_t kFlags = kStateful;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    LISSOM_TRY(CheckScalar(context, 0, DataType::kResource));
    return context.SetOutput(0, DataType::kInt64, {1});
  }

  static Status Run(const Params&, RunContext& context) {
    LISSOM_ASSIGN(const Resource* table, FindTable(context));
    *context.output(0).as<int64_t>() = table->initialized ? table->order.view.elements() : 0;
    return OkStatus();
  }
};

// Needs no table. Inputs: the keys wanted, sorted keys, a row of values for each of those.
// Outputs: the rows, zero for a missing key, and whether each key was found.
struct HashtableLookup {
  static constexpr TypeSet kTypes = kMovableTypes;
  static constexpr int kTypedInput = 2;
  using Params = NoParams;

  static Status Prepare(PrepareContext& context, Params&) {
    LISSOM_TRY(context.CheckArity(3, 3, 2));
    LISSOM_TRY(context.CheckInput(0, DataType::kInt32, 1));
    LISSOM_TRY(context.CheckInput(1, DataType::kInt32, 1));
    Shape shape = context.input(2).shape;
    LISSOM_ENSURE(shape.rank() > 0 && shape[0] == context.input(1).elements(),
                  "values {} do not fit {} keys", shape, context.input(1).elements());
    shape.Set(0, context.input(0).elements());
    LISSOM_TRY(context.SetOutput(0, context.input(2).type, shape));
    return context.SetOutput(1, DataType::kUInt8, context.input(0).shape);
  }

  static Status Run(const Params&, RunContext& context) {
    const std::span<const int32_t> wanted = context.input(0).values<int32_t>();
    const std::span<const int32_t> keys = context.input(1).values<int32_t>();
    const auto row_of = [&](size_t i) -> int32_t {
      const auto found = std::ranges::lower_bound(keys, wanted[i]);
      return found != keys.end() && *found == wanted[i] ? static_cast<int32_t>(found - keys.begin())
                                                        : -1;
    };
    auto* hits = context.output(1).as<uint8_t>();
    for (size_t i = 0; i < wanted.size(); ++i) hits[i] = row_of(i) != -1 ? 1 : 0;
    return WriteOutput(context, 0, [&](ElementWriter& writer) {
      const int32_t step = StepOf(writer.shape(), 0);
      writer.Clear();
      for (size_t i = 0; i < wanted.size(); ++i) {
        if (hits[i] == 0) continue;
        writer.Copy(context.input(2), row_of(i) * step, static_cast<int32_t>(i) * step, step);
      }
    });
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kHashtable, Hashtable);
LISSOM_BUILTIN_OP(kHashtableImport, HashtableImport);
LISSOM_BUILTIN_OP(kHashtableFind, HashtableFind);
LISSOM_BUILTIN_OP(kHashtableSize, HashtableSize);
LISSOM_BUILTIN_OP(kHashtableLookup, HashtableLookup);

}  // namespace lissom::ops
