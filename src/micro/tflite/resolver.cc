#include "lissom/micro/tflite/resolver.h"

#include <algorithm>
#include <string_view>

#include "lissom/micro/tflite/kernel_util.h"

namespace tflite {
namespace {

constexpr auto kCustomCode = static_cast<int32_t>(lissom::BuiltinOp::kCustom);

TfLiteStatus Refuse(const char* name, const char* reason) {
  MicroPrintf("cannot add op %s: %s", name, reason);
  return kTfLiteError;
}

}  // namespace

TfLiteStatus MicroOpResolver::Add(const lissom::Op& op) {
  return Store(
      {.builtin_code = static_cast<int32_t>(op.code), .custom_name = op.name(), .op = &op});
}

TfLiteStatus MicroOpResolver::AddBuiltin(lissom::BuiltinOp code,
                                         const TFLMRegistration& registration) {
  if (registration.op != nullptr && registration.op->code == code) return Add(*registration.op);
  return Refuse(lissom::BuiltinOpName(code), "it takes only its own Register functions");
}

TfLiteStatus MicroOpResolver::AddCustom(const char* name, const TFLMRegistration* registration) {
  if (registration == nullptr || registration->invoke == nullptr) {
    return Refuse(name, "it has no invoke function");
  }
  TFLMRegistration named = *registration;
  named.builtin_code = kCustomCode;
  named.custom_name = name;
  named.op = &MicroContext::kAdapter;
  return Store(named);
}

TfLiteStatus MicroOpResolver::Store(const TFLMRegistration& registration) {
  const char* const name = registration.custom_name;
  for (const TFLMRegistration& other : registrations()) {
    if (other.builtin_code == registration.builtin_code &&
        std::string_view(other.custom_name) == name) {
      return Refuse(name, "it was added before");
    }
  }
  if (size_ == slots_.size()) return Refuse(name, "the resolver is full");
  slots_[size_++] = registration;
  return kTfLiteOk;
}

const TFLMRegistration* MicroOpResolver::FindOp(const char* custom_name) const {
  for (const TFLMRegistration& registration : registrations()) {
    if (registration.builtin_code == kCustomCode &&
        std::string_view(registration.custom_name) == custom_name) {
      return &registration;
    }
  }
  return nullptr;
}

void MicroOpResolver::CopyFrom(const MicroOpResolver& other) {
  std::ranges::copy(other.registrations(), slots_.begin());
  size_ = other.size_;
}

}  // namespace tflite
