// The GPU delegate, on OpenGL ES 3.1. With no usable GPU it still applies without error: the model
// runs on the CPU backend, and the error reporter is told why.
#ifndef TENSORFLOW_LITE_DELEGATES_GPU_DELEGATE_H_
#define TENSORFLOW_LITE_DELEGATES_GPU_DELEGATE_H_

#include "tensorflow/lite/core/c/c_api.h"
#include "tensorflow/lite/core/c/common.h"
#include "tensorflow/lite/delegates/gpu/delegate_options.h"

#ifdef __cplusplus
extern "C" {
#endif

TFL_CAPI_EXPORT TfLiteDelegate* TfLiteGpuDelegateV2Create(
    const TfLiteGpuDelegateOptionsV2* options);
TFL_CAPI_EXPORT TfLiteDelegate* TfLiteGpuDelegateV2CreateAsync(
    const TfLiteGpuDelegateOptionsV2* options);
TFL_CAPI_EXPORT void TfLiteGpuDelegateV2Delete(TfLiteDelegate* delegate);

// TfLiteGpuDelegateBindBufferToTensor by position among the inputs or outputs, as the Unity plugin
// calls it.
TFL_CAPI_EXPORT TfLiteStatus TfLiteGpuDelegateV2BindInputBuffer(TfLiteDelegate* delegate, int index,
                                                                unsigned int buffer);
TFL_CAPI_EXPORT TfLiteStatus TfLiteGpuDelegateV2BindOutputBuffer(TfLiteDelegate* delegate,
                                                                 int index, unsigned int buffer);

// Why a GPU delegate left the whole model to the CPU. Null if it did not, or none was applied.
TFL_CAPI_EXPORT const char* LissomInterpreterGetGpuFallback(const TfLiteInterpreter* interpreter);
// How many of the main graph's nodes run on the GPU, once tensors are allocated.
TFL_CAPI_EXPORT int32_t LissomInterpreterGetGpuNodeCount(const TfLiteInterpreter* interpreter);

#ifdef __cplusplus
}
#endif

#endif
