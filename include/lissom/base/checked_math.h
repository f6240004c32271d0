// Integer arithmetic for sizes that come from files and callers.
#pragma once

#include <concepts>
#include <optional>
#include <type_traits>

namespace lissom {

// The exact sum as a T, or nothing if it does not fit.
template <std::integral T>
constexpr std::optional<T> CheckedAdd(std::integral auto a, std::integral auto b) {
  T sum{};
  if (__builtin_add_overflow(a, b, &sum)) return std::nullopt;
  return sum;
}

// The exact product as a T, or nothing if it does not fit.
template <std::integral T>
constexpr std::optional<T> CheckedMultiply(std::integral auto a, std::integral auto b) {
  T product{};
  if (__builtin_mul_overflow(a, b, &product)) return std::nullopt;
  return product;
}

// For value >= 0 and divisor > 0.
template <std::integral T>
constexpr T DivideRoundingUp(T value, std::type_identity_t<T> divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

// For value >= 0 and step > 0, where the result fits.
template <std::integral T>
constexpr T RoundUp(T value, std::type_identity_t<T> step) {
  return DivideRoundingUp(value, step) * step;
}

}  // namespace lissom
