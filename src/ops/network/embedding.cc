// EMBEDDING_LOOKUP and EMBEDDING_LOOKUP_SPARSE: rows of a table, chosen by int32 ids.

#include <algorithm>
#include <cmath>

#include "ops/common/define.h"
#include "ops/common/indexing.h"
#include "ops/network/stored_values.h"

namespace lissom::ops {
namespace {

Status CheckIds(const Tensor& ids, const Tensor& table) {
  for (const int32_t id : ids.values<int32_t>()) {
    LISSOM_ENSURE(id >= 0 && id < table.shape[0], "id {} is out of range (there are {})", id,
                  table.shape[0]);
  }
  return OkStatus();
}

Status CheckIdsAndTable(const PrepareContext& context, int table) {
  LISSOM_TRY(context.CheckInput(0, DataType::kInt32, 1));
  LISSOM_ENSURE(context.input(table).rank() >= 2, "table {} has no rows",
                context.input(table).shape);
  return OkStatus();
}

// Inputs: ids, table. A quantised table may be read out as floats.
struct EmbeddingLookup {
  static constexpr TypeSet kQuantizedTypes = {DataType::kInt2, DataType::kInt4, DataType::kInt8,
                                              DataType::kUInt8};
  static constexpr TypeSet kTypes =
      kQuantizedTypes | TypeSet::Of<float, Half, int16_t, int32_t, int64_t>();
  static constexpr uint8_t kTypedInput = 1;
  using Params = BlockScales;

  static Status Prepare(PrepareContext& context, Params& blocks) {
    LISSOM_TRY(context.CheckArity(2, 2, 1));
    LISSOM_TRY(CheckIdsAndTable(context, 1));
    const Tensor& table = context.input(1);
    Shape shape = table.shape;
    shape.Set(0, context.input(0).elements());
    const DataType type = context.output(0).type;
    if (type == table.type && BytesPerElement(type) != 0) return context.SetOutput(0, type, shape);
    if (!kQuantizedTypes.Contains(table.type) || !TypeSet::Of<float, Half>().Contains(type)) {
      return Unsupported("{} table with {} output is not supported", table.type, type);
    }
    LISSOM_ASSIGN(blocks, BlockScalesOf(context, 1));
    if (blocks.size == 0) {
      LISSOM_TRY(CheckChannelQuantization(table, 0));
      LISSOM_ENSURE(table.quantization.zero_point() == 0, "the table's zero point must be 0");
    }
    return context.SetOutput(0, type, shape);
  }

  static Status Run(const Params& blocks, RunContext& context) {
    Tensor table = context.input(1);
    Tensor& output = context.output(0);
    LISSOM_TRY(CheckIds(context.input(0), table));
    const bool is_copy = table.type == output.type;
    // As with dynamic-range weights, a table labelled uint8 holds signed values.
    if (table.type == DataType::kUInt8) table.type = DataType::kInt8;
    const size_t row_bytes = StepOf(table.shape, 0) * BytesPerElement(output.type);
    char* to = output.as<char>();
    for (const int32_t id : context.input(0).values<int32_t>()) {
      if (is_copy) {
        CopyBytes(to, table.as<char>() + id * row_bytes, row_bytes);
      } else {
        DequantizeRow(table, blocks, id, output.type, to);
      }
      to += row_bytes;
    }
    return OkStatus();
  }

  static void DequantizeRow(const Tensor& table, const BlockScales& blocks, int32_t id,
                            DataType type, void* output) {
    const int32_t width = StepOf(table.shape, 0);
    const int32_t block = blocks.size != 0 ? blocks.size : width;
    for (int32_t column = 0, count = 0; column < width; column += count) {
      count = std::min(kRunLength, block - column % block);
      const int32_t first = id * width + column;
      const float scale =
          blocks.size != 0 ? blocks.scales[first / block] : table.quantization.scale(id);
      int32_t stored[kRunLength];
      LoadIntegers(table, first, count, stored);
      for (int32_t i = 0; i < count; ++i) {
        const float value = static_cast<float>(stored[i]) * scale;
        if (type == DataType::kFloat32) {
          static_cast<float*>(output)[column + i] = value;
        } else {
          static_cast<Half*>(output)[column + i] = ToHalf(value);
        }
      }
    }
  }
};

// Inputs: ids [N], their positions [N, R] in a sparse tensor, its shape [R], weights [N], table.
// Combines the weighted rows along that tensor's last axis.
struct EmbeddingLookupSparse {
  static constexpr TypeSet kTypes = {DataType::kFloat32};
  static constexpr uint8_t kTypedInput = 4;

  struct Params {
    schema::CombinerType combiner;
    int32_t totals;  // Scratch: for each output row, its weights' sum or that of their squares.
    LISSOM_FIELDS(combiner, totals)
  };

  static Status Prepare(PrepareContext& context, Params& params) {
    LISSOM_TRY(context.CheckArity(5, 5, 1));
    LISSOM_TRY(CheckIdsAndTable(context, 4));
    LISSOM_TRY(context.CheckInput(1, DataType::kInt32, 2));
    LISSOM_TRY(context.CheckInput(3, DataType::kFloat32, 1));
    params.combiner = OptionsOf<schema::EmbeddingLookupSparseOptions>(context.def()).combiner();
    LISSOM_ENSURE(params.combiner >= schema::CombinerType::SUM &&
                      params.combiner <= schema::CombinerType::SQRTN,
                  "unknown combiner {}", static_cast<int>(params.combiner));
    const int32_t count = context.input(0).elements();
    const Shape& positions = context.input(1).shape;
    LISSOM_ENSURE(positions[0] == count && positions[1] > 0 && context.input(3).elements() == count,
                  "positions {} and weights {} do not fit {} ids", positions,
                  context.input(3).shape, count);
    LISSOM_ASSIGN(const IndexValues sizes, RequireIndices(context, 2, positions[1]));
    Shape shape;
    for (int32_t axis = 0; axis < sizes.size() - 1; ++axis) shape.Append(sizes[axis]);
    const Shape& table = context.input(4).shape;
    AppendAxes(shape, table, 1, table.rank());
    LISSOM_TRY(context.SetOutput(0, DataType::kFloat32, shape));
    LISSOM_ASSIGN(params.totals, context.ReserveScratch<float>(shape.Product(0, sizes.size() - 1)));
    return OkStatus();
  }

  static Status Run(const Params& params, RunContext& context) {
    const Tensor& ids = context.input(0);
    const Tensor& table = context.input(4);
    Tensor& output = context.output(0);
    LISSOM_TRY(CheckIds(ids, table));
    const int32_t width = StepOf(table.shape, 0);
    if (width == 0) return OkStatus();
    const int32_t rank = context.input(1).shape[1];
    const std::span totals(context.scratch<float>(params.totals), output.elements() / width);
    std::ranges::fill(totals, 0.0F);
    std::ranges::fill(output.values<float>(), 0.0F);
    const bool is_mean = params.combiner == schema::CombinerType::MEAN;
    for (int32_t i = 0; i < ids.elements(); ++i) {
      LISSOM_ASSIGN(const int32_t offset,
                    SliceOffset(output.shape, IndexValues(context.input(1)), i * rank, rank - 1));
      const float weight = context.input(3).as<float>()[i];
      const float* row = table.as<float>() + ids.as<int32_t>()[i] * width;
      float* sums = output.as<float>() + offset;
      for (int32_t c = 0; c < width; ++c) sums[c] += row[c] * weight;
      totals[offset / width] += is_mean ? weight : weight * weight;
    }
    if (params.combiner == schema::CombinerType::SUM) return OkStatus();
    float* sums = output.as<float>();
    for (const float total : totals) {
      const float divisor = total == 0 ? 1 : is_mean ? total : std::sqrt(total);
      for (int32_t c = 0; c < width; ++c) *sums++ /= divisor;
    }
    return OkStatus();
  }
};

}  // namespace

LISSOM_BUILTIN_OP(kEmbeddingLookup, EmbeddingLookup);
LISSOM_BUILTIN_OP(kEmbeddingLookupSparse, EmbeddingLookupSparse);

}  // namespace lissom::ops
