// The ops for a firmware's resolver. Each name of lissom/ops/catalog.h is in both namespaces:
//
//   micro::kConv2d             every type, with the int8 kernels for the nodes that they fit
//   micro::only_int8::kConv2d  those kernels alone, which links far less
//
// For an op without int8 kernels, both are the portable op.
#pragma once

#include "lissom/ops/catalog.h"

// The ops that have int8 kernels, each with the function that says whether they fit a node.
#define LISSOM_TUNED_OPS(X)                \
  X(kAdd, FitsAdd)                         \
  X(kAveragePool2d, FitsPool2d)            \
  X(kConv2d, FitsConv2d)                   \
  X(kDepthwiseConv2d, FitsDepthwiseConv2d) \
  X(kFullyConnected, FitsFullyConnected)   \
  X(kMaxPool2d, FitsPool2d)                \
  X(kSoftmax, FitsSoftmax)

#define LISSOM_DECLARE_TUNED(symbol, fits)                            \
  namespace lissom::ops {                                             \
  extern const Op symbol##Int8;                                       \
  }                                                                   \
  namespace lissom::micro {                                           \
  extern const Op symbol;                                             \
  namespace only_int8 {                                               \
  inline constexpr const Op& symbol = ops::symbol##Int8; /* NOLINT */ \
  }                                                                   \
  }
LISSOM_TUNED_OPS(LISSOM_DECLARE_TUNED)
#undef LISSOM_DECLARE_TUNED

// A qualified name falls back on these only where the namespace lacks its own.
namespace lissom::micro {
using namespace ops;  // NOLINT(google-build-using-namespace)
namespace only_int8 {
using namespace ops;  // NOLINT(google-build-using-namespace)
}
}  // namespace lissom::micro
