#pragma once

#include <cstdint>

namespace lissom {

enum class DeviceKind : uint8_t {
  kNone,  // The data is in host memory.
  kGlBuffer,
  kGlTexture2D,
  kGlTextureExternal,
  kDelegate,  // A handle that only the delegate which issued it understands.
};

// Names memory that lives on a device. Owns nothing.
struct DeviceBuffer {
  DeviceKind kind = DeviceKind::kNone;
  uint32_t handle = 0;

  explicit constexpr operator bool() const { return kind != DeviceKind::kNone; }
};

}  // namespace lissom
