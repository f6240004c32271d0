#include "lissom/micro/tflite/kernel_util.h"

#include "capi/type_table.h"
#include "ops/common/quantization.h"

TfLiteType lissom::micro::TfLiteTypeOf(DataType type) {
  return capi::kTfLiteTypes[static_cast<int>(type)];
}

// Weak, for a program that also links libtensorflowlite_c.
[[gnu::weak]] const char* TfLiteTypeGetName(TfLiteType type) {
  return lissom::capi::TypeName(type);
}

namespace tflite {

TfLiteStatus TfLiteTypeSizeOf(TfLiteType type, size_t* bytes) {
  const auto own = lissom::capi::ToDataType(type);
  *bytes = own ? lissom::BytesPerElement(*own) : 0;
  return *bytes != 0 ? kTfLiteOk : kTfLiteError;
}

TfLiteStatus TfLiteEvalTensorByteLength(const TfLiteEvalTensor* tensor, size_t* bytes) {
  TF_LITE_ENSURE_STATUS(TfLiteTypeSizeOf(tensor->type, bytes));
  *bytes *= static_cast<size_t>(GetTensorShape(tensor).FlatSize());
  return kTfLiteOk;
}

void QuantizeMultiplier(double real, int32_t* multiplier, int* shift) {
  const lissom::ops::Multiplier result = lissom::ops::MakeMultiplier(real);
  *multiplier = result.significand;
  *shift = result.shift;
}

int32_t MultiplyByQuantizedMultiplier(int32_t value, int32_t multiplier, int shift) {
  return lissom::ops::Multiplier{multiplier, shift}.Apply(value);
}

}  // namespace tflite
