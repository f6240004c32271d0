#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "lissom/base/half.h"

namespace lissom {

// Element types, numbered as in the file format.
enum class DataType : uint8_t {
  kFloat32,
  kFloat16,
  kInt32,
  kUInt8,
  kInt64,
  kString,
  kBool,
  kInt16,
  kComplex64,
  kInt8,
  kFloat64,
  kComplex128,
  kUInt64,
  kResource,
  kVariant,
  kUInt32,
  kUInt16,
  kInt4,
  kBFloat16,
  kInt2,
  kUInt4,
};
inline constexpr int kDataTypeCount = static_cast<int>(DataType::kUInt4) + 1;

// NumPy's spelling where it has one: "float32", "int8", "bool".
const char* DataTypeName(DataType type);

// 0 for strings and variants, whose size does not follow from the shape.
int BitsPerElement(DataType type);

// Whole bytes; 0 for those and for the packed types narrower than a byte.
inline size_t BytesPerElement(DataType type) {
  return static_cast<size_t>(BitsPerElement(type)) / 8;
}

template <typename T>
struct Complex {
  T real;
  T imag;
};

// The DataType that stores a T.
template <typename T>
inline constexpr DataType kDataTypeOf = T::kNotAnElementType;
#define LISSOM_ELEMENT_TYPE(T, name) \
  template <>                        \
  inline constexpr DataType kDataTypeOf<T> = DataType::name
LISSOM_ELEMENT_TYPE(float, kFloat32);
LISSOM_ELEMENT_TYPE(Half, kFloat16);
LISSOM_ELEMENT_TYPE(double, kFloat64);
LISSOM_ELEMENT_TYPE(bool, kBool);
LISSOM_ELEMENT_TYPE(int8_t, kInt8);
LISSOM_ELEMENT_TYPE(int16_t, kInt16);
LISSOM_ELEMENT_TYPE(int32_t, kInt32);
LISSOM_ELEMENT_TYPE(int64_t, kInt64);
LISSOM_ELEMENT_TYPE(uint8_t, kUInt8);
LISSOM_ELEMENT_TYPE(uint16_t, kUInt16);
LISSOM_ELEMENT_TYPE(uint32_t, kUInt32);
LISSOM_ELEMENT_TYPE(uint64_t, kUInt64);
LISSOM_ELEMENT_TYPE(Complex<float>, kComplex64);
LISSOM_ELEMENT_TYPE(Complex<double>, kComplex128);
#undef LISSOM_ELEMENT_TYPE

class TypeSet {
 public:
  constexpr TypeSet() = default;
  constexpr TypeSet(std::initializer_list<DataType> types) {
    for (const DataType type : types) bits_ |= Bit(type);
  }
  template <typename... Ts>
  static constexpr TypeSet Of() {
    return {kDataTypeOf<Ts>...};
  }
  static constexpr TypeSet All() { return TypeSet((uint32_t{1} << kDataTypeCount) - 1); }

  constexpr bool Contains(DataType type) const { return (bits_ & Bit(type)) != 0; }
  constexpr TypeSet operator|(TypeSet other) const { return TypeSet(bits_ | other.bits_); }
  constexpr bool operator==(const TypeSet&) const = default;

 private:
  explicit constexpr TypeSet(uint32_t bits) : bits_(bits) {}
  static constexpr uint32_t Bit(DataType type) { return uint32_t{1} << static_cast<int>(type); }
  uint32_t bits_ = 0;
};

}  // namespace lissom
