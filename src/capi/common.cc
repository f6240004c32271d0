// The helpers of common.h: arrays, and the memory of a TfLiteTensor.

#include <algorithm>
#include <cstring>
#include <utility>

#include "capi/conversions.h"
#include "capi/errors.h"

using lissom::CopyBytes;
using namespace lissom::capi;

namespace {

// Kernels written for TensorFlow Lite may read this far past a dynamic tensor's end.
constexpr size_t kReadPastEnd = 16;

void* Duplicate(const void* block, size_t bytes) {
  void* copy = block != nullptr ? std::malloc(std::max<size_t>(bytes, 1)) : nullptr;
  if (copy != nullptr) CopyBytes(copy, block, bytes);
  return copy;
}

template <typename T>
T* Duplicate(const T* value) {
  return static_cast<T*>(Duplicate(value, sizeof(T)));
}

template <typename Array>
size_t ArrayBytes(int size) {
  return sizeof(Array) + static_cast<size_t>(std::max(size, 0)) * sizeof(Array::data[0]);
}

template <typename Array>
Array* CreateArray(int size) {
  auto* array = static_cast<Array*>(size < 0 ? nullptr : std::calloc(ArrayBytes<Array>(size), 1));
  if (array != nullptr) array->size = size;
  return array;
}

template <typename Array>
Array* CopyArray(const Array* array) {
  if (array == nullptr) return nullptr;
  return static_cast<Array*>(Duplicate(array, ArrayBytes<Array>(array->size)));
}

TfLiteSparsity* CloneSparsity(const TfLiteSparsity* original) {
  TfLiteSparsity* copy = Duplicate(original);
  if (copy == nullptr) return nullptr;
  copy->traversal_order = CopyArray(copy->traversal_order);
  copy->block_map = CopyArray(copy->block_map);
  copy->dim_metadata = static_cast<TfLiteDimensionMetadata*>(
      Duplicate(copy->dim_metadata, copy->dim_metadata_size * sizeof(TfLiteDimensionMetadata)));
  for (int index = 0; copy->dim_metadata != nullptr && index < copy->dim_metadata_size; ++index) {
    TfLiteDimensionMetadata& level = copy->dim_metadata[index];
    if (level.format != kTfLiteDimSparseCSR) continue;
    level.array_segments = CopyArray(level.array_segments);
    level.array_indices = CopyArray(level.array_indices);
  }
  return copy;
}

struct AllocationTraits {
  TfLiteAllocationStrategy strategy;
  TfLiteRunStability address;
  TfLiteRunStability data;
  TfLiteRunStep data_known;
  TfLiteRunStep shape_known;
};

AllocationTraits TraitsOf(const TfLiteTensor* tensor) {
  constexpr auto kUnstable = kTfLiteRunStabilityUnstable;
  constexpr auto kOneRun = kTfLiteRunStabilitySingleRun;
  constexpr auto kAllRuns = kTfLiteRunStabilityAcrossRuns;
  constexpr auto kInit = kTfLiteRunStepInit;
  constexpr auto kPrepare = kTfLiteRunStepPrepare;
  constexpr auto kEval = kTfLiteRunStepEval;
  // Indexed by TfLiteAllocationType. Zero means unknown.
  static constexpr AllocationTraits kTraits[] = {
      {kTfLiteAllocationStrategyNone, kAllRuns, kAllRuns, kInit, kInit},
      {kTfLiteAllocationStrategyMMap, kAllRuns, kAllRuns, kInit, kInit},
      {kTfLiteAllocationStrategyArena, kUnstable, kOneRun, kEval, kPrepare},
      {kTfLiteAllocationStrategyArena, kUnstable, kAllRuns, kEval, kPrepare},
      {kTfLiteAllocationStrategyMalloc, kOneRun, kOneRun, kEval, kEval},
      {kTfLiteAllocationStrategyMalloc, kOneRun, kOneRun, kPrepare, kPrepare},
      {},
      {kTfLiteAllocationStrategyNew, kAllRuns, kOneRun, kEval, kEval}};
  if (tensor == nullptr || !InRange(tensor->allocation_type, std::size(kTraits))) return {};
  return kTraits[tensor->allocation_type];
}

}  // namespace

size_t TfLiteIntArrayGetSizeInBytes(int size) { return ArrayBytes<TfLiteIntArray>(size); }
TfLiteIntArray* TfLiteIntArrayCreate(int size) { return CreateArray<TfLiteIntArray>(size); }
TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array) { return CopyArray(array); }
void TfLiteIntArrayFree(TfLiteIntArray* array) { std::free(array); }

int TfLiteIntArrayEqual(const TfLiteIntArray* a, const TfLiteIntArray* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return TfLiteIntArrayEqualsArray(a, b->size, b->data);
}

int TfLiteIntArrayEqualsArray(const TfLiteIntArray* array, int size, const int values[]) {
  if (array == nullptr || values == nullptr) return size == 0 && ValuesOf(array).empty();
  return array->size == size && std::equal(values, values + size, array->data);
}

int TfLiteFloatArrayGetSizeInBytes(int size) {
  return static_cast<int>(ArrayBytes<TfLiteFloatArray>(size));
}
TfLiteFloatArray* TfLiteFloatArrayCreate(int size) { return CreateArray<TfLiteFloatArray>(size); }
TfLiteFloatArray* TfLiteFloatArrayCopy(const TfLiteFloatArray* array) { return CopyArray(array); }
void TfLiteFloatArrayFree(TfLiteFloatArray* array) { std::free(array); }

const char* TfLiteTypeGetName(TfLiteType type) { return TypeName(type); }

void TfLiteQuantizationFree(TfLiteQuantization* quantization) {
  if (quantization == nullptr) return;
  if (quantization->type == kTfLiteAffineQuantization && quantization->params != nullptr) {
    auto* affine = static_cast<TfLiteAffineQuantization*>(quantization->params);
    std::free(affine->scale);
    std::free(affine->zero_point);
    std::free(affine);
  }
  *quantization = {};
}

void TfLiteSparsityFree(TfLiteSparsity* sparsity) {
  if (sparsity == nullptr) return;
  for (int index = 0; sparsity->dim_metadata != nullptr && index < sparsity->dim_metadata_size;
       ++index) {
    if (sparsity->dim_metadata[index].format != kTfLiteDimSparseCSR) continue;
    std::free(sparsity->dim_metadata[index].array_segments);
    std::free(sparsity->dim_metadata[index].array_indices);
  }
  std::free(sparsity->dim_metadata);
  std::free(sparsity->traversal_order);
  std::free(sparsity->block_map);
  std::free(sparsity);
}

void TfLiteTensorDataFree(TfLiteTensor* tensor) {
  if (tensor == nullptr) return;
  if (OwnsData(*tensor)) std::free(tensor->data.data);
  tensor->data.data = nullptr;
}

void TfLiteTensorFree(TfLiteTensor* tensor) {
  if (tensor == nullptr) return;
  TfLiteTensorDataFree(tensor);
  std::free(std::exchange(tensor->dims, nullptr));
  std::free(const_cast<TfLiteIntArray*>(std::exchange(tensor->dims_signature, nullptr)));
  TfLiteQuantizationFree(&tensor->quantization);
  TfLiteSparsityFree(std::exchange(tensor->sparsity, nullptr));
}

void TfLiteTensorReset(TfLiteType type, const char* name, TfLiteIntArray* dims,
                       TfLiteQuantizationParams quantization, char* buffer, size_t size,
                       TfLiteAllocationType allocation_type, const void* allocation,
                       bool is_variable, TfLiteTensor* tensor) {
  if (tensor == nullptr) return;
  TfLiteTensorFree(tensor);
  *tensor = {.type = type,
             .data = {.raw = buffer},
             .dims = dims,
             .params = quantization,
             .allocation_type = allocation_type,
             .bytes = size,
             .allocation = allocation,
             .name = name,
             .delegate = tensor->delegate,
             .buffer_handle = tensor->buffer_handle,
             .data_is_stale = tensor->data_is_stale,
             .is_variable = is_variable};
}

TfLiteStatus TfLiteTensorCopy(const TfLiteTensor* from, TfLiteTensor* to) {
  if (from == nullptr || to == nullptr || from == to) return kTfLiteOk;
  TF_LITE_ENSURE_STATUS(TfLiteTensorCopyToBuffer(from, to->data.data, to->bytes));
  std::free(std::exchange(to->dims, CopyArray(from->dims)));
  to->type = from->type;
  to->delegate = from->delegate;
  to->buffer_handle = from->buffer_handle;
  to->data_is_stale = from->data_is_stale;
  return kTfLiteOk;
}

TfLiteTensor TfLiteTensorClone(TfLiteTensor tensor) {
  tensor.allocation = nullptr;
  if (OwnsData(tensor)) tensor.data.data = Duplicate(tensor.data.data, tensor.bytes);
  tensor.dims = CopyArray(tensor.dims);
  tensor.dims_signature = CopyArray(tensor.dims_signature);
  tensor.sparsity = CloneSparsity(tensor.sparsity);
  if (tensor.quantization.type != kTfLiteAffineQuantization) return tensor;
  auto* affine = Duplicate(static_cast<TfLiteAffineQuantization*>(tensor.quantization.params));
  tensor.quantization.params = affine;
  if (affine != nullptr) {
    affine->scale = CopyArray(affine->scale);
    affine->zero_point = CopyArray(affine->zero_point);
  }
  return tensor;
}

TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor) {
  if (tensor == nullptr) return NullArgument();
  if (IsBorrowed(*tensor)) {
    return Reporter().Report(lissom::InvalidArgument("only the op that writes a tensor sizes it"));
  }
  if (!OwnsData(*tensor)) return kTfLiteOk;
  if (tensor->data.data == nullptr || bytes > tensor->bytes) {
    void* block = bytes <= lissom::kMaxTensorBytes
                      ? std::realloc(tensor->data.data, bytes + kReadPastEnd)
                      : nullptr;
    if (block == nullptr) {
      return Reporter().Report(lissom::ResourceExhausted("cannot give a tensor {} bytes", bytes));
    }
    tensor->data.data = block;
  }
  tensor->bytes = bytes;
  return kTfLiteOk;
}

TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor* tensor,
                                         bool /*preserve_data*/) {
  return TfLiteTensorRealloc(bytes, tensor);
}

const TfLiteIntArray* TfLiteTensorGetDimsSignature(const TfLiteTensor* tensor) {
  if (tensor == nullptr) return nullptr;
  return ValuesOf(tensor->dims_signature).empty() ? tensor->dims : tensor->dims_signature;
}

TfLiteAllocationStrategy TfLiteTensorGetAllocationStrategy(const TfLiteTensor* tensor) {
  return TraitsOf(tensor).strategy;
}
TfLiteRunStability TfLiteTensorGetBufferAddressStability(const TfLiteTensor* tensor) {
  return TraitsOf(tensor).address;
}
TfLiteRunStability TfLiteTensorGetDataStability(const TfLiteTensor* tensor) {
  return TraitsOf(tensor).data;
}
TfLiteRunStep TfLiteTensorGetDataKnownStep(const TfLiteTensor* tensor) {
  return TraitsOf(tensor).data_known;
}
TfLiteRunStep TfLiteTensorGetShapeKnownStep(const TfLiteTensor* tensor) {
  return TraitsOf(tensor).shape_known;
}

void* TfLiteKernelInitFailed() {
  return reinterpret_cast<void*>(intptr_t{-1});  // NOLINT(performance-no-int-to-ptr)
}
