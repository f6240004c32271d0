// Between Lissom's types and TensorFlow Lite's.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>

#include "capi/type_table.h"
#include "lissom/format/model.h"
#include "tensorflow/lite/core/c/common.h"

namespace lissom::capi {

struct FreeBlock {
  void operator()(void* block) const { std::free(block); }
};
template <typename T>
using Malloced = std::unique_ptr<T, FreeBlock>;

// Zeroed memory for `free`. Throws std::bad_alloc, as the next function does.
void* AllocateZeroed(size_t bytes);
Malloced<TfLiteIntArray> MakeIntArray(Indices values);

inline Indices ValuesOf(const TfLiteIntArray* array) {
  if (array == nullptr || array->size <= 0) return {};
  return {array->data, static_cast<size_t>(array->size)};
}

template <typename Index>
bool InRange(Index index, size_t count) {
  return static_cast<size_t>(index) < count;
}

// For a string of the model's, all of which are followed by a NUL.
inline const char* CString(std::string_view text) {
  return text.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
}

// kNoTensor when the position is out of range.
inline int32_t IndexAt(Indices indices, int position) {
  return InRange(position, indices.size()) ? indices[position] : kNoTensor;
}

TfLiteType ToTfLiteType(DataType type);

// In a tensor's `allocation` field, says that its data is the runtime's, whatever its type says.
inline constexpr char kBorrowedMark = 0;
inline bool IsBorrowed(const TfLiteTensor& tensor) { return tensor.allocation == &kBorrowedMark; }

// Whether the data is from malloc and belongs to the struct.
inline bool OwnsData(const TfLiteTensor& tensor) {
  return !IsBorrowed(tensor) && (tensor.allocation_type == kTfLiteDynamic ||
                                 tensor.allocation_type == kTfLitePersistentRo);
}

void SetDims(TfLiteTensor& tensor, const Shape& shape);

// Fails unless `sizes` differs from the stored shape only where its signature has -1.
Status CheckResizable(const TensorDef& def, Indices sizes);

// Fills in what the file says about a tensor, other than its shape, data and sparsity.
void Describe(const TensorDef& def, TfLiteTensor& tensor);
void DescribeSparsity(const TensorDef& def, TfLiteTensor& tensor);

}  // namespace lissom::capi
