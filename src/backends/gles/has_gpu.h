#pragma once

namespace lissom {

// Lets a build without the backend drop all but the fall back to the CPU. The layers that use it
// get LISSOM_NO_GPU from their CMakeLists.txt.
#ifdef LISSOM_NO_GPU
inline constexpr bool kHasGpu = false;
#else
inline constexpr bool kHasGpu = true;
#endif

}  // namespace lissom
