// Telling the kinds of TfLiteDelegate apart.
#pragma once

#include <optional>

#include "tensorflow/lite/core/c/common.h"

namespace lissom::capi {

// Null for a plain delegate, whose struct may be from a release without that field.
inline const TfLiteOpaqueDelegateBuilder* BuilderOf(const TfLiteDelegate& delegate) {
  return delegate.Prepare == nullptr ? delegate.opaque_delegate_builder : nullptr;
}

// Whether shapes must be inferred before it is applied, and it applied again after a resize.
inline bool NeedsShapes(const TfLiteDelegate& delegate) {
  return (delegate.flags & kTfLiteDelegateFlagsAllowDynamicTensors) == 0 ||
         (delegate.flags & kTfLiteDelegateFlagsRequirePropagatedShapes) != 0;
}

// For a delegate that stands for the CPU backend: the threads that it asks for, or 0.
std::optional<int> CpuDelegateThreads(const TfLiteDelegate& delegate);

}  // namespace lissom::capi
