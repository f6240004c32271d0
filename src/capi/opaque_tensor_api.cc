// The tensor functions of c_api_opaque.h.

#include <algorithm>
#include <cstring>
#include <utility>

#include "capi/conversions.h"
#include "capi/errors.h"
#include "capi/opaque.h"
#include "lissom/base/string_tensor.h"
#include "tensorflow/lite/core/c/c_api_opaque.h"

using namespace lissom;
using namespace lissom::capi;

namespace {

// The int32 at a position of a string tensor's header, or -1 past the end of the data.
int32_t WordAt(const TfLiteTensor* tensor, size_t position) {
  int32_t word = -1;
  if (tensor != nullptr && tensor->type == kTfLiteString && tensor->data.raw != nullptr &&
      position < tensor->bytes / sizeof(word)) {
    std::memcpy(&word, tensor->data.raw + position * sizeof(word), sizeof(word));
  }
  return word;
}

Status WriteStrings(TfLiteTensor& tensor, std::span<const char* const> texts, const int* lengths) {
  LISSOM_ENSURE(tensor.type == kTfLiteString && OwnsData(tensor),
                "strings cannot be written to this tensor");
  const auto count = static_cast<int32_t>(texts.size());
  uint64_t characters = 0;
  for (int index = 0; index < count; ++index) {
    LISSOM_ENSURE(lengths[index] == 0 || (lengths[index] > 0 && texts[index] != nullptr),
                  "string {} is missing", index);
    characters += lengths[index];
  }
  LISSOM_ASSIGN(const size_t bytes, StringTensorBytes(count, characters));
  // New memory, because the strings may be the tensor's own.
  Malloced<void> data(AllocateZeroed(bytes));
  StringWriter writer(data.get(), count);
  for (int index = 0; index < count; ++index)
    writer.Add({texts[index], static_cast<size_t>(lengths[index])});
  const Shape shape(ValuesOf(tensor.dims));
  if (!shape.Check().ok() || shape.elements() != count) SetDims(tensor, {count});
  std::free(std::exchange(tensor.data.data, data.release()));
  tensor.bytes = bytes;
  return OkStatus();
}

void SetAllocationType(TfLiteTensor* tensor, TfLiteAllocationType type) {
  if (tensor == nullptr || tensor->allocation_type == type) return;
  TfLiteTensorDataFree(tensor);
  tensor->allocation_type = type;
  tensor->allocation = nullptr;
}

}  // namespace

// The functions that differ from a plain one only in the tensor's type.
#define LISSOM_FORWARD(Name, PlainName)                                \
  decltype(TfLiteTensor##PlainName(nullptr)) TfLiteOpaqueTensor##Name( \
      const TfLiteOpaqueTensor* tensor) {                              \
    return TfLiteTensor##PlainName(Plain(tensor));                     \
  }
LISSOM_FORWARD(Type, Type)
LISSOM_FORWARD(NumDims, NumDims)
LISSOM_FORWARD(ByteSize, ByteSize)
LISSOM_FORWARD(Data, Data)
LISSOM_FORWARD(Name, Name)
LISSOM_FORWARD(GetQuantizationParams, QuantizationParams)
LISSOM_FORWARD(GetAllocationStrategy, GetAllocationStrategy)
LISSOM_FORWARD(GetBufferAddressStability, GetBufferAddressStability)
LISSOM_FORWARD(GetDataStability, GetDataStability)
LISSOM_FORWARD(GetDataKnownStep, GetDataKnownStep)
LISSOM_FORWARD(GetShapeKnownStep, GetShapeKnownStep)

int32_t TfLiteOpaqueTensorDim(const TfLiteOpaqueTensor* tensor, int32_t axis) {
  return TfLiteTensorDim(Plain(tensor), axis);
}

TfLiteStatus TfLiteOpaqueTensorGetNumDimsSignature(const TfLiteOpaqueTensor* tensor,
                                                   int32_t* rank) {
  if (tensor == nullptr || rank == nullptr) return NullArgument();
  const TfLiteIntArray* signature = TfLiteTensorGetDimsSignature(Plain(tensor));
  *rank = signature != nullptr ? signature->size : -1;
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueTensorGetDimSignature(const TfLiteOpaqueTensor* tensor, int32_t axis,
                                               int32_t* size) {
  const Indices signature = ValuesOf(TfLiteTensorGetDimsSignature(Plain(tensor)));
  if (size == nullptr || !InRange(axis, signature.size())) return kTfLiteError;
  *size = signature[axis];
  return kTfLiteOk;
}

int TfLiteOpaqueTensorIsVariable(const TfLiteOpaqueTensor* tensor) {
  return tensor != nullptr && Plain(tensor)->is_variable;
}

TfLiteQuantization TfLiteOpaqueTensorGetQuantization(const TfLiteOpaqueTensor* tensor) {
  return tensor != nullptr ? Plain(tensor)->quantization : TfLiteQuantization{};
}

TfLiteAllocationType TfLiteOpaqueTensorGetAllocationType(const TfLiteOpaqueTensor* tensor) {
  return tensor != nullptr ? Plain(tensor)->allocation_type : kTfLiteMemNone;
}

TfLiteStatus TfLiteOpaqueTensorCopyFromBuffer(TfLiteOpaqueTensor* tensor, const void* data,
                                              size_t size) {
  return TfLiteTensorCopyFromBuffer(Plain(tensor), data, size);
}

TfLiteStatus TfLiteOpaqueTensorCopyToBuffer(const TfLiteOpaqueTensor* tensor, void* data,
                                            size_t size) {
  return TfLiteTensorCopyToBuffer(Plain(tensor), data, size);
}

void TfLiteOpaqueTensorSetAllocationTypeToDynamic(TfLiteOpaqueTensor* tensor) {
  SetAllocationType(Plain(tensor), kTfLiteDynamic);
}

void TfLiteOpaqueTensorSetNonCpuAllocation(TfLiteOpaqueTensor* tensor) {
  SetAllocationType(Plain(tensor), kTfLiteNonCpu);
}

int TfLiteOpaqueTensorGetStringCount(const TfLiteOpaqueTensor* tensor) {
  return std::max(WordAt(Plain(tensor), 0), 0);
}

TfLiteStatus TfLiteOpaqueTensorGetString(const TfLiteOpaqueTensor* tensor, int index,
                                         const char** text, int* length) {
  if (text == nullptr || length == nullptr) return NullArgument();
  if (!InRange(index, TfLiteOpaqueTensorGetStringCount(tensor))) return kTfLiteError;
  const int32_t begin = WordAt(Plain(tensor), size_t{1} + index);
  const int32_t end = WordAt(Plain(tensor), size_t{2} + index);
  if (begin < 0 || end < begin || static_cast<size_t>(end) > Plain(tensor)->bytes)
    return kTfLiteError;
  *text = Plain(tensor)->data.raw + begin;
  *length = end - begin;
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueTensorWriteStrings(TfLiteOpaqueTensor* tensor, const char* const* texts,
                                            int count, const int* lengths) {
  if (tensor == nullptr || count < 0 || (count > 0 && (!texts || !lengths))) return NullArgument();
  return Reporter().Run(
      [&] { return WriteStrings(*Plain(tensor), {texts, static_cast<size_t>(count)}, lengths); });
}

TfLiteStatus TfLiteOpaqueTensorWriteString(TfLiteOpaqueTensor* tensor, const char* text,
                                           int length) {
  return TfLiteOpaqueTensorWriteStrings(tensor, &text, 1, &length);
}
