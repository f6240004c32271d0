// Defines an op through functions, with no dependence on struct layouts.
#ifndef TENSORFLOW_LITE_CORE_C_OPERATOR_H_
#define TENSORFLOW_LITE_CORE_C_OPERATOR_H_

#include <stdint.h>
#include <stdlib.h>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/core/c/c_api_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TfLiteOperator TfLiteOperator;
struct TfLiteAsyncKernel;

// `custom_name` goes with kTfLiteBuiltinCustom, and is copied. The `WithData` callbacks receive
// `user_data`, and take precedence over their plain twins.
TFL_CAPI_EXPORT TfLiteOperator* TfLiteOperatorCreate(TfLiteBuiltinOperator builtin_code,
                                                     const char* custom_name, int version,
                                                     void* user_data);
TFL_CAPI_EXPORT void TfLiteOperatorDelete(TfLiteOperator* op);

TFL_CAPI_EXPORT TfLiteBuiltinOperator TfLiteOperatorGetBuiltInCode(const TfLiteOperator* op);
TFL_CAPI_EXPORT const char* TfLiteOperatorGetCustomName(const TfLiteOperator* op);
TFL_CAPI_EXPORT int TfLiteOperatorGetVersion(const TfLiteOperator* op);
TFL_CAPI_EXPORT void* TfLiteOperatorGetUserData(const TfLiteOperator* op);

TFL_CAPI_EXPORT void TfLiteOperatorSetInit(TfLiteOperator* op,
                                           void* (*init)(TfLiteOpaqueContext*, const char* buffer,
                                                         size_t length));
TFL_CAPI_EXPORT void TfLiteOperatorSetFree(TfLiteOperator* op,
                                           void (*free)(TfLiteOpaqueContext*, void* node_data));
TFL_CAPI_EXPORT void TfLiteOperatorSetPrepare(TfLiteOperator* op,
                                              TfLiteStatus (*prepare)(TfLiteOpaqueContext*,
                                                                      TfLiteOpaqueNode*));
TFL_CAPI_EXPORT void TfLiteOperatorSetInvoke(TfLiteOperator* op,
                                             TfLiteStatus (*invoke)(TfLiteOpaqueContext*,
                                                                    TfLiteOpaqueNode*));

TFL_CAPI_EXPORT TfLiteStatus TfLiteOperatorSetInitWithData(
    TfLiteOperator* op,
    void* (*init)(void* user_data, TfLiteOpaqueContext*, const char* buffer, size_t length));
TFL_CAPI_EXPORT TfLiteStatus TfLiteOperatorSetFreeWithData(
    TfLiteOperator* op, void (*free)(void* user_data, TfLiteOpaqueContext*, void* node_data));
TFL_CAPI_EXPORT TfLiteStatus TfLiteOperatorSetPrepareWithData(
    TfLiteOperator* op,
    TfLiteStatus (*prepare)(void* user_data, TfLiteOpaqueContext*, TfLiteOpaqueNode*));
TFL_CAPI_EXPORT TfLiteStatus TfLiteOperatorSetInvokeWithData(
    TfLiteOperator* op,
    TfLiteStatus (*invoke)(void* user_data, TfLiteOpaqueContext*, TfLiteOpaqueNode*));

// Accepted and unused: Lissom has no asynchronous runner, and never runs an op in place.
TFL_CAPI_EXPORT void TfLiteOperatorSetAsyncKernel(
    TfLiteOperator* op,
    struct TfLiteAsyncKernel* (*kernel)(TfLiteOpaqueContext*, TfLiteOpaqueNode*));
TFL_CAPI_EXPORT TfLiteStatus TfLiteOperatorSetAsyncKernelWithData(
    TfLiteOperator* op,
    struct TfLiteAsyncKernel* (*kernel)(void* user_data, TfLiteOpaqueContext*, TfLiteOpaqueNode*));
TFL_CAPI_EXPORT void TfLiteOperatorSetInplaceOperator(TfLiteOperator* op, uint64_t flags);

// Names from earlier releases of TensorFlow Lite.
TFL_CAPI_EXPORT __typeof__(TfLiteOperatorCreate) TfLiteOperatorCreateWithData;
typedef TfLiteOperator TfLiteRegistrationExternal;
TFL_CAPI_EXPORT TfLiteOperator* TfLiteRegistrationExternalCreate(TfLiteBuiltinOperator builtin_code,
                                                                 const char* custom_name,
                                                                 int version);
TFL_CAPI_EXPORT __typeof__(TfLiteOperatorDelete) TfLiteRegistrationExternalDelete;
TFL_CAPI_EXPORT __typeof__(TfLiteOperatorGetBuiltInCode) TfLiteRegistrationExternalGetBuiltInCode;
TFL_CAPI_EXPORT __typeof__(TfLiteOperatorGetCustomName) TfLiteRegistrationExternalGetCustomName;
TFL_CAPI_EXPORT __typeof__(TfLiteOperatorGetVersion) TfLiteRegistrationExternalGetVersion;
TFL_CAPI_EXPORT __typeof__(TfLiteOperatorSetInit) TfLiteRegistrationExternalSetInit;
TFL_CAPI_EXPORT __typeof__(TfLiteOperatorSetFree) TfLiteRegistrationExternalSetFree;
TFL_CAPI_EXPORT __typeof__(TfLiteOperatorSetPrepare) TfLiteRegistrationExternalSetPrepare;
TFL_CAPI_EXPORT __typeof__(TfLiteOperatorSetInvoke) TfLiteRegistrationExternalSetInvoke;

#ifdef __cplusplus
}
#endif

#endif
