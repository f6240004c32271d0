#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>

#include "lissom/base/result.h"

namespace lissom {

inline constexpr int kMaxRank = 8;

// Element counts and offsets within one tensor always fit an int32_t.
inline constexpr int64_t kMaxElements = std::numeric_limits<int32_t>::max();

// Up to kMaxRank sizes, outermost first. Rank 0 is a scalar.
//
// A shape may be built from unchecked 64-bit arithmetic: a size that does not fit, or one axis too
// many, is remembered and reported by Check(). Every tensor's shape has passed Check().
class Shape {
 public:
  constexpr Shape() = default;
  constexpr Shape(std::initializer_list<int64_t> sizes) {
    for (const int64_t size : sizes) Append(size);
  }
  template <typename T, size_t N>
  explicit constexpr Shape(std::span<T, N> sizes) {
    for (const auto size : sizes) Append(size);
  }

  constexpr int rank() const { return rank_; }
  constexpr int32_t operator[](int axis) const { return sizes_[axis]; }
  // The size `from_end` axes before the last one; 1 beyond the rank, as in broadcasting.
  constexpr int32_t back(int from_end = 0) const {
    return from_end < rank_ ? sizes_[rank_ - 1 - from_end] : 1;
  }
  constexpr const int32_t* begin() const { return sizes_; }
  constexpr const int32_t* end() const { return sizes_ + rank_; }
  constexpr std::span<const int32_t> sizes() const { return {begin(), end()}; }

  constexpr void Set(int axis, int64_t size) {
    sizes_[axis] = static_cast<int32_t>(size);
    if (sizes_[axis] != size) overflowed_ = true;
  }
  constexpr void Append(int64_t size) {
    if (rank_ == kMaxRank) {
      too_many_axes_ = true;
    } else {
      Set(rank_++, size);
    }
  }

  // Product of the sizes on axes [first, last).
  constexpr int32_t Product(int first, int last) const {
    int32_t product = 1;
    for (int axis = first; axis < last; ++axis) product *= sizes_[axis];
    return product;
  }
  constexpr int32_t elements() const { return Product(0, rank_); }

  // Fails unless no size is negative and the non-zero ones multiply to at most kMaxElements.
  Status Check() const;

  bool operator==(const Shape& other) const;

 private:
  int32_t sizes_[kMaxRank] = {};
  uint8_t rank_ = 0;
  bool overflowed_ = false;
  bool too_many_axes_ = false;
};

// NumPy's broadcasting rule.
Result<Shape> BroadcastShapes(const Shape& a, const Shape& b);

}  // namespace lissom
