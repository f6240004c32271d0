// NumPy arrays. Only arrays.cc includes NumPy's headers. Everything here needs the GIL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "errors.h"
#include "lissom/base/tensor.h"

namespace lissom::python {

// Call once, before the rest.
void ImportNumpy();

class Array {
 public:
  // As numpy.asarray does: an array is not copied.
  explicit Array(nb::handle value);

  static bool Is(nb::handle value);

  // Row-major, aligned and in the machine's byte order. Copies only if it must.
  Array Contiguous() const;
  // The same, converted if need be.
  Array Contiguous(DataType type) const;
  // Contiguous, and shared with nothing.
  Array Copy() const;

  // kString for bytes, text and objects. Nothing for a type that no tensor has.
  std::optional<DataType> type() const;
  std::string type_name() const;
  Shape shape() const;  // Check() it: arrays can pass a tensor's limits.
  int rank() const;
  int64_t size(int axis) const;
  ptrdiff_t stride(int axis) const;  // In bytes.
  uint8_t* data() const;
  size_t bytes() const;
  bool is_writable() const;
  const nb::object& object() const { return object_; }

 private:
  Array Converted(std::optional<DataType> type, int flags) const;

  nb::object object_;
};

// NumPy's scalar type, such as numpy.float32. Types narrower than a byte widen to one.
nb::object ScalarType(DataType type);

// A new array that is not cleared; for strings, it holds None.
Array NewArray(DataType type, const Shape& shape);
nb::object CopyToArray(DataType type, const Shape& shape, const void* data);
template <typename T>
nb::object CopyToArray(std::span<const T> values) {
  return CopyToArray(kDataTypeOf<T>, {std::ssize(values)}, values.data());
}

// An array over `data`, which `owner` keeps alive. Without `strides` it is row-major.
nb::object ViewAsArray(DataType type, const Shape& shape, const void* data, nb::object owner,
                       bool writable, std::span<const ptrdiff_t> strides = {});

// memcpy, without the GIL if it is long.
void CopyMemory(void* to, const void* from, size_t bytes);

}  // namespace lissom::python
