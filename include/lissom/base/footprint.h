// What a value takes in memory, here and in 32-bit firmware. This is how a desktop can tell the
// exact size of a board's arena.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "lissom/base/checked_math.h"

// Names a struct's members, in order, after their declarations. Needed for what an Allocator holds
// if it has a pointer or a size_t. A firmware build fails if the list does not add up to the
// struct.
#define LISSOM_LAYOUT(...) \
  using LayoutMembers = decltype(::lissom::footprint_internal::List(__VA_ARGS__));

namespace lissom {

// Firmware has no backends and no device buffers.
#ifdef LISSOM_FIRMWARE
inline constexpr bool kIsFirmware = true;
#else
inline constexpr bool kIsFirmware = false;
#endif

struct Footprint {
  size_t bytes = 0;
  size_t firmware_bytes = bytes;

  constexpr Footprint operator+(Footprint other) const {
    return {bytes + other.bytes, firmware_bytes + other.firmware_bytes};
  }
  // Saturates.
  constexpr Footprint operator*(size_t count) const {
    return {CheckedMultiply<size_t>(bytes, count).value_or(SIZE_MAX), firmware_bytes * count};
  }
};

namespace footprint_internal {

constexpr size_t kWordBytes = 4;

template <typename... Ts>
struct Members {};
template <typename... Ts>
Members<Ts...> List(const Ts&...);

struct Extent {
  size_t size;
  size_t alignment;
};

template <typename T>
constexpr Extent ExtentOf();

template <typename... Ts>
constexpr Extent Join(Extent whole, Members<Ts...>) {
  for (const Extent member : {ExtentOf<std::remove_cv_t<Ts>>()...}) {
    whole = {RoundUp(whole.size, member.alignment) + member.size,
             std::max(whole.alignment, member.alignment)};
  }
  return {RoundUp(whole.size, whole.alignment), whole.alignment};
}

template <typename T>
constexpr Extent ExtentOf() {
  if constexpr (std::is_pointer_v<T> || std::is_same_v<T, size_t>) {
    return {kWordBytes, kWordBytes};
  } else if constexpr (std::is_same_v<T, std::string_view> || requires { T::extent; }) {
    return {2 * kWordBytes, kWordBytes};
  } else if constexpr (requires(T optional) { optional.value_or(*optional); }) {
    return Join({0, 1}, Members<typename T::value_type, bool>());
  } else if constexpr (std::is_array_v<T> || requires(T array) { array.fill(array[0]); }) {
    using Element = std::remove_cvref_t<decltype(std::declval<T&>()[0])>;
    return {ExtentOf<Element>().size * (sizeof(T) / sizeof(Element)),
            ExtentOf<Element>().alignment};
  } else if constexpr (alignof(T) > 1 && requires { typename T::LayoutMembers; }) {
    constexpr Extent kVtable = {kWordBytes, kWordBytes};
    return Join(std::is_polymorphic_v<T> ? kVtable : Extent{0, 1}, typename T::LayoutMembers());
  } else {
    static_assert(!std::is_class_v<T> || alignof(T) <= kWordBytes,
                  "this struct may hold pointers, so it needs LISSOM_LAYOUT");
    static_assert(!std::is_same_v<T, uint64_t> || !kIsFirmware,
                  "a desktop cannot tell uint64_t from size_t; use int64_t");
    return {sizeof(T), alignof(T)};
  }
}

}  // namespace footprint_internal

template <typename T>
constexpr Footprint FootprintOf() {
  constexpr size_t kFirmwareBytes = footprint_internal::ExtentOf<T>().size;
  static_assert(!kIsFirmware || sizeof(void*) != 4 || kFirmwareBytes == sizeof(T),
                "LISSOM_LAYOUT or LISSOM_FIELDS must list every member, in order");
  return {sizeof(T), kFirmwareBytes};
}

}  // namespace lissom
