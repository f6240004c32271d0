// An opaque handle is a pointer to the plain struct.
#pragma once

#include "tensorflow/lite/core/c/common.h"

namespace lissom::capi {

#define LISSOM_OPAQUE_PAIR(Name)                                                     \
  inline TfLiteOpaque##Name* Opaque(TfLite##Name* plain) {                           \
    return reinterpret_cast<TfLiteOpaque##Name*>(plain);                             \
  }                                                                                  \
  inline TfLite##Name* Plain(const TfLiteOpaque##Name* opaque) {                     \
    return reinterpret_cast<TfLite##Name*>(const_cast<TfLiteOpaque##Name*>(opaque)); \
  }
LISSOM_OPAQUE_PAIR(Context)
LISSOM_OPAQUE_PAIR(Node)
LISSOM_OPAQUE_PAIR(Tensor)
#undef LISSOM_OPAQUE_PAIR

}  // namespace lissom::capi
