#include "ops/network/stored_values.h"

#include <cstring>

#include "ops/common/define.h"

namespace lissom::ops {
namespace {

// Element `index` of bytes that each hold 8 / kBits signed values, lowest bits first.
template <int kBits>
int8_t PackedAt(const uint8_t* bytes, uint32_t index) {
  constexpr uint32_t kPerByte = 8 / kBits;
  const auto raised =
      static_cast<int8_t>(bytes[index / kPerByte] << (8 - kBits - index % kPerByte * kBits));
  return static_cast<int8_t>(raised >> (8 - kBits));
}

template <typename T>
void Unpack(const Tensor& tensor, int32_t first, int32_t count, T* values) {
  const auto* bytes = tensor.as<uint8_t>();
  const T mask = tensor.type == DataType::kUInt4 ? 0xF : -1;
  if (tensor.type == DataType::kInt2) {
    for (int32_t i = 0; i < count; ++i) values[i] = PackedAt<2>(bytes, first + i);
  } else {
    for (int32_t i = 0; i < count; ++i) values[i] = PackedAt<4>(bytes, first + i) & mask;
  }
}

}  // namespace

void LoadIntegers(const Tensor& tensor, int32_t first, int32_t count, int32_t* values) {
  const bool is_whole = WithType<int8_t, uint8_t, int16_t, int32_t>(
      tensor.type, [&]<typename T>(T) { std::copy_n(tensor.as<T>() + first, count, values); });
  if (!is_whole) Unpack(tensor, first, count, values);
}

void StoreIntegers(const int32_t* values, int32_t first, int32_t count, Tensor& tensor) {
  const bool is_whole = WithType<int8_t, uint8_t, int16_t, int32_t>(
      tensor.type, [&]<typename T>(T) { std::copy_n(values, count, tensor.as<T>() + first); });
  if (is_whole) return;
  const int bits = BitsPerElement(tensor.type);
  for (int32_t i = 0; i < count; ++i) {
    const int64_t position = int64_t{first + i} * bits;
    uint8_t& byte = tensor.as<uint8_t>()[position / 8];
    if (position % 8 == 0) byte = 0;
    byte |= static_cast<uint8_t>((values[i] & ((1 << bits) - 1)) << (position % 8));
  }
}

void UnpackToInt8(const Tensor& packed, int8_t* values) {
  Unpack(packed, 0, packed.elements(), values);
}

Result<BlockScales> BlockScalesOf(PrepareContext& context, int input) {
  const SubgraphDef graph = context.graph_def();
  const auto* stored = graph.tensor(context.def().inputs()[input]).raw().quantization();
  const auto* blocks = stored != nullptr ? stored->details_as_BlockwiseQuantization() : nullptr;
  if (blocks == nullptr) return BlockScales{};
  const Shape& shape = context.input(input).shape;
  const int32_t size = blocks->block_size();
  LISSOM_ENSURE(shape.rank() == 2 && size > 0 && shape[1] % size == 0,
                "blocks of {} do not divide the rows of {}", size, shape);
  if (blocks->zero_points() >= 0) return Unsupported("blocks with zero points are not supported");
  LISSOM_ENSURE(blocks->scales() >= 0 && blocks->scales() < graph.tensor_count(),
                "block scales are tensor {}, which does not exist", blocks->scales());
  const TensorDef halves = graph.tensor(blocks->scales());
  const Bytes data = halves.data();
  const int32_t count = shape.elements() / size;
  LISSOM_ENSURE(halves.type() == DataType::kFloat16 &&
                    data.size() / sizeof(Half) >= static_cast<size_t>(count),
                "block scales are not {} float16 constants", count);
  LISSOM_ASSIGN(const auto scales, context.AllocateArray<float>(count));
  for (size_t i = 0; i < scales.size(); ++i) {
    Half half;
    std::memcpy(&half, data.data() + i * sizeof(half), sizeof(half));
    scales[i] = ToFloat(half);
  }
  return BlockScales{size, scales};
}

}  // namespace lissom::ops
