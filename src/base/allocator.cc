#include "lissom/base/allocator.h"

#include <cstring>

namespace lissom {

void ArrayStorage::Release(size_t element_bytes) {
  if (values_ != nullptr) allocator_.Free(values_, capacity_ * element_bytes);
  values_ = nullptr;
  size_ = capacity_ = 0;
}

Status ArrayStorage::Reserve(size_t capacity, Footprint element) {
  const Footprint total = element * capacity;
  void* values = allocator_.AllocateRecords(total);
  if (values == nullptr) return OutOfMemory(total.bytes);
  const size_t size = size_;
  if (size != 0) std::memcpy(values, values_, size * element.bytes);
  Release(element.bytes);
  values_ = values;
  size_ = size;
  capacity_ = capacity;
  return OkStatus();
}

}  // namespace lissom
