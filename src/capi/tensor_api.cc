// The tensor accessors of c_api.h.

#include "capi/conversions.h"
#include "capi/errors.h"

using namespace lissom;
using namespace lissom::capi;

namespace {

[[gnu::cold]] TfLiteStatus RefuseCopy(const TfLiteTensor* tensor, const void* buffer, size_t size) {
  if (tensor == nullptr || (buffer == nullptr && size != 0)) return NullArgument();
  const char* name = tensor->name != nullptr ? tensor->name : "";
  return Reporter().Report(
      size != tensor->bytes
          ? InvalidArgument("tensor '{}' holds {} bytes, not {}", name, tensor->bytes, size)
          : FailedPrecondition(
                "tensor '{}' has no memory; allocate tensors first, and bind no GL buffer to it",
                name));
}

bool CanCopy(const TfLiteTensor* tensor, const void* buffer, size_t size) {
  return tensor != nullptr && tensor->bytes == size &&
         (size == 0 || (buffer != nullptr && tensor->data.data != nullptr));
}

}  // namespace

TfLiteType TfLiteTensorType(const TfLiteTensor* tensor) {
  return tensor != nullptr ? tensor->type : kTfLiteNoType;
}

int32_t TfLiteTensorNumDims(const TfLiteTensor* tensor) {
  return tensor != nullptr && tensor->dims != nullptr ? tensor->dims->size : -1;
}

int32_t TfLiteTensorDim(const TfLiteTensor* tensor, int32_t axis) {
  return axis >= 0 && axis < TfLiteTensorNumDims(tensor) ? tensor->dims->data[axis] : -1;
}

size_t TfLiteTensorByteSize(const TfLiteTensor* tensor) {
  return tensor != nullptr ? tensor->bytes : 0;
}

void* TfLiteTensorData(const TfLiteTensor* tensor) {
  return tensor != nullptr ? tensor->data.data : nullptr;
}

const char* TfLiteTensorName(const TfLiteTensor* tensor) {
  return tensor != nullptr ? tensor->name : nullptr;
}

TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor* tensor) {
  return tensor != nullptr ? tensor->params : TfLiteQuantizationParams{};
}

TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor* tensor, const void* data, size_t size) {
  if (tensor == nullptr) return NullArgument();
  if (tensor->allocation_type == kTfLiteMmapRo && size != 0) {
    return Reporter().Report(InvalidArgument("a constant tensor cannot be written"));
  }
  if (tensor->type == kTfLiteString && data != nullptr && !IsBorrowed(*tensor)) {
    TF_LITE_ENSURE_STATUS(TfLiteTensorRealloc(size, tensor));
  }
  if (!CanCopy(tensor, data, size)) return RefuseCopy(tensor, data, size);
  CopyBytes(tensor->data.data, data, size);
  return kTfLiteOk;
}

TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor* tensor, void* data, size_t size) {
  if (!CanCopy(tensor, data, size)) return RefuseCopy(tensor, data, size);
  CopyBytes(data, tensor->data.data, size);
  return kTfLiteOk;
}
