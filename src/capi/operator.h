// An op that is written in C.
#pragma once

#include <string>

#include "tensorflow/lite/core/c/common.h"
#include "tensorflow/lite/core/c/operator.h"

namespace lissom::capi {

// An op's callbacks in one of their three forms; `Data` is empty or void*.
template <typename Context, typename Node, typename... Data>
struct Callbacks {
  void* (*init)(Data..., Context*, const char*, size_t) = nullptr;
  void (*free)(Data..., Context*, void*) = nullptr;
  TfLiteStatus (*prepare)(Data..., Context*, Node*) = nullptr;
  TfLiteStatus (*invoke)(Data..., Context*, Node*) = nullptr;

  bool empty() const { return !init && !free && !prepare && !invoke; }
};

}  // namespace lissom::capi

// Also stands for a TfLiteRegistration.
struct TfLiteOperator {
  // Reads the first four fields, and `registration_external` only if they are null: some callers
  // leave everything past the callbacks uninitialised.
  template <typename Registration>
  static TfLiteOperator From(const Registration& registration) {
    TfLiteOperator op{
        .plain = {registration.init, registration.free, registration.prepare, registration.invoke}};
    if constexpr (requires { registration.registration_external; }) {
      if (op.empty() && registration.registration_external != nullptr) {
        return *registration.registration_external;
      }
    }
    return op;
  }
  static TfLiteOperator From(const TfLiteOperator& op) { return op; }

  bool empty() const { return plain.empty() && opaque.empty() && with_data.empty(); }

  // Each calls whichever form is set. Only `invoke` is required.
  void* Init(TfLiteContext* context, const void* buffer, size_t length) const;
  void Free(TfLiteContext* context, void* node_data) const;
  TfLiteStatus Prepare(TfLiteContext* context, TfLiteNode* node) const;
  TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* node) const;

  int32_t code = kTfLiteBuiltinCustom;
  std::string name;
  int version = 1;
  void* user_data = nullptr;
  lissom::capi::Callbacks<TfLiteContext, TfLiteNode> plain;
  lissom::capi::Callbacks<TfLiteOpaqueContext, TfLiteOpaqueNode> opaque;
  lissom::capi::Callbacks<TfLiteOpaqueContext, TfLiteOpaqueNode, void*> with_data;
};
