#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "lissom/base/checked_math.h"
#include "lissom/base/footprint.h"
#include "lissom/base/status.h"

namespace lissom {

// Where all of the runtime's memory comes from: a fixed arena in firmware, the heap elsewhere.
class Allocator {
 public:
  // Uninitialised memory, or null when it runs out. `alignment` is a power of two, at most
  // tensor_alignment() or alignof(max_align_t).
  virtual void* Allocate(size_t bytes, size_t alignment) = 0;
  // The same for structs, aligned for int64_t. Only an allocator that measures for firmware needs
  // their second size.
  virtual void* AllocateRecords(Footprint size) { return Allocate(size.bytes, alignof(int64_t)); }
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

// The part of Array that is the same for every type.
class ArrayStorage {
 public:
  ArrayStorage(const ArrayStorage&) = delete;
  ArrayStorage& operator=(const ArrayStorage&) = delete;

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 protected:
  explicit ArrayStorage(Allocator& allocator) : allocator_(allocator) {}
  ~ArrayStorage() = default;

  Status Reserve(size_t capacity, Footprint element);
  void Release(size_t element_bytes);

  Allocator& allocator_;
  void* values_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;

 public:
  LISSOM_LAYOUT(&allocator_, values_, size_, capacity_)
};

// An array of plain values, owned through an Allocator that outlives it.
template <typename T>
class Array : public ArrayStorage {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= alignof(int64_t));

 public:
  explicit Array(Allocator& allocator) : ArrayStorage(allocator) {}
  ~Array() { Clear(); }

  // Keeps the existing values and adds copies of `fill`. Growing moves the values.
  Status Resize(size_t size, const T& fill = T()) {
    if (size > capacity_) LISSOM_TRY(Grow(size));
    for (size_t i = size_; i < size; ++i) std::construct_at(begin() + i, fill);
    size_ = size;
    return OkStatus();
  }
  // `value` must not be an element of this array.
  Status Append(const T& value) {
    if (size_ == capacity_) LISSOM_TRY(Grow(capacity_ + capacity_ / 2 + 1));
    std::construct_at(begin() + size_++, value);
    return OkStatus();
  }
  // Returns the memory.
  void Clear() { Release(sizeof(T)); }

  T& operator[](size_t index) { return begin()[index]; }
  const T& operator[](size_t index) const { return begin()[index]; }
  T* begin() { return static_cast<T*>(values_); }
  T* end() { return begin() + size_; }
  const T* begin() const { return static_cast<const T*>(values_); }
  const T* end() const { return begin() + size_; }

 private:
  Status Grow(size_t capacity) {
    constexpr Footprint kElement = FootprintOf<T>();
    return Reserve(capacity, kElement);
  }
};

}  // namespace lissom
