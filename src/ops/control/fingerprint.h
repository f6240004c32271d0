#pragma once

#include <cstdint>
#include <span>

namespace lissom::ops {

// The function that FarmHash fixes as Fingerprint64, for keys of at least 4 bytes. Models that
// hash their features were trained on its exact values.
uint64_t Fingerprint64(std::span<const char> key);

}  // namespace lissom::ops
