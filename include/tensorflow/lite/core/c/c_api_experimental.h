// More of the interpreter: variables, op registrations, delegates and the caller's own buffers.
#ifndef TENSORFLOW_LITE_CORE_C_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_LITE_CORE_C_C_API_EXPERIMENTAL_H_

#include "tensorflow/lite/core/c/c_api.h"
#include "tensorflow/lite/core/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif

// Variable tensors: the state of recurrent ops.

TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter);
TFL_CAPI_EXPORT int32_t
TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter* interpreter);
TFL_CAPI_EXPORT TfLiteTensor* TfLiteInterpreterGetVariableTensor(
    const TfLiteInterpreter* interpreter, int32_t variable);

// Ops. A registration is copied, and overrides Lissom's op and any added before it.

TFL_CAPI_EXPORT void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions* options,
                                                          TfLiteBuiltinOperator op,
                                                          const TfLiteRegistration* registration,
                                                          int32_t min_version, int32_t max_version);
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions* options,
                                                         const char* name,
                                                         const TfLiteRegistration* registration,
                                                         int32_t min_version, int32_t max_version);

// Resolvers are asked about each op while an interpreter is created. Where one answers null, the
// ops added above and then Lissom's own are tried. Each call replaces the resolver before it.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolver(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration* (*find_builtin)(void*, TfLiteBuiltinOperator op, int version),
    const TfLiteRegistration* (*find_custom)(void*, const char* name, int version),
    void* user_data);
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolverV1(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration_V1* (*find_builtin)(void*, TfLiteBuiltinOperator op, int version),
    const TfLiteRegistration_V1* (*find_custom)(void*, const char* name, int version),
    void* user_data);
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolverV2(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration_V2* (*find_builtin)(void*, TfLiteBuiltinOperator op, int version),
    const TfLiteRegistration_V2* (*find_custom)(void*, const char* name, int version),
    void* user_data);
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolverV3(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration_V3* (*find_builtin)(void*, TfLiteBuiltinOperator op, int version),
    const TfLiteRegistration_V3* (*find_custom)(void*, const char* name, int version),
    void* user_data);
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolverExternal(
    TfLiteInterpreterOptions* options,
    const TfLiteOperator* (*find_builtin)(void*, int op, int version),
    const TfLiteOperator* (*find_custom)(void*, const char* name, int version), void* user_data);
// Asks the first pair, then the second.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(
    TfLiteInterpreterOptions* options,
    const TfLiteOperator* (*find_builtin_operator)(void*, int op, int version),
    const TfLiteOperator* (*find_custom_operator)(void*, const char* name, int version),
    const TfLiteRegistration* (*find_builtin)(void*, TfLiteBuiltinOperator op, int version),
    const TfLiteRegistration* (*find_custom)(void*, const char* name, int version),
    void* user_data);

// Like TfLiteInterpreterCreate, but with none of Lissom's own ops.
TFL_CAPI_EXPORT TfLiteInterpreter* TfLiteInterpreterCreateWithSelectedOps(
    const TfLiteModel* model, const TfLiteInterpreterOptions* options);

// Delegates.

// On kTfLiteDelegateError every delegate has been removed. Inputs keep their values, but data
// pointers change.
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(
    const TfLiteInterpreter* interpreter, TfLiteDelegate* delegate);
// When an inference with delegates fails, removes them and runs it again. If that succeeds, Invoke
// returns kTfLiteDelegateError and the outputs are valid, at new addresses.
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetEnableDelegateFallback(
    TfLiteInterpreterOptions* options, bool enable);
// Frees the tensor's earlier handle. The interpreter frees this one through `delegate`.
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterSetBufferHandle(TfLiteInterpreter* interpreter,
                                                              TfLiteTensor* tensor,
                                                              TfLiteBufferHandle handle,
                                                              TfLiteOpaqueDelegate* delegate);
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterGetBufferHandle(TfLiteInterpreter* interpreter,
                                                              int tensor_index,
                                                              TfLiteBufferHandle* handle,
                                                              TfLiteOpaqueDelegate** delegate);
// Lets outputs stay in a delegate's buffers until TfLiteInterpreterEnsureTensorDataIsReadable.
TFL_CAPI_EXPORT void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter* interpreter,
                                                      bool allow);
TFL_CAPI_EXPORT TfLiteStatus
TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter* interpreter, int tensor_index);

// The rest.

TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter* interpreter,
                                                             int32_t input);
TFL_CAPI_EXPORT int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter* interpreter,
                                                              int32_t output);
// Makes an input or output use the caller's memory, aligned to 64 bytes unless `flags` waives
// that. Follow it with TfLiteInterpreterAllocateTensors.
TFL_CAPI_EXPORT TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(
    TfLiteInterpreter* interpreter, int tensor_index, const TfLiteCustomAllocation* allocation,
    int64_t flags);
TFL_CAPI_EXPORT TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner);

// Accepted and unused.
struct TfLiteTelemetryProfilerStruct;
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetTelemetryProfiler(
    TfLiteInterpreterOptions* options, struct TfLiteTelemetryProfilerStruct* profiler);
TFL_CAPI_EXPORT void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions* options,
                                                         bool enable);

// Names from earlier releases of TensorFlow Lite.
TFL_CAPI_EXPORT __typeof__(TfLiteInterpreterOptionsAddDelegate)
    TfLiteInterpreterOptionsAddOpaqueDelegate;
TFL_CAPI_EXPORT __typeof__(TfLiteInterpreterOptionsAddOperator)
    TfLiteInterpreterOptionsAddRegistrationExternal;

#ifdef __cplusplus
}
#endif

#endif
