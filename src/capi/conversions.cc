#include "capi/conversions.h"

#include <algorithm>
#include <new>
#include <utility>

#include "lissom/format/options.h"

namespace lissom::capi {
namespace {

template <typename Array>
Array* AllocateArray(size_t size) {
  auto* array = static_cast<Array*>(AllocateZeroed(sizeof(Array) + size * sizeof(Array::data[0])));
  array->size = static_cast<int>(size);
  return array;
}

template <typename Table>
TfLiteIntArray* Widen(const void* table) {
  const auto values = AsSpan(static_cast<const Table*>(table)->values());
  auto* array = AllocateArray<TfLiteIntArray>(values.size());
  std::ranges::copy(values, array->data);
  return array;
}

TfLiteIntArray* ToIntArray(schema::SparseIndices type, const void* table) {
  if (table == nullptr) return nullptr;
  switch (type) {
    case schema::SparseIndices::Int32Indices:
      return Widen<schema::Int32Indices>(table);
    case schema::SparseIndices::Uint16Indices:
      return Widen<schema::Uint16Indices>(table);
    case schema::SparseIndices::Uint8Indices:
      return Widen<schema::Uint8Indices>(table);
    default:
      return nullptr;
  }
}

}  // namespace

void* AllocateZeroed(size_t bytes) {
  void* block = std::calloc(std::max<size_t>(bytes, 1), 1);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

Malloced<TfLiteIntArray> MakeIntArray(Indices values) {
  Malloced<TfLiteIntArray> array(AllocateArray<TfLiteIntArray>(values.size()));
  std::ranges::copy(values, array->data);
  return array;
}

TfLiteType ToTfLiteType(DataType type) {
  return InRange(type, std::size(kTfLiteTypes)) ? kTfLiteTypes[static_cast<int>(type)]
                                                : kTfLiteNoType;
}

void SetDims(TfLiteTensor& tensor, const Shape& shape) {
  if (tensor.dims != nullptr && tensor.dims->size == shape.rank()) {
    std::ranges::copy(shape, tensor.dims->data);
  } else {
    std::free(std::exchange(tensor.dims, MakeIntArray(shape.sizes()).release()));
  }
}

Status CheckResizable(const TensorDef& def, Indices sizes) {
  const Shape stored = def.shape();
  const Indices pattern = def.shape_signature().empty() ? stored.sizes() : def.shape_signature();
  const auto fits = [](int32_t wanted, int32_t size) { return wanted == -1 || wanted == size; };
  // A scalar with no recorded rank is how files store a shape that is wholly unknown.
  LISSOM_ENSURE(pattern.empty() || std::ranges::equal(pattern, sizes, fits),
                "tensor '{}' must match {}, which {} does not", def.name(), Shape(pattern),
                Shape(sizes));
  return OkStatus();
}

void Describe(const TensorDef& def, TfLiteTensor& tensor) {
  tensor.type = ToTfLiteType(def.type());
  tensor.name = CString(def.name());
  tensor.is_variable = def.is_variable();
  if (!def.shape_signature().empty()) {
    tensor.dims_signature = MakeIntArray(def.shape_signature()).release();
  }
  const Quantization stored = def.quantization();
  if (stored.scale_count == 0) return;
  if (!stored.per_channel()) tensor.params = {stored.scale(), stored.zero_point()};
  auto* affine =
      static_cast<TfLiteAffineQuantization*>(AllocateZeroed(sizeof(TfLiteAffineQuantization)));
  tensor.quantization = {kTfLiteAffineQuantization, affine};
  affine->scale = AllocateArray<TfLiteFloatArray>(stored.scale_count);
  affine->zero_point = AllocateArray<TfLiteIntArray>(stored.scale_count);
  affine->quantized_dimension = stored.axis;
  for (int channel = 0; channel < stored.scale_count; ++channel) {
    affine->scale->data[channel] = stored.scale(channel);
    affine->zero_point->data[channel] = stored.zero_point(channel);
  }
}

void DescribeSparsity(const TensorDef& def, TfLiteTensor& tensor) {
  const schema::Sparsity* stored = def.raw().sparsity();
  if (stored == nullptr || tensor.sparsity != nullptr) return;
  tensor.sparsity = static_cast<TfLiteSparsity*>(AllocateZeroed(sizeof(TfLiteSparsity)));
  TfLiteSparsity& sparsity = *tensor.sparsity;
  sparsity.traversal_order = MakeIntArray(AsSpan(stored->traversal_order())).release();
  sparsity.block_map = MakeIntArray(AsSpan(stored->block_map())).release();
  const int levels = SizeOf(stored->levels());
  sparsity.dim_metadata = static_cast<TfLiteDimensionMetadata*>(
      AllocateZeroed(levels * sizeof(TfLiteDimensionMetadata)));
  sparsity.dim_metadata_size = levels;
  for (int index = 0; index < levels; ++index) {
    const schema::SparseLevel& level = *stored->levels()->Get(index);
    TfLiteDimensionMetadata& metadata = sparsity.dim_metadata[index];
    metadata.dense_size = level.dense_size();
    if (!level.compressed()) continue;
    metadata.format = kTfLiteDimSparseCSR;
    metadata.array_segments = ToIntArray(level.segments_type(), level.segments());
    metadata.array_indices = ToIntArray(level.indices_type(), level.indices());
  }
}

}  // namespace lissom::capi
