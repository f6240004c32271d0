// What a custom op that is written for TFLite Micro calls.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "lissom/base/data_type.h"
#include "lissom/base/shape.h"
#include "lissom/micro/tflite/platform.h"
#include "lissom/micro/tflite/resolver.h"
#include "tensorflow/lite/core/c/common.h"

namespace lissom::micro {

TfLiteType TfLiteTypeOf(DataType type);

}  // namespace lissom::micro

namespace tflite {

// One call to one node's op. Tensors are those of that node; any other index gives null.
class MicroContext {
 public:
  // In `init` and `prepare` only. Memory is aligned to 8 bytes.
  void* AllocatePersistentBuffer(size_t bytes);
  TfLiteStatus RequestScratchBufferInArena(size_t bytes, int* index);
  uint8_t* AllocateTempBuffer(size_t bytes, size_t /*alignment*/) {
    return static_cast<uint8_t*>(AllocatePersistentBuffer(bytes));
  }
  void DeallocateTempBuffer(uint8_t* /*buffer*/) {}
  // In `invoke` only.
  void* GetScratchBuffer(int index);

  // These stay valid, so freeing them is optional.
  TfLiteTensor* AllocateTempTfLiteTensor(int tensor);
  TfLiteTensor* AllocateTempInputTensor(const TfLiteNode* node, int index);
  TfLiteTensor* AllocateTempOutputTensor(const TfLiteNode* node, int index);
  void DeallocateTempTfLiteTensor(TfLiteTensor* /*tensor*/) {}
  TfLiteEvalTensor* GetEvalTensor(int tensor);

  void* external_context() const;

 private:
  friend class MicroOpResolver;
  friend class MicroInterpreter;
  struct Kernel;

  // What every custom op's lissom::Op is copied from.
  static const lissom::Op kAdapter;
  static lissom::Status Prepare(lissom::PrepareContext& runtime, void* params);
  static lissom::Status Run(const void* params, lissom::RunContext& runtime);
  static void Release(lissom::OpServices& services);
  // Takes a node's `state`.
  static void Reset(void* state);

  explicit MicroContext(Kernel& kernel);
  int PlaceOf(int tensor) const;

  Kernel& kernel_;
  lissom::PrepareContext* preparing_ = nullptr;
  lissom::RunContext* running_ = nullptr;
  TfLiteContext context_ = {};
};

inline MicroContext* GetMicroContext(const TfLiteContext* context) {
  return static_cast<MicroContext*>(context->impl_);
}

class RuntimeShape {
 public:
  RuntimeShape() = default;
  RuntimeShape(int count, const int32_t* sizes) : shape_(std::span(sizes, count)) {}
  RuntimeShape(std::initializer_list<int> sizes) : shape_(std::span(sizes)) {}
  // Not in TFLite Micro. Null is a scalar.
  explicit RuntimeShape(const TfLiteIntArray* dims) {
    if (dims != nullptr) shape_ = lissom::Shape(std::span<const int>(dims->data, dims->size));
  }

  // With axes of size 1 in front.
  static RuntimeShape ExtendedShape(int count, const RuntimeShape& shape) {
    RuntimeShape result;
    while (count-- > 0) result.shape_.Append(shape.shape_.back(count));
    return result;
  }

  int32_t DimensionsCount() const { return shape_.rank(); }
  int32_t Dims(int axis) const { return shape_[axis]; }
  void SetDim(int axis, int32_t size) { shape_.Set(axis, size); }
  const int32_t* DimsData() const { return shape_.begin(); }
  int FlatSize() const { return shape_.elements(); }
  bool operator==(const RuntimeShape&) const = default;

 private:
  lissom::Shape shape_;
};

// The place of an element in a tensor of four axes.
inline int Offset(const RuntimeShape& shape, int batch, int y, int x, int channel) {
  return ((batch * shape.Dims(1) + y) * shape.Dims(2) + x) * shape.Dims(3) + channel;
}
template <typename... Others>
int MatchingFlatSize(const RuntimeShape& shape, [[maybe_unused]] const Others&... others) {
  TFLITE_DCHECK(((shape.FlatSize() == others.FlatSize()) && ...));
  return shape.FlatSize();
}
inline int MatchingDim(const RuntimeShape& a, int a_axis, const RuntimeShape& b, int b_axis) {
  TFLITE_DCHECK_EQ(a.Dims(a_axis), b.Dims(b_axis));
  return std::min(a.Dims(a_axis), b.Dims(b_axis));
}

template <typename T>
TfLiteType typeToTfLiteType() {
  return lissom::micro::TfLiteTypeOf(lissom::kDataTypeOf<T>);
}
TfLiteStatus TfLiteTypeSizeOf(TfLiteType type, size_t* bytes);
TfLiteStatus TfLiteEvalTensorByteLength(const TfLiteEvalTensor* tensor, size_t* bytes);

inline int NumInputs(const TfLiteNode* node) { return node->inputs->size; }
inline int NumOutputs(const TfLiteNode* node) { return node->outputs->size; }
inline int NumDimensions(const TfLiteTensor* tensor) { return tensor->dims->size; }
inline int SizeOfDimension(const TfLiteTensor* tensor, int axis) {
  return tensor->dims->data[axis];
}
inline int ElementCount(const TfLiteIntArray& dims) { return RuntimeShape(&dims).FlatSize(); }
inline int64_t NumElements(const TfLiteIntArray* dims) { return ElementCount(*dims); }
inline int64_t NumElements(const TfLiteTensor* tensor) { return ElementCount(*tensor->dims); }
inline bool IsConstantTensor(const TfLiteTensor* tensor) {
  return tensor->allocation_type == kTfLiteMmapRo;
}

// These take a TfLiteTensor or a TfLiteEvalTensor. Null gives null data and a scalar's shape.
template <typename T, typename Tensor>
auto* GetTensorData(Tensor* tensor) {
  using Element = std::conditional_t<std::is_const_v<Tensor>, const T, T>;
  return tensor != nullptr ? static_cast<Element*>(tensor->data.data) : nullptr;
}
template <typename Tensor>
RuntimeShape GetTensorShape(const Tensor* tensor) {
  return RuntimeShape(tensor != nullptr ? tensor->dims : nullptr);
}
template <typename Tensor>
bool HaveSameShapes(const Tensor* a, const Tensor* b) {
  return GetTensorShape(a) == GetTensorShape(b);
}

// The rounding rule of the builtin ops: real = multiplier * 2^(shift - 31).
void QuantizeMultiplier(double real, int32_t* multiplier, int* shift);
int32_t MultiplyByQuantizedMultiplier(int32_t value, int32_t multiplier, int shift);

namespace micro {

using tflite::GetTensorData;
using tflite::GetTensorShape;
using tflite::HaveSameShapes;

template <typename T, typename Tensor>
auto* GetOptionalTensorData(Tensor* tensor) {
  return GetTensorData<T>(tensor);
}

constexpr TFLMRegistration RegisterOp(decltype(TFLMRegistration::init) init,
                                      decltype(TFLMRegistration::prepare) prepare,
                                      decltype(TFLMRegistration::invoke) invoke,
                                      decltype(TFLMRegistration::free) free = nullptr,
                                      decltype(TFLMRegistration::reset) reset = nullptr) {
  return {init, free, prepare, invoke, reset};
}

// Null for an input that is left out.
TfLiteEvalTensor* GetMutableEvalInput(const TfLiteContext* context, const TfLiteNode* node,
                                      int index);
inline const TfLiteEvalTensor* GetEvalInput(const TfLiteContext* context, const TfLiteNode* node,
                                            int index) {
  return GetMutableEvalInput(context, node, index);
}
TfLiteEvalTensor* GetEvalOutput(const TfLiteContext* context, const TfLiteNode* node, int index);

// An output's dimensions can always be written in `prepare`, and set its shape.
inline TfLiteStatus CreateWritableTensorDimsWithCopy(TfLiteContext*, TfLiteTensor*,
                                                     TfLiteEvalTensor*) {
  return kTfLiteOk;
}

}  // namespace micro
}  // namespace tflite
