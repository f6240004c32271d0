// The OpenGL delegate's entry points. It claims no nodes, so the model runs on the CPU backend.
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
// Fails, so that the caller knows to use host memory.
TFL_CAPI_EXPORT TfLiteStatus TfLiteGpuDelegateBindBufferToTensor(TfLiteDelegate* delegate,
                                                                 unsigned int buffer,
                                                                 int tensor_index);

#ifdef __cplusplus
}
#endif

#endif
