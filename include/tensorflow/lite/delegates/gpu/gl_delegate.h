// The OpenGL delegate: the one in delegate.h under its older names.
#ifndef TENSORFLOW_LITE_DELEGATES_GPU_GL_DELEGATE_H_
#define TENSORFLOW_LITE_DELEGATES_GPU_GL_DELEGATE_H_

#include "tensorflow/lite/core/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif

enum TfLiteGlObjectType {
  TFLITE_GL_OBJECT_TYPE_FASTEST,
  TFLITE_GL_OBJECT_TYPE_TEXTURE,
  TFLITE_GL_OBJECT_TYPE_BUFFER,
};

typedef struct {
  int32_t precision_loss_allowed;
  int32_t preferred_gl_object_type;
  int32_t dynamic_batch_enabled;
  int32_t inline_parameters;
} TfLiteGlCompileOptions;

typedef struct {
  const uint8_t* metadata;
  TfLiteGlCompileOptions compile_options;
} TfLiteGpuDelegateOptions;

TFL_CAPI_EXPORT TfLiteGlCompileOptions TfLiteGlCompileOptionsDefault(void);
TFL_CAPI_EXPORT TfLiteGpuDelegateOptions TfLiteGpuDelegateOptionsDefault(void);
TFL_CAPI_EXPORT TfLiteDelegate* TfLiteGpuDelegateCreate(const TfLiteGpuDelegateOptions* options);
TFL_CAPI_EXPORT void TfLiteGpuDelegateDelete(TfLiteDelegate* delegate);
// Makes an input or output tensor a shader storage buffer of the calling thread's EGL context, with
// dense float32 values. The tensor then has no host memory. Takes effect when the delegate is
// applied, or else at the next allocation or inference. Fails if there is no usable GPU, so that
// the caller knows to use host memory.
TFL_CAPI_EXPORT TfLiteStatus TfLiteGpuDelegateBindBufferToTensor(TfLiteDelegate* delegate,
                                                                 unsigned int buffer,
                                                                 int tensor_index);

#ifdef __cplusplus
}
#endif

#endif
