#include "simd/targets.h"

#include <atomic>
#include <cstdlib>
#include <string_view>

namespace lissom::simd {
namespace {

Target DefaultTarget() {
  const std::vector<Target> supported = SupportedTargets();
  if (const char* name = std::getenv("LISSOM_SIMD")) {
    for (const Target target : supported) {
      if (std::string_view(name) == TargetName(target)) return target;
    }
  }
  return supported.back();
}

std::atomic<Target>& Active() {
  static std::atomic<Target> active(DefaultTarget());
  return active;
}

}  // namespace

const char* TargetName(Target target) {
  static constexpr const char* kNames[] = {"baseline", "sse4", "avx2", "avx512"};
  return kNames[static_cast<int>(target)];
}

std::vector<Target> SupportedTargets() {
  std::vector<Target> targets = {Target::kBaseline};
#if defined(__x86_64__)
  // These also check that the operating system saves the registers.
  if (!__builtin_cpu_supports("sse4.2")) return targets;
  targets.push_back(Target::kSse4);
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return targets;
  }
  targets.push_back(Target::kAvx2);
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    targets.push_back(Target::kAvx512);
  }
#endif
  return targets;
}

Target ActiveTarget() { return Active().load(std::memory_order_relaxed); }

void SetActiveTarget(Target target) { Active().store(target, std::memory_order_relaxed); }

}  // namespace lissom::simd
