#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "lissom/base/checked_math.h"
#include "lissom/base/status.h"

namespace lissom {

// Where all of the runtime's memory comes from: a fixed arena in firmware, the heap elsewhere.
class Allocator {
 public:
  // Uninitialised memory, or null when it runs out. `alignment` is a power of two, at most
  // tensor_alignment() or alignof(max_align_t).
  virtual void* Allocate(size_t bytes, size_t alignment) = 0;
  // Takes a block from Allocate with its size.
  virtual void Free(void* block, size_t bytes) = 0;
  // What tensor data is aligned to; enough for every element type.
  virtual size_t tensor_alignment() const = 0;

 protected:
  ~Allocator() = default;
};

inline Status OutOfMemory(size_t bytes) {
  return ResourceExhausted("out of memory: cannot allocate {} more bytes", bytes);
}

// An array of plain values, owned through an Allocator that outlives it.
template <typename T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Array(Allocator& allocator) : allocator_(allocator) {}
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { Clear(); }

  // Keeps the existing values and adds copies of `fill`. Growing moves the values.
  Status Resize(size_t size, const T& fill = T()) {
    if (size > capacity_) LISSOM_TRY(Reserve(size));
    for (size_t i = size_; i < size; ++i) std::construct_at(values_ + i, fill);
    size_ = size;
    return OkStatus();
  }
  // `value` must not be an element of this array.
  Status Append(const T& value) {
    if (size_ == capacity_) LISSOM_TRY(Reserve(capacity_ + capacity_ / 2 + 1));
    std::construct_at(values_ + size_++, value);
    return OkStatus();
  }
  // Returns the memory.
  void Clear() {
    if (values_ != nullptr) allocator_.Free(values_, capacity_ * sizeof(T));
    values_ = nullptr;
    size_ = capacity_ = 0;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t index) { return values_[index]; }
  const T& operator[](size_t index) const { return values_[index]; }
  T* begin() { return values_; }
  T* end() { return values_ + size_; }
  const T* begin() const { return values_; }
  const T* end() const { return values_ + size_; }

 private:
  Status Reserve(size_t capacity) {
    const size_t bytes = CheckedMultiply<size_t>(capacity, sizeof(T)).value_or(~size_t{0});
    T* values = static_cast<T*>(allocator_.Allocate(bytes, alignof(T)));
    if (values == nullptr) return OutOfMemory(bytes);
    const size_t size = size_;
    std::uninitialized_copy_n(values_, size, values);
    Clear();
    values_ = values;
    size_ = size;
    capacity_ = capacity;
    return OkStatus();
  }

  Allocator& allocator_;
  T* values_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace lissom
