// Walks a parameter struct field by field, so that a code generator can print any op's parameters
// as a C++ initialiser without a second description of the op.
#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>
#include <type_traits>

#include "lissom/base/checked_math.h"
#include "lissom/base/footprint.h"

// Lists a struct's members, all of them and in order: `LISSOM_FIELDS(stride, padding)`. Members
// are numbers, enums, shapes, arrays, spans, and structs that list their own fields.
#define LISSOM_FIELDS(...)                   \
  LISSOM_LAYOUT(__VA_ARGS__)                 \
  template <typename Function>               \
  void ApplyToFields(Function apply) const { \
    apply(#__VA_ARGS__, __VA_ARGS__);        \
  }

namespace lissom {

class FieldVisitor {
 public:
  enum class Group : uint8_t {
    kStruct,
    kArray,  // Stored inside the struct; a Shape counts as one.
    kSpan,   // Stored elsewhere, like per-channel multipliers.
  };

  // `name` is empty for the elements of arrays and spans. Bools arrive as integers.
  virtual void Integer(std::string_view name, int64_t value) = 0;
  virtual void Enumerator(std::string_view name, int64_t value) { Integer(name, value); }
  virtual void Real(std::string_view name, double value) = 0;
  virtual void Begin(std::string_view name, Group group) = 0;
  virtual void End() = 0;

 protected:
  ~FieldVisitor() = default;
};

namespace fields_internal {

// Takes the first name off a comma-separated list.
std::string_view NextName(std::string_view& names);

// Lays the listed fields out as the compiler does; a member left out shows as missing bytes,
// unless it hides in padding.
template <typename T, typename... Fields>
constexpr bool ListsEveryMember() {
  size_t size = 0;
  ((size = RoundUp(size, alignof(Fields)) + sizeof(Fields)), ...);
  return RoundUp(size, alignof(T)) == sizeof(T);
}

}  // namespace fields_internal

template <typename T>
void WalkField(std::string_view name, const T& value, FieldVisitor& visitor) {
  if constexpr (std::is_floating_point_v<T>) {
    visitor.Real(name, value);
  } else if constexpr (std::is_enum_v<T>) {
    visitor.Enumerator(name, static_cast<int64_t>(value));
  } else if constexpr (std::is_integral_v<T>) {
    visitor.Integer(name, static_cast<int64_t>(value));
  } else if constexpr (requires { std::begin(value); }) {
    constexpr bool kIsSpan = requires { T::extent; };
    visitor.Begin(name, kIsSpan ? FieldVisitor::Group::kSpan : FieldVisitor::Group::kArray);
    for (const auto& element : value) WalkField({}, element, visitor);
    visitor.End();
  } else {
    visitor.Begin(name, FieldVisitor::Group::kStruct);
    if constexpr (!std::is_empty_v<T>) {
      value.ApplyToFields([&](std::string_view names, const auto&... fields) {
        static_assert(
            fields_internal::ListsEveryMember<T, std::remove_cvref_t<decltype(fields)>...>(),
            "LISSOM_FIELDS must list every member, in order");
        (WalkField(fields_internal::NextName(names), fields, visitor), ...);
      });
    }
    visitor.End();
  }
}

}  // namespace lissom
