#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lissom/micro/tuned_ops.h"
#include "tensorflow/lite/core/c/common.h"

// A program's own op, or with `op` set, one of Lissom's.
struct TFLMRegistration {
  void* (*init)(TfLiteContext* context, const char* options, size_t length) = nullptr;
  void (*free)(TfLiteContext* context, void* user_data) = nullptr;
  TfLiteStatus (*prepare)(TfLiteContext* context, TfLiteNode* node) = nullptr;
  TfLiteStatus (*invoke)(TfLiteContext* context, TfLiteNode* node) = nullptr;
  void (*reset)(TfLiteContext* context, void* user_data) = nullptr;
  int32_t builtin_code = 0;
  const char* custom_name = nullptr;
  const lissom::Op* op = nullptr;
};

namespace tflite {

// Register_CONV_2D() and so on. The forms for other types than int8 serve every type.
#define LISSOM_REGISTER(function, symbol) \
  inline TFLMRegistration function() { return {.op = &lissom::micro::symbol}; }
#define LISSOM_MICRO_BUILTIN(Method, NAME, symbol)           \
  LISSOM_REGISTER(Register_##NAME, symbol)                   \
  LISSOM_REGISTER(Register_##NAME##_INT8, only_int8::symbol) \
  LISSOM_REGISTER(Register_##NAME##_INT16, symbol)           \
  LISSOM_REGISTER(Register_##NAME##_INT4, symbol)
#define LISSOM_MICRO_CUSTOM(Method, symbol)
#include "lissom/micro/tflite/ops.def"
LISSOM_REGISTER(Register_CONV_2D_INT8REF, kConv2d)
LISSOM_REGISTER(Register_SOFTMAX_INT8_INT16, kSoftmax)
#undef LISSOM_MICRO_CUSTOM
#undef LISSOM_MICRO_BUILTIN
#undef LISSOM_REGISTER

// Each Add fails, and logs why, if the resolver is full or has the op already.
class MicroOpResolver {
 public:
  MicroOpResolver(const MicroOpResolver&) = delete;
  MicroOpResolver& operator=(const MicroOpResolver&) = delete;

  // AddConv2D() and so on, for every op that Lissom has.
#define LISSOM_MICRO_BUILTIN(Method, NAME, symbol)                  \
  TfLiteStatus Add##Method() { return Add(lissom::micro::symbol); } \
  TfLiteStatus Add##Method(const TFLMRegistration& registration) {  \
    return AddBuiltin(lissom::BuiltinOp::symbol, registration);     \
  }
#define LISSOM_MICRO_CUSTOM(Method, symbol) \
  TfLiteStatus Add##Method() { return Add(lissom::ops::symbol); }
#include "lissom/micro/tflite/ops.def"
#undef LISSOM_MICRO_CUSTOM
#undef LISSOM_MICRO_BUILTIN

  // Copies the registration, and borrows the name.
  TfLiteStatus AddCustom(const char* name, const TFLMRegistration* registration);
  // Not in TFLite Micro: borrows an op that is written for Lissom.
  TfLiteStatus Add(const lissom::Op& op);
  TfLiteStatus Add(const lissom::Op&&) = delete;

  const TFLMRegistration* FindOp(const char* custom_name) const;
  unsigned int GetRegistrationLength() const { return size_; }
  std::span<const TFLMRegistration> registrations() const { return {slots_.data(), size_}; }

 protected:
  explicit MicroOpResolver(std::span<TFLMRegistration> slots) : slots_(slots) {}
  ~MicroOpResolver() = default;

  void CopyFrom(const MicroOpResolver& other);

 private:
  TfLiteStatus AddBuiltin(lissom::BuiltinOp code, const TFLMRegistration& registration);
  TfLiteStatus Store(const TFLMRegistration& registration);

  std::span<TFLMRegistration> slots_;
  unsigned int size_ = 0;
};

template <unsigned int kOpCount>
class MicroMutableOpResolver : public MicroOpResolver {
 public:
  MicroMutableOpResolver() : MicroOpResolver(storage_) {}
  MicroMutableOpResolver(const MicroMutableOpResolver& other) : MicroOpResolver(storage_) {
    CopyFrom(other);
  }
  MicroMutableOpResolver& operator=(const MicroMutableOpResolver& other) {
    if (this != &other) CopyFrom(other);
    return *this;
  }

 private:
  TFLMRegistration storage_[kOpCount];
};

}  // namespace tflite
