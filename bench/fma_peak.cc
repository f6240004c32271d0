// Nothing but independent float32 multiply-adds: the most that one core can do.
#include <cstdint>

#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/fma_peak.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lissom::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

int64_t MultiplyAdds() {
  // Enough chains to hide the latency of every unit, and few enough to stay in registers.
  constexpr int kChains = HWY_ARCH_X86 ? 12 : 24;
  constexpr int kSteps = 50'000;
  constexpr hn::ScalableTag<float> d;
  volatile float opaque = 0.5F;  // Keeps the compiler from doing the work, or dropping it.
  const auto factor = hn::Set(d, opaque);
  hn::Vec<decltype(d)> sums[kChains];
  for (auto& sum : sums) sum = hn::Set(d, opaque);
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 24
    for (auto& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  for (const auto& sum : sums) opaque = hn::GetLane(hn::SumOfLanes(d, sum));
  return int64_t{kChains} * kSteps * hn::MaxLanes(d);
}

}  // namespace lissom::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom {

// Returns how many it did.
extern "C" [[gnu::visibility("default")]] int64_t RunMultiplyAdds() {
  return LISSOM_SIMD_SELECT(MultiplyAdds)();
}

}  // namespace lissom
#endif
