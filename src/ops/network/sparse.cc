// The sparse format, and DENSIFY.

#include "ops/network/sparse.h"

#include <algorithm>
#include <cstring>

#include "ops/common/define.h"
#include "ops/common/indexing.h"

namespace lissom::ops {
namespace {

const schema::Sparsity* SparsityOf(const PrepareContext& context, int input) {
  if (!context.has_input(input)) return nullptr;
  return context.graph_def().tensor(context.def().inputs()[input]).raw().sparsity();
}

// Copies the first `count` values of an index array, whose width depends on `type`.
Result<std::span<int32_t>> CopyIndices(PrepareContext& context, schema::SparseIndices type,
                                       const void* table, int64_t count) {
  const auto copy = [&]<typename Table>(const Table* typed) -> Result<std::span<int32_t>> {
    const auto values = AsSpan(typed != nullptr ? typed->values() : nullptr);
    LISSOM_ENSURE(count <= std::ssize(values), "a sparse index array has {} values, not {}",
                  values.size(), count);
    LISSOM_ASSIGN(const auto result, context.AllocateArray<int32_t>(count));
    std::copy_n(values.begin(), count, result.begin());
    return result;
  };
  switch (type) {
    case schema::SparseIndices::Int32Indices:
      return copy(static_cast<const schema::Int32Indices*>(table));
    case schema::SparseIndices::Uint16Indices:
      return copy(static_cast<const schema::Uint16Indices*>(table));
    case schema::SparseIndices::Uint8Indices:
      return copy(static_cast<const schema::Uint8Indices*>(table));
    default:
      return InvalidArgument("a sparse index array is missing");
  }
}

// Gives each level its size and step. The traversal numbers the blocks' axes after the tensor's.
Status MeasureLevels(const schema::Sparsity& sparsity, const Shape& shape,
                     std::span<SparseLevel> levels) {
  const auto order = AsSpan(sparsity.traversal_order());
  const auto blocked_axes = AsSpan(sparsity.block_map());
  int32_t block_sizes[kMaxRank];
  std::ranges::fill(block_sizes, 1);
  for (int32_t axis = 0; axis < std::ssize(levels); ++axis) {
    LISSOM_ENSURE(std::ranges::count(order, axis) == 1, "the sparse traversal misses axis {}",
                  axis);
  }
  const auto level_of = [&](size_t axis) {
    return static_cast<uint32_t>(std::ranges::find(order, static_cast<int32_t>(axis)) -
                                 order.begin());
  };
  for (size_t block = 0; block < blocked_axes.size(); ++block) {
    const int32_t axis = blocked_axes[block];
    const uint32_t level = level_of(shape.rank() + block);
    const int32_t size = sparsity.levels()->Get(level)->dense_size();
    LISSOM_ENSURE(axis >= 0 && axis < shape.rank() && std::ranges::count(blocked_axes, axis) == 1 &&
                      size > 0 && shape[axis] % size == 0,
                  "sparse blocks of {} do not divide axis {} of {}", size, axis, shape);
    block_sizes[axis] = size;
    levels[level] = {.size = size, .step = StepOf(shape, axis)};
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    levels[level_of(axis)] = {.size = shape[axis] / block_sizes[axis],
                              .step = StepOf(shape, axis) * block_sizes[axis]};
  }
  return OkStatus();
}

// Returns how many nodes the level has.
Result<int32_t> ReadLevel(PrepareContext& context, const schema::SparseLevel& stored,
                          int32_t parents, SparseLevel& level) {
  const int32_t most = parents * level.size;
  if (!stored.compressed()) {
    LISSOM_ENSURE(stored.dense_size() == level.size, "a sparse level has size {}, not {}",
                  stored.dense_size(), level.size);
    return most;
  }
  LISSOM_ASSIGN(level.segments, CopyIndices(context, stored.segments_type(), stored.segments(),
                                            int64_t{parents} + 1));
  const int32_t nodes = level.segments.back();
  LISSOM_ENSURE(level.segments[0] == 0 && std::ranges::is_sorted(level.segments) && nodes <= most,
                "the sparse segments do not rise from 0 to at most {}", most);
  LISSOM_ASSIGN(level.indices,
                CopyIndices(context, stored.indices_type(), stored.indices(), nodes));
  for (const int32_t index : level.indices) {
    LISSOM_ENSURE(index >= 0 && index < level.size, "sparse index {} is out of range (size {})",
                  index, level.size);
  }
  return nodes;
}

template <size_t kBytes>
void Expand(SparseLayout levels, int32_t parent, const char* values, char* dense) {
  const SparseLevel& level = levels.front();
  const bool is_dense = level.segments.empty();
  const int32_t first = is_dense ? parent * level.size : level.segments[parent];
  const int32_t end = is_dense ? first + level.size : level.segments[parent + 1];
  for (int32_t node = first; node < end; ++node) {
    char* part = dense + (is_dense ? node - first : level.indices[node]) * level.step * kBytes;
    if (levels.size() > 1) {
      Expand<kBytes>(levels.subspan(1), node, values, part);
    } else {
      std::memcpy(part, values + node * kBytes, kBytes);
    }
  }
}

struct DensifyOp {
  static constexpr TypeSet kTypes = TypeSet::Of<float, Half, int8_t, uint8_t>();
  static constexpr uint8_t kFlags = kReadsSparse | kExpandsWeights;

  struct Params {
    SparseLayout layout;
    LISSOM_FIELDS(layout)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(1, 1, 1));
    LISSOM_ASSIGN(params.layout, SparseLayoutOf(context, 0));
    return context.SetOutput(0, context.input(0).type, context.input(0).shape);
  }

  static Status Run(const Params& params, RunContext& context) {
    Densify(params.layout, context.input(0), context.output(0).data);
    return OkStatus();
  }
};

}  // namespace

bool IsSparseInput(const PrepareContext& context, int input) {
  return SparsityOf(context, input) != nullptr;
}

Result<SparseLayout> SparseLayoutOf(PrepareContext& context, int input) {
  const schema::Sparsity* sparsity = SparsityOf(context, input);
  LISSOM_ENSURE(sparsity != nullptr && context.is_constant(input),
                "input {} is not a sparse constant", input);
  const Tensor& tensor = context.input(input);
  if (!DensifyOp::kTypes.Contains(tensor.type)) {
    return Unsupported("sparse {} is not supported", tensor.type);
  }
  const int count = SizeOf(sparsity->levels());
  LISSOM_ENSURE(count > 0 && count <= 2 * tensor.rank() &&
                    count == SizeOf(sparsity->traversal_order()) &&
                    count == tensor.rank() + SizeOf(sparsity->block_map()),
                "{} sparse levels do not fit shape {}", count, tensor.shape);
  if (tensor.elements() == 0) return SparseLayout();
  LISSOM_ASSIGN(const auto levels, context.AllocateArray<SparseLevel>(count));
  LISSOM_TRY(MeasureLevels(*sparsity, tensor.shape, levels));
  int32_t nodes = 1;
  for (int level = 0; level < count; ++level) {
    LISSOM_ASSIGN(nodes, ReadLevel(context, *sparsity->levels()->Get(level), nodes, levels[level]));
  }
  const size_t stored = tensor.bytes / BytesPerElement(tensor.type);
  LISSOM_ENSURE(static_cast<size_t>(nodes) <= stored, "the sparse tensor stores {} values, not {}",
                stored, nodes);
  return levels;
}

void Densify(SparseLayout layout, const Tensor& sparse, void* dense) {
  if (layout.empty()) return;
  const size_t bytes = BytesPerElement(sparse.type);
  std::memset(dense, 0, sparse.elements() * bytes);
  const auto expand = bytes == 4 ? Expand<4> : bytes == 2 ? Expand<2> : Expand<1>;
  expand(layout, 0, sparse.as<char>(), static_cast<char*>(dense));
}

LISSOM_BUILTIN_OP(kDensify, DensifyOp);

}  // namespace lissom::ops
