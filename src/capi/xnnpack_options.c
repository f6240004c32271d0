// TfLiteXNNPackDelegateOptions is returned by value, and has grown from 24 to 64 bytes since
// TensorFlow Lite 2.12. All those sizes are returned through a pointer to the caller's memory, so
// writing only the smallest suits every caller. That takes a file which does not see the header.

#include <stdint.h>

#include "tensorflow/lite/core/c/c_api_types.h"

typedef struct {
  int32_t num_threads;
  uint32_t flags;
  void* weights_cache;
  void* rest;
} SmallestOptions;

TFL_CAPI_EXPORT SmallestOptions TfLiteXNNPackDelegateOptionsDefault(void) {
  return (SmallestOptions){0};
}
