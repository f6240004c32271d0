#include "capi/operator.h"

#include "capi/errors.h"
#include "capi/opaque.h"

using namespace lissom::capi;

void* TfLiteOperator::Init(TfLiteContext* context, const void* buffer, size_t length) const {
  const auto* bytes = static_cast<const char*>(buffer);
  if (with_data.init) return with_data.init(user_data, Opaque(context), bytes, length);
  if (opaque.init) return opaque.init(Opaque(context), bytes, length);
  return plain.init ? plain.init(context, bytes, length) : nullptr;
}

void TfLiteOperator::Free(TfLiteContext* context, void* node_data) const {
  if (with_data.free) return with_data.free(user_data, Opaque(context), node_data);
  if (opaque.free) return opaque.free(Opaque(context), node_data);
  if (plain.free) plain.free(context, node_data);
}

TfLiteStatus TfLiteOperator::Prepare(TfLiteContext* context, TfLiteNode* node) const {
  if (with_data.prepare) return with_data.prepare(user_data, Opaque(context), Opaque(node));
  if (opaque.prepare) return opaque.prepare(Opaque(context), Opaque(node));
  return plain.prepare ? plain.prepare(context, node) : kTfLiteOk;
}

TfLiteStatus TfLiteOperator::Invoke(TfLiteContext* context, TfLiteNode* node) const {
  if (with_data.invoke) return with_data.invoke(user_data, Opaque(context), Opaque(node));
  if (opaque.invoke) return opaque.invoke(Opaque(context), Opaque(node));
  if (plain.invoke) return plain.invoke(context, node);
  context->ReportError(context, "the op has no invoke callback");
  return kTfLiteError;
}

TfLiteOperator* TfLiteOperatorCreate(TfLiteBuiltinOperator builtin_code, const char* custom_name,
                                     int version, void* user_data) {
  return OrNull([&] {
    return new TfLiteOperator{builtin_code, custom_name != nullptr ? custom_name : "", version,
                              user_data};
  });
}

void TfLiteOperatorDelete(TfLiteOperator* op) { delete op; }

TfLiteBuiltinOperator TfLiteOperatorGetBuiltInCode(const TfLiteOperator* op) {
  return op != nullptr ? static_cast<TfLiteBuiltinOperator>(op->code) : kTfLiteBuiltinCustom;
}

const char* TfLiteOperatorGetCustomName(const TfLiteOperator* op) {
  return op != nullptr && !op->name.empty() ? op->name.c_str() : nullptr;
}

int TfLiteOperatorGetVersion(const TfLiteOperator* op) { return op != nullptr ? op->version : -1; }

void* TfLiteOperatorGetUserData(const TfLiteOperator* op) {
  return op != nullptr ? op->user_data : nullptr;
}

// The setters of one callback: plain, with data, and under the name of earlier releases.
#define LISSOM_CALLBACK_SETTERS(Name, field)                                               \
  void TfLiteOperatorSet##Name(TfLiteOperator* op, decltype(op->opaque.field) callback) {  \
    if (op != nullptr) op->opaque.field = callback;                                        \
  }                                                                                        \
  TfLiteStatus TfLiteOperatorSet##Name##WithData(TfLiteOperator* op,                       \
                                                 decltype(op->with_data.field) callback) { \
    if (op == nullptr) return NullArgument();                                              \
    op->with_data.field = callback;                                                        \
    return kTfLiteOk;                                                                      \
  }                                                                                        \
  void TfLiteRegistrationExternalSet##Name(TfLiteOperator* op,                             \
                                           decltype(op->opaque.field) callback) {          \
    TfLiteOperatorSet##Name(op, callback);                                                 \
  }
LISSOM_CALLBACK_SETTERS(Init, init)
LISSOM_CALLBACK_SETTERS(Free, free)
LISSOM_CALLBACK_SETTERS(Prepare, prepare)
LISSOM_CALLBACK_SETTERS(Invoke, invoke)

void TfLiteOperatorSetAsyncKernel(TfLiteOperator*,
                                  TfLiteAsyncKernel* (*)(TfLiteOpaqueContext*, TfLiteOpaqueNode*)) {
}

TfLiteStatus TfLiteOperatorSetAsyncKernelWithData(
    TfLiteOperator* op, TfLiteAsyncKernel* (*)(void*, TfLiteOpaqueContext*, TfLiteOpaqueNode*)) {
  return op != nullptr ? kTfLiteOk : NullArgument();
}

void TfLiteOperatorSetInplaceOperator(TfLiteOperator*, uint64_t) {}

TfLiteOperator* TfLiteOperatorCreateWithData(TfLiteBuiltinOperator builtin_code,
                                             const char* custom_name, int version,
                                             void* user_data) {
  return TfLiteOperatorCreate(builtin_code, custom_name, version, user_data);
}
TfLiteOperator* TfLiteRegistrationExternalCreate(TfLiteBuiltinOperator builtin_code,
                                                 const char* custom_name, int version) {
  return TfLiteOperatorCreate(builtin_code, custom_name, version, nullptr);
}
void TfLiteRegistrationExternalDelete(TfLiteOperator* op) { TfLiteOperatorDelete(op); }
TfLiteBuiltinOperator TfLiteRegistrationExternalGetBuiltInCode(const TfLiteOperator* op) {
  return TfLiteOperatorGetBuiltInCode(op);
}
const char* TfLiteRegistrationExternalGetCustomName(const TfLiteOperator* op) {
  return TfLiteOperatorGetCustomName(op);
}
int TfLiteRegistrationExternalGetVersion(const TfLiteOperator* op) {
  return TfLiteOperatorGetVersion(op);
}
