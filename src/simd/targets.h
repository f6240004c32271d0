// Which instruction sets the kernels are compiled for, and which one runs.
#pragma once

#include <vector>

namespace lissom::simd {

enum class Target {
  kBaseline,  // What the compiler's flags allow everywhere: NEON on Arm, scalar code on plain x86.
  kSse4,
  kAvx2,
  kAvx512,
};

const char* TargetName(Target target);

// The targets that this processor runs, slowest first.
std::vector<Target> SupportedTargets();

// The fastest of them, unless the environment variable LISSOM_SIMD names another.
Target ActiveTarget();

// For tests. Affects kernels chosen afterwards.
void SetActiveTarget(Target target);

}  // namespace lissom::simd
