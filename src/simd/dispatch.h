// Include this before any Highway header. A kernel file then follows Highway's usual pattern:
//
//   #include "simd/dispatch.h"
//   #undef HWY_TARGET_INCLUDE
//   #define HWY_TARGET_INCLUDE "layer/this_file.cc"
//   #include <hwy/foreach_target.h>
//   #include <hwy/highway.h>
//   ... namespace HWY_NAMESPACE { void Kernel(...); } ...
//   #if HWY_ONCE
//   void Run(...) { LISSOM_SIMD_SELECT(Kernel)(...); }
//   #endif
//
// Unlike HWY_DYNAMIC_DISPATCH this needs nothing from Highway's compiled library. The baseline
// target may be HWY_SCALAR, which has one lane.
#pragma once

#include "simd/targets.h"

// Highway's assertions would call its compiled library.
#define HWY_IS_DEBUG_BUILD 0

#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_EMU128 | HWY_SCALAR))
#define HWY_COMPILE_ALL_ATTAINABLE
#define HWY_DISABLE_PCLMUL_AES
#else
#define HWY_COMPILE_ONLY_STATIC
// Kernels keep vectors in arrays, which scalable vectors do not allow.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

namespace lissom::simd {

template <typename Function>
Function Select(Function baseline, Function sse4, Function avx2, Function avx512) {
  const Function by_target[] = {baseline, sse4, avx2, avx512};
  const Function chosen = by_target[static_cast<int>(ActiveTarget())];
  return chosen != nullptr ? chosen : baseline;
}

}  // namespace lissom::simd

// The address of `function` for the active target.
#define LISSOM_SIMD_SELECT(function)                                                        \
  ::lissom::simd::Select<decltype(&HWY_STATIC_DISPATCH(function))>(                         \
      &HWY_STATIC_DISPATCH(function), HWY_CHOOSE_SSE4(function), HWY_CHOOSE_AVX2(function), \
      HWY_CHOOSE_AVX3(function))
