#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "lissom/base/data_type.h"
#include "lissom/base/device_buffer.h"
#include "lissom/base/footprint.h"
#include "lissom/base/result.h"
#include "lissom/base/shape.h"

namespace lissom {

// real = scale * (stored - zero_point), for the whole tensor or for each index along `axis`.
struct Quantization {
  const float* scales = nullptr;
  const void* zero_points = nullptr;  // int64 values, which files align to only 4 bytes.
  int32_t scale_count : 26 = 0;       // 0 when the tensor is not quantised.
  int32_t axis : 5 = 0;  // With several scales, a valid axis whose size is scale_count.
  bool zero_point_per_channel : 1 = false;  // Otherwise there is one, or none.
  LISSOM_LAYOUT(scales, zero_points, scale_count)

  bool per_channel() const { return scale_count > 1; }

  // 0 when the tensor is not quantised.
  float scale(int32_t channel = 0) const {
    return scale_count == 0 ? 0.0F : scales[per_channel() ? channel : 0];
  }
  int32_t zero_point(int32_t channel = 0) const {
    if (zero_points == nullptr) return 0;
    int64_t value = 0;
    const size_t index = zero_point_per_channel ? static_cast<size_t>(channel) : 0;
    std::memcpy(&value, static_cast<const char*>(zero_points) + index * sizeof(value),
                sizeof(value));
    return static_cast<int32_t>(value);
  }
};

// A view of dense, row-major elements in host memory or in a device buffer. Owns nothing.
struct Tensor {
  DataType type = DataType::kFloat32;
  Shape shape;
  void* data = nullptr;  // Null before allocation, and possibly when empty or on a device.
  size_t bytes = 0;
#ifdef LISSOM_FIRMWARE
  static constexpr DeviceBuffer device = {};
#else
  DeviceBuffer device;
#endif
  Quantization quantization;
  LISSOM_LAYOUT(type, shape, data, bytes, quantization)

  int rank() const { return shape.rank(); }
  int32_t elements() const { return shape.elements(); }

  // T must match `type`.
  template <typename T>
  T* as() {
    return static_cast<T*>(data);
  }
  template <typename T>
  const T* as() const {
    return static_cast<const T*>(data);
  }
  template <typename T>
  std::span<T> values() {
    return {as<T>(), static_cast<size_t>(elements())};
  }
  template <typename T>
  std::span<const T> values() const {
    return {as<T>(), static_cast<size_t>(elements())};
  }
};

inline constexpr size_t kMaxTensorBytes = 0x7FFF'FFFF;

// Checks the shape and the kMaxTensorBytes limit. 0 for strings and variants.
Result<size_t> TensorBytes(DataType type, const Shape& shape);

// memcpy that also accepts the null data of an empty tensor, and a copy onto itself.
inline void CopyBytes(void* to, const void* from, size_t bytes) {
  if (bytes != 0 && to != from) std::memcpy(to, from, bytes);
}

}  // namespace lissom
